//! `tsv_strict_common_type`, for files that are typed apart, as on a cluster, and must get one schema.

use duckdb_neo::{
    DuckDBType, Error, Result,
    connection::Context,
    data_chunk::VectorCollection,
    extension::Extension,
    scalar::{ScalarCallbacks, ScalarFunctionBuilder},
    signature::{FunctionDocumentationBuilder, FunctionParameter, SignatureBuilder},
    types::List,
    vector::{Unknown, Vector},
};

use crate::{error::catch_panic, infer::Kinds};

pub fn register(extension: &Extension) -> Result<()> {
    let docs = FunctionDocumentationBuilder::new()
        .description("The type that a column has over several files, from its type in each. NULL casts no vote.")
        .add_example("", "tsv_strict_common_type(['INTEGER', NULL, 'DOUBLE'])");
    let signature = SignatureBuilder::new()
        .param(FunctionParameter::new::<List<String>>("types"))
        .return_type(String::logical_type(extension)?)
        .documentation(docs);
    ScalarFunctionBuilder::new("tsv_strict_common_type", signature, CommonType).register(extension)
}

struct CommonType;

impl ScalarCallbacks for CommonType {
    type BindData = ();
    type InitData = ();

    fn exec(
        &self,
        _: Option<&()>,
        _: Option<&mut ()>,
        _: &Context,
        arguments: &mut VectorCollection,
        output: Vector<'_, Unknown>,
    ) -> Result<()> {
        catch_panic(|| {
            let lists = arguments.get_vector_at::<List<String>>(0)?.reader()?;
            let mut output = output.cast::<String>()?;
            output.set_size(lists.len())?;
            let mut writer = output.writer()?;
            for (row, list) in lists.iter().enumerate() {
                let common = list.map(|list| common_type(list.iter().flatten())).transpose()?;
                writer.set(row, common.as_deref())?;
            }
            Ok(())
        })
    }
}

fn common_type<'a>(mut names: impl Iterator<Item = &'a str>) -> Result<String> {
    let joined = names.try_fold(Kinds::NONE, |joined, name| {
        let kinds = Kinds::of_type(name.parse()?).map(|kinds| joined | kinds);
        kinds.ok_or_else(|| Error::invalid_input(format!("inference never gives {name}")))
    });
    Ok(joined?.column_type().to_string())
}
