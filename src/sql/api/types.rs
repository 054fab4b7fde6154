//! DuckDB's types.

use std::ptr::{null, null_mut};

use libduckdb_sys::v2::{self as sys, DUCKDB_V2_LOGICAL_TYPE_ID as RawId};

use super::{
    Context, Failure,
    handle::{Owned, copy_text, lend, to_usize},
    values::DuckValue,
};

/// The kind of a type, without its parameters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct TypeId(RawId);

macro_rules! type_ids {
    ($($name:ident = $raw:ident,)*) => {
        impl TypeId {
            $(pub const $name: Self = Self(RawId::$raw);)*
        }
    };
}

type_ids! {
    ANY = DUCKDB_V2_LOGICAL_TYPE_ID_ANY,
    ARRAY = DUCKDB_V2_LOGICAL_TYPE_ID_ARRAY,
    BIGINT = DUCKDB_V2_LOGICAL_TYPE_ID_BIGINT,
    BIGNUM = DUCKDB_V2_LOGICAL_TYPE_ID_BIGNUM,
    BLOB = DUCKDB_V2_LOGICAL_TYPE_ID_BLOB,
    BOOLEAN = DUCKDB_V2_LOGICAL_TYPE_ID_BOOLEAN,
    DATE = DUCKDB_V2_LOGICAL_TYPE_ID_DATE,
    DECIMAL = DUCKDB_V2_LOGICAL_TYPE_ID_DECIMAL,
    DOUBLE = DUCKDB_V2_LOGICAL_TYPE_ID_DOUBLE,
    ENUM = DUCKDB_V2_LOGICAL_TYPE_ID_ENUM,
    FLOAT = DUCKDB_V2_LOGICAL_TYPE_ID_FLOAT,
    HUGEINT = DUCKDB_V2_LOGICAL_TYPE_ID_HUGEINT,
    INTEGER = DUCKDB_V2_LOGICAL_TYPE_ID_INTEGER,
    LIST = DUCKDB_V2_LOGICAL_TYPE_ID_LIST,
    MAP = DUCKDB_V2_LOGICAL_TYPE_ID_MAP,
    SMALLINT = DUCKDB_V2_LOGICAL_TYPE_ID_SMALLINT,
    SQLNULL = DUCKDB_V2_LOGICAL_TYPE_ID_SQLNULL,
    STRUCT = DUCKDB_V2_LOGICAL_TYPE_ID_STRUCT,
    TIME = DUCKDB_V2_LOGICAL_TYPE_ID_TIME,
    TIME_NS = DUCKDB_V2_LOGICAL_TYPE_ID_TIME_NS,
    TIMESTAMP = DUCKDB_V2_LOGICAL_TYPE_ID_TIMESTAMP,
    TIMESTAMP_MS = DUCKDB_V2_LOGICAL_TYPE_ID_TIMESTAMP_MS,
    TIMESTAMP_NS = DUCKDB_V2_LOGICAL_TYPE_ID_TIMESTAMP_NS,
    TIMESTAMP_SEC = DUCKDB_V2_LOGICAL_TYPE_ID_TIMESTAMP_SEC,
    TIMESTAMP_TZ = DUCKDB_V2_LOGICAL_TYPE_ID_TIMESTAMP_TZ,
    TIMESTAMP_TZ_NS = DUCKDB_V2_LOGICAL_TYPE_ID_TIMESTAMP_TZ_NS,
    TINYINT = DUCKDB_V2_LOGICAL_TYPE_ID_TINYINT,
    TUPLE = DUCKDB_V2_LOGICAL_TYPE_ID_TUPLE,
    UBIGINT = DUCKDB_V2_LOGICAL_TYPE_ID_UBIGINT,
    UHUGEINT = DUCKDB_V2_LOGICAL_TYPE_ID_UHUGEINT,
    UINTEGER = DUCKDB_V2_LOGICAL_TYPE_ID_UINTEGER,
    USMALLINT = DUCKDB_V2_LOGICAL_TYPE_ID_USMALLINT,
    UTINYINT = DUCKDB_V2_LOGICAL_TYPE_ID_UTINYINT,
    UUID = DUCKDB_V2_LOGICAL_TYPE_ID_UUID,
    VARCHAR = DUCKDB_V2_LOGICAL_TYPE_ID_VARCHAR,
}

pub struct LogicalType(Owned<sys::_duckdb_v2_logical_type>);

// SAFETY: a type never changes, and DuckDB counts its references atomically.
unsafe impl Send for LogicalType {}
// SAFETY: as for `Send`.
unsafe impl Sync for LogicalType {}

impl LogicalType {
    /// # Safety
    ///
    /// DuckDB must have given us `raw` to own.
    pub(super) unsafe fn own(raw: sys::duckdb_v2_logical_type_handle) -> Self {
        // SAFETY: as the caller promises.
        Self(unsafe { Owned::new(raw, sys::duckdb_v2_logical_type_destroy) })
    }

    pub(super) fn raw(&self) -> sys::duckdb_v2_logical_type_handle {
        self.0.raw()
    }

    /// A type that has no parameters.
    pub fn of(context: &Context, id: TypeId) -> Result<Self, Failure> {
        // SAFETY: the factory is alive, and the new type is ours.
        unsafe {
            Ok(Self::own(get!(duckdb_v2_factory_create_type_from_id(context.factory()?, id.0, null(), null(), 0))?))
        }
    }

    pub fn collated_text(context: &Context, collation: &str) -> Result<Self, Failure> {
        let collation = DuckValue::new(context, &collation.into(), &Self::of(context, TypeId::VARCHAR)?)?;
        let id = TypeId::VARCHAR.0;
        // SAFETY: the one parameter and its name outlive the call, and the new type is ours.
        unsafe {
            Ok(Self::own(get!(duckdb_v2_factory_create_type_from_id(
                context.factory()?,
                id,
                &lend("collation"),
                &collation.raw(),
                1
            ))?))
        }
    }

    /// Any type, from its SQL. Too slow for each column of a wide table.
    pub fn parse(context: &Context, sql: &str) -> Result<Self, Failure> {
        // SAFETY: the factory is alive, and the new type is ours.
        unsafe { Ok(Self::own(get!(duckdb_v2_factory_create_type_from_text(context.factory()?, &lend(sql)))?)) }
    }

    pub fn try_clone(&self) -> Result<Self, Failure> {
        // SAFETY: the type is alive, and its copy is ours.
        unsafe { Ok(Self::own(get!(duckdb_v2_logical_type_copy(self.raw()))?)) }
    }

    pub fn equals(&self, other: &Self) -> Result<bool, Failure> {
        // SAFETY: both types are alive.
        unsafe { get!(duckdb_v2_logical_type_is_equal(self.raw(), other.raw())) }
    }

    pub fn id(&self) -> Result<TypeId, Failure> {
        // SAFETY: the type is alive.
        unsafe { get!(duckdb_v2_logical_type_get_id(self.raw())).map(TypeId) }
    }

    /// Its alias, such as `JSON`, or else the name of its kind.
    pub fn name(&self) -> Result<String, Failure> {
        // SAFETY: the type outlives the copy of its name.
        unsafe { Ok(copy_text(get!(duckdb_v2_logical_type_get_name(self.raw()))?)) }
    }

    pub fn to_sql(&self) -> Result<String, Failure> {
        // SAFETY: with no buffer, the call only measures.
        let len = unsafe { get!(duckdb_v2_logical_type_to_text(self.raw(), null_mut(), 0))? };
        let mut text = vec![0u8; to_usize(len) + 1];
        // SAFETY: the buffer has room for the text and the zero after it.
        unsafe { get!(duckdb_v2_logical_type_to_text(self.raw(), text.as_mut_ptr().cast(), len + 1))? };
        Ok(String::from_utf8_lossy(&text[..to_usize(len)]).into_owned())
    }

    /// How many parameters it has: the fields of a struct, or the collation of text.
    pub fn parameter_count(&self) -> Result<usize, Failure> {
        // SAFETY: the type is alive.
        unsafe { get!(duckdb_v2_logical_type_get_param_count(self.raw())).map(to_usize) }
    }

    /// A type that this one is made of, and its name if it is a field.
    pub fn child(&self, at: usize) -> Result<(String, Self), Failure> {
        let (name, parameter) = self.parameter(at)?;
        // SAFETY: DuckDB checks that the parameter is a type, and the copy of that is ours.
        Ok((name, unsafe { Self::own(get!(duckdb_v2_value_get_type(parameter.raw()))?) }))
    }

    /// Of a VARCHAR. Empty if it has none.
    pub fn collation(&self) -> Result<String, Failure> {
        if self.parameter_count()? == 0 { Ok(String::new()) } else { self.parameter(0)?.1.varchar() }
    }

    fn parameter(&self, at: usize) -> Result<(String, DuckValue), Failure> {
        let mut name = sys::duckdb_v2_str::default();
        // SAFETY: DuckDB checks the index. The name is this type's, and the value ours.
        unsafe {
            let value = DuckValue::own(get!(duckdb_v2_logical_type_get_param(self.raw(), at as u64, &raw mut name))?);
            Ok((copy_text(name), value))
        }
    }
}
