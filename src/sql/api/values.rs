//! DuckDB's single values, to and from ours.

use libduckdb_sys::v2 as sys;

use super::{
    Context, Failure, LogicalType, TypeId,
    handle::{Owned, copy_text, lend},
};
use crate::value::Value;

pub struct DuckValue(Owned<sys::_duckdb_v2_value>);

impl DuckValue {
    /// # Safety
    ///
    /// DuckDB must have given us `raw` to own.
    pub unsafe fn own(raw: sys::duckdb_v2_value_handle) -> Self {
        // SAFETY: as the caller promises.
        Self(unsafe { Owned::new(raw, sys::duckdb_v2_value_destroy) })
    }

    pub fn raw(&self) -> sys::duckdb_v2_value_handle {
        self.0.raw()
    }

    /// `wanted` gives its type to a NULL or an empty list, at any depth.
    pub fn new(context: &Context, value: &Value, wanted: &LogicalType) -> Result<Self, Failure> {
        let factory = context.factory()?;
        let handles = |values: &[Self]| values.iter().map(Self::raw).collect::<Vec<_>>();
        // SAFETY: each call copies what it is lent, all of which outlives it, and the new value is ours.
        unsafe {
            Ok(Self::own(match value {
                Value::Null => get!(duckdb_v2_value_create_null(factory, wanted.raw()))?,
                Value::Boolean(value) => get!(duckdb_v2_value_create_bool(factory, *value))?,
                Value::Integer(value) => get!(duckdb_v2_value_create_bigint(factory, *value))?,
                Value::Double(value) => get!(duckdb_v2_value_create_double(factory, *value))?,
                Value::Text(text) => get!(duckdb_v2_value_create_varchar(factory, &lend(text)))?,
                Value::List(items) => {
                    let (_, item_type) = wanted.child(0)?;
                    let items = items.iter().map(|item| Self::new(context, item, &item_type));
                    let items = items.collect::<Result<Vec<_>, _>>()?;
                    let count = items.len() as u64;
                    get!(duckdb_v2_value_create_list(factory, item_type.raw(), handles(&items).as_ptr(), count))?
                }
                Value::Struct(entries) => {
                    let names: Vec<_> = entries.iter().map(|(name, _)| lend(name)).collect();
                    let field =
                        |(at, (_, value)): (usize, &(String, Value))| Self::new(context, value, &wanted.child(at)?.1);
                    let fields = entries.iter().enumerate().map(field).collect::<Result<Vec<_>, _>>()?;
                    let count = fields.len() as u64;
                    get!(duckdb_v2_value_create_struct(factory, names.as_ptr(), handles(&fields).as_ptr(), count))?
                }
            }))
        }
    }

    /// A number that is not whole, a date and the like become their text.
    pub fn to_value(&self, context: &Context) -> Result<Value, Failure> {
        // SAFETY: the value is alive.
        if unsafe { get!(duckdb_v2_value_is_null(self.raw()))? } {
            return Ok(Value::Null);
        }
        // SAFETY: the value is alive, and the copy of its type is ours.
        let logical_type = unsafe { LogicalType::own(get!(duckdb_v2_value_get_logical_type(self.raw()))?) };
        Ok(match logical_type.id()? {
            TypeId::BOOLEAN => Value::Boolean(self.text(context)? == "true"),
            TypeId::VARCHAR | TypeId::ENUM => Value::Text(self.text(context)?),
            // `COPY` gives `(a, b)` as a tuple.
            TypeId::LIST | TypeId::ARRAY | TypeId::TUPLE => Value::List(self.children(context)?),
            TypeId::STRUCT => {
                let named = |(at, field)| Ok((logical_type.child(at)?.0, field));
                Value::Struct(
                    self.children(context)?.into_iter().enumerate().map(named).collect::<Result<_, Failure>>()?,
                )
            }
            TypeId::MAP => {
                let children = self.children(context)?;
                Value::of_entries(children.as_chunks().0.iter().map(|[key, value]| (key.to_text(), value.clone())))
            }
            _ => {
                let text = self.text(context)?;
                text.parse().map_or(Value::Text(text), Value::Integer)
            }
        })
    }

    /// A map's are its keys and values in turn.
    fn children(&self, context: &Context) -> Result<Vec<Value>, Failure> {
        // SAFETY: the value is alive, and the copy of each child is ours.
        unsafe {
            let child = |at| Self::own(get!(duckdb_v2_value_get_child(self.raw(), at))?).to_value(context);
            (0..get!(duckdb_v2_value_get_child_count(self.raw()))?).map(child).collect()
        }
    }

    fn text(&self, context: &Context) -> Result<String, Failure> {
        let varchar = LogicalType::of(context, TypeId::VARCHAR)?;
        // SAFETY: both are alive, and the cast value is ours.
        unsafe { Self::own(get!(duckdb_v2_value_cast(context.factory()?, self.raw(), varchar.raw()))?) }.varchar()
    }

    /// Fails for a value of another type.
    pub fn varchar(&self) -> Result<String, Failure> {
        // SAFETY: the value outlives the copy of its text.
        unsafe { Ok(copy_text(get!(duckdb_v2_value_get_varchar(self.raw()))?)) }
    }
}
