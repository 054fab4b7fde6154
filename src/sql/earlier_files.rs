//! The schema that a folder already has, and that a `COPY` which adds files to it must keep.

use std::path::{Path, PathBuf};

use arrow_schema::{DataType, Schema};

use super::query_column::QueryColumn;
use crate::{
    error::{Error, Result},
    infer::{ColumnType, Lookup},
    parquet_footer,
    runtime::{Host, escape_wildcards},
    wording::shown,
    write::is_named_parquet,
};

/// The folder that `target` is, if DuckDB has put the file at `path` inside it. `None` where it writes one file.
pub fn target_folder(host: &dyn Host, target: &str, path: &str) -> Option<PathBuf> {
    let folder = host.local_path(target).ok().flatten().unwrap_or_else(|| target.into());
    (Path::new(path).starts_with(&folder) && Path::new(path) != folder).then_some(folder)
}

/// One of the files in the folder, whose schema stands for that of all.
pub struct EarlierFile {
    path: String,
    schema: Schema,
    columns: Lookup<'static>,
    /// Whether it lies as deep as the new files. One that does not may be another table's, with other columns.
    is_beside: bool,
}

impl EarlierFile {
    /// `None` where `folder` holds no Parquet. `first_path` is that of the first new file.
    pub fn find(host: &dyn Host, folder: &Path, first_path: &str) -> Result<Option<Self>> {
        let depth = |path: &str| Path::new(path).strip_prefix(folder).ok().map(|inside| inside.iter().count());
        let everything = escape_wildcards(&folder.join("").to_string_lossy()) + "**";
        let is_part = |path: &String| {
            let is_parquet = is_named_parquet(path) || Path::new(path).extension() == Path::new(first_path).extension();
            is_parquet && !Path::new(path).strip_prefix(folder).is_ok_and(is_skipped_by_readers)
        };
        let parts = host.glob(&everything).map_err(Error::io("list", &everything))?.into_iter().filter(is_part);
        let Some((is_elsewhere, path)) = parts.map(|path| (depth(&path) != depth(first_path), path)).min() else {
            return Ok(None);
        };
        let schema = parquet_footer::schema(host, &path)?;
        let names: Vec<String> = schema.fields().iter().map(|field| field.name().clone()).collect();
        Ok(Some(Self { path, schema, columns: Lookup::new(names), is_beside: !is_elsewhere }))
    }

    pub fn check_names(&self, names: &[String]) -> Result<()> {
        let own = Lookup::new(names);
        let added = names.iter().find(|name| self.columns.find(name).is_none());
        let lacking = self.schema.fields().iter().map(|field| field.name()).find(|name| own.find(name).is_none());
        match (added, lacking) {
            (Some(name), _) if self.is_beside => Err(self.refusal(name, "is in the query, but not")),
            (_, Some(name)) if self.is_beside => Err(self.refusal(name, "is not in the query, but is")),
            _ => Ok(()),
        }
    }

    /// The type that `column` must be given, unless it has that already. `own` is `None` where the rule would choose.
    pub fn type_to_take(
        &self,
        column: &QueryColumn<'_>,
        own: Option<&DataType>,
        is_fixed: bool,
    ) -> Result<Option<ColumnType>> {
        let Some(theirs) = self.columns.find(column.name).map(|at| self.schema.field(at).data_type()) else {
            return Ok(None);
        };
        if own.is_some_and(|own| own.equals_datatype(theirs)) {
            return Ok(None);
        }
        let named =
            |data_type| ColumnType::of_arrow(data_type).map_or(data_type.to_string(), |known| known.to_string());
        let ours = own.map_or_else(|| column.logical_type.to_sql(), |own| Ok(named(own)))?;
        let refusal = || self.refusal(column.name, &format!("is {ours} here, but {}", named(theirs)));
        ColumnType::of_arrow(theirs).filter(|_| !is_fixed).map(Some).ok_or_else(refusal)
    }

    fn refusal(&self, column: &str, how: &str) -> Error {
        Error::Invalid(format!(
            "column {} {how} in {}, and the files of a folder must have one schema; write to another folder",
            shown(column),
            self.path
        ))
    }
}

/// As Spark and pyarrow skip `_temporary` and `.trash`, but not the partition `_key=1`.
fn is_skipped_by_readers(inside: &Path) -> bool {
    inside.iter().map(|part| part.to_string_lossy()).any(|part| part.starts_with(['_', '.']) && !part.contains('='))
}
