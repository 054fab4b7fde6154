//! `tsv_strict_common_type`, for files that are typed apart, as on a cluster, and must get one schema.

use super::api::{Extension, ScalarFunction, Signature};
use crate::{
    error::{Error, Result},
    infer::Kinds,
    value::Value,
};

/// The vote of a BIGINT column that stays within 2^53, and so beside a DOUBLE is no text.
const SAFE_BIGINT: &str = "SAFE_BIGINT";

/// What a file whose column has these kinds gives to the function.
pub fn vote(kinds: Kinds) -> Option<String> {
    match kinds {
        Kinds::NONE => None,
        Kinds::BIG => Some(SAFE_BIGINT.into()),
        _ => Some(kinds.column_type().to_string()),
    }
}

pub fn register(extension: &Extension<'_>) -> Result<()> {
    extension.register_scalar_function::<CommonType>(&Signature {
        name: "tsv_strict_common_type",
        description: "The type that a column has over several files, from its type in each. NULL casts no vote.",
        example: "tsv_strict_common_type(['INTEGER', NULL, 'DOUBLE'])",
        positional: vec![("types", Some("VARCHAR[]"))],
        named: Vec::new(),
    })
}

struct CommonType;

impl ScalarFunction for CommonType {
    const RETURN_TYPE: &str = "VARCHAR";

    fn apply(types: Value) -> Result<Value> {
        let Value::List(types) = types else { return Ok(Value::Null) };
        let mut joined = Kinds::NONE;
        for name in types.iter().filter(|name| **name != Value::Null).map(Value::to_text) {
            let kinds = if name == SAFE_BIGINT { Some(Kinds::BIG) } else { Kinds::of_type(name.parse()?) };
            joined |= kinds.ok_or_else(|| Error::invalid(format!("inference never gives {name}")))?;
        }
        Ok(joined.column_type().to_string().into())
    }
}
