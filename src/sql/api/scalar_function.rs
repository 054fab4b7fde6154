//! A function of one argument, for few rows.

use libduckdb_sys::v2 as sys;

use super::{
    Extension, LogicalType, Signature, Vector,
    callback::{ErrorSlot, RawContext, guard},
    handle::{Owned, lend},
};
use crate::{advice::Notation, error::Result, value::Value};

pub trait ScalarFunction {
    const RETURN_TYPE: &str;

    fn apply(argument: Value) -> Result<Value>;
}

impl Extension<'_> {
    pub fn register_scalar_function<F: ScalarFunction>(&self, signature: &Signature) -> Result<()> {
        let return_type = LogicalType::parse(self.context, F::RETURN_TYPE)?;
        // SAFETY: the function is ours, and it and the registration copy what they are lent.
        unsafe {
            let function = get!(duckdb_v2_scalar_function_create(self.context.factory()?))?;
            let owned = Owned::new(function, sys::duckdb_v2_scalar_function_destroy);
            let parameters = get!(duckdb_v2_scalar_function_get_signature(function))?;
            call!(duckdb_v2_scalar_function_set_name(function, &lend(signature.name)))?;
            signature.declare(self.context, parameters, get!(duckdb_v2_scalar_function_get_docs(function))?)?;
            call!(duckdb_v2_function_signature_set_return_type(parameters, return_type.raw()))?;
            call!(duckdb_v2_scalar_function_set_exec_callback(function, Some(execute::<F>)))?;
            Ok(call!(duckdb_v2_extension_register_scalar_function(self.raw, owned.raw()))?)
        }
    }
}

unsafe extern "C" fn execute<F: ScalarFunction>(
    info: sys::duckdb_v2_scalar_function_exec_info_handle,
    context: RawContext,
    slot: ErrorSlot,
) {
    // SAFETY: the handles and both vectors are this callback's.
    unsafe {
        guard(
            context,
            slot,
            |_| Notation::Function,
            |context| {
                let arguments = Vector::new(get!(duckdb_v2_scalar_function_exec_get_arg(info, 0))?);
                let rows = 0..get!(duckdb_v2_scalar_function_exec_get_row_count(info))?;
                let results = rows.map(|row| F::apply(arguments.value(context, row)?)).collect::<Result<Vec<_>>>()?;
                Ok(Vector::new(get!(duckdb_v2_scalar_function_exec_get_result(info))?)
                    .set_values(context, results.iter())?)
            },
        );
    }
}
