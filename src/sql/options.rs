//! Named arguments and `COPY` options.

use duckdb_neo::{
    DuckDBType, Result,
    bind_arguments::BindArgument,
    connection::Context,
    logical_type::LogicalTypeID,
    signature::{FunctionDocumentationBuilder, FunctionParameter, FunctionParameterKind, SignatureBuilder},
    types::Any,
    value::Value,
};

use crate::{options::Options, value::Value as Plain};

/// A table function's parameters. All are of any type, because many take a string, a list or a struct.
pub struct Parameters {
    pub positional: &'static [&'static str],
    pub named: &'static [&'static [&'static str]],
}

impl Parameters {
    pub fn signature(&self, description: &str, example: &str) -> SignatureBuilder {
        let docs = FunctionDocumentationBuilder::new().description(description).add_example("", example);
        let positional = self.positional.iter().map(|&name| FunctionParameter::new::<Any>(name));
        let named = self.named.concat().into_iter().map(|name| {
            FunctionParameter::new::<Any>(name).kind(FunctionParameterKind::Named).default_value(None::<bool>)
        });
        positional.chain(named).fold(SignatureBuilder::new(), SignatureBuilder::param).documentation(docs)
    }

    /// DuckDB passes every argument, in the order of the signature.
    pub fn bind(&self, context: &Context, arguments: Vec<BindArgument>) -> Result<Options> {
        let names = self.positional.iter().copied().chain(self.named.concat());
        options(context, names.zip(arguments).filter_map(|(name, argument)| Some((name, argument.value?))))
    }
}

pub fn text_of(context: &Context, value: &Value) -> Result<String> {
    Ok(value.cast(context, &String::logical_type(context)?)?.get()?.unwrap_or_default())
}

pub fn options(context: &Context, given: impl Iterator<Item = (impl AsRef<str>, Value)>) -> Result<Options> {
    given.map(|(name, value)| Ok((name, plain(context, &value)?))).collect()
}

/// `COPY` gives `(a, b)` as a tuple.
fn plain(context: &Context, value: &Value) -> Result<Plain> {
    use LogicalTypeID::{Array, Boolean, List, Map, Struct, Tuple, Varchar};

    if value.is_null()? {
        return Ok(Plain::Null);
    }
    let logical_type = value.logical_type()?;
    let children = || value.children()?.iter().map(|child| plain(context, child)).collect::<Result<Vec<_>>>();
    Ok(match logical_type.id()? {
        List | Array | Tuple => Plain::List(children()?),
        Struct => Plain::of_entries(logical_type.get_params()?.into_iter().map(|(key, _)| key).zip(children()?)),
        Map => Plain::of_entries(children()?.chunks_exact(2).map(|pair| (pair[0].to_text(), pair[1].clone()))),
        Boolean => Plain::Boolean(text_of(context, value)? == "true"),
        Varchar => Plain::Text(text_of(context, value)?),
        _ => {
            let text = text_of(context, value)?;
            text.parse().map_or(Plain::Text(text), Plain::Integer)
        }
    })
}
