//! Loading the extension, and what all that it registers has in common.

use libduckdb_sys::v2::{self as sys, DUCKDB_V2_FUNCTION_PARAMETER_KIND as Kind};

use super::{
    Context, ExtensionInput, Failure, LogicalType, TypeId,
    callback::{ErrorSlot, RawContext, guard},
    handle::{Owned, lend},
    values::DuckValue,
};
use crate::{advice::Notation, error::Result, value::Value};

/// The version of the API. Which DuckDB a build is for is in the footer of its file.
const API_VERSION: &str = "v2.0.0";

/// Lent while the extension loads.
pub struct Extension<'a> {
    pub(super) raw: sys::duckdb_v2_extension_handle,
    pub(super) context: &'a Context,
}

/// Fetches DuckDB's table of functions, and runs `register`.
///
/// # Safety
///
/// `input` must be what DuckDB gave to the entry point.
pub unsafe fn load(input: &ExtensionInput, register: fn(&Extension<'_>) -> Result<()>) {
    // SAFETY: as the caller promises. Without the table no call can be made, and DuckDB reports that itself.
    unsafe {
        if sys::duckdb_rs_extension_api_v2_init(input, API_VERSION) == Ok(true) {
            let body = |context: &Context| register(&Extension { raw: input.extension, context });
            guard(input.context, input.err, |_| Notation::Function, body);
        }
    }
}

/// A function as `duckdb_functions()` shows it.
pub struct Signature {
    pub name: &'static str,
    pub description: &'static str,
    pub example: &'static str,
    /// Names and SQL types. `None` takes any type.
    pub positional: Vec<(&'static str, Option<&'static str>)>,
    /// These take any type, and are NULL by default.
    pub named: Vec<&'static str>,
}

impl Signature {
    /// # Safety
    ///
    /// `signature` and `docs` must belong to a function that is alive.
    pub(super) unsafe fn declare(
        &self,
        context: &Context,
        signature: sys::duckdb_v2_function_signature_handle,
        docs: sys::duckdb_v2_function_docs_handle,
    ) -> Result<(), Failure> {
        let add = |name, sql_type: Option<&str>, default, kind| {
            let any = || LogicalType::of(context, TypeId::ANY);
            let logical_type = sql_type.map_or_else(any, |sql| LogicalType::parse(context, sql))?;
            // SAFETY: the signature is alive, and copies what it is lent.
            unsafe {
                call!(duckdb_v2_function_signature_add_parameter(
                    signature,
                    &lend(name),
                    logical_type.raw(),
                    default,
                    kind
                ))
            }
        };
        for &(name, sql_type) in &self.positional {
            add(name, sql_type, std::ptr::null_mut(), Kind::DUCKDB_V2_FUNCTION_PARAMETER_KIND_STANDARD)?;
        }
        let null = DuckValue::new(context, &Value::Null, &LogicalType::of(context, TypeId::BOOLEAN)?)?;
        for name in &self.named {
            add(name, None, null.raw(), Kind::DUCKDB_V2_FUNCTION_PARAMETER_KIND_NAMED_ONLY)?;
        }
        if !self.named.is_empty() {
            // Other names reach us too, so that the error can say what to write instead.
            add("options", None, std::ptr::null_mut(), Kind::DUCKDB_V2_FUNCTION_PARAMETER_KIND_NAMED_VARIADIC)?;
        }
        // SAFETY: the docs are alive, and copy what they are lent.
        unsafe {
            call!(duckdb_v2_function_docs_set_description(docs, &lend(self.description)))?;
            call!(duckdb_v2_function_docs_add_example(docs, &lend(""), &lend(self.example)))
        }
    }
}

/// Something for `SET`, whose type is that of its default.
pub trait Setting {
    const NAME: &str;
    const DESCRIPTION: &str;

    fn default() -> Value;

    /// Refuses a value of the right type that means nothing.
    fn check(_value: &Value) -> Result<()> {
        Ok(())
    }
}

impl Extension<'_> {
    pub fn register_setting<S: Setting>(&self) -> Result<()> {
        let default = DuckValue::new(self.context, &S::default(), &LogicalType::of(self.context, TypeId::VARCHAR)?)?;
        // SAFETY: the option is ours, and it and the registration copy what they are lent.
        unsafe {
            let option = get!(duckdb_v2_custom_option_create(self.context.factory()?))?;
            let option = Owned::new(option, sys::duckdb_v2_custom_option_destroy);
            call!(duckdb_v2_custom_option_set_name(option.raw(), &lend(S::NAME)))?;
            call!(duckdb_v2_custom_option_set_description(option.raw(), &lend(S::DESCRIPTION)))?;
            call!(duckdb_v2_custom_option_set_default_value(option.raw(), default.raw()))?;
            call!(duckdb_v2_custom_option_set_update_callback(option.raw(), Some(update::<S>)))?;
            Ok(call!(duckdb_v2_extension_register_custom_option(self.raw, option.raw()))?)
        }
    }
}

unsafe extern "C" fn update<S: Setting>(
    info: sys::duckdb_v2_custom_option_update_info_handle,
    context: RawContext,
    slot: ErrorSlot,
) {
    // SAFETY: the handles are this callback's, and the copy of the value is ours.
    unsafe {
        guard(
            context,
            slot,
            |_| Notation::Function,
            |context| {
                S::check(&DuckValue::own(get!(duckdb_v2_custom_option_update_get_value(info))?).to_value(context)?)
            },
        );
    }
}
