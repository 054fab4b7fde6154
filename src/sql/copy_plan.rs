//! From a `COPY`'s columns and options to the writer's plan.

use std::sync::Arc;

use super::{
    api::{Context, LogicalType},
    earlier_files::EarlierFile,
    from_vectors::Importer,
    pins::{ReaderPins, is_pinned_text},
    query_column::QueryColumn,
};
use crate::{
    error::Result,
    infer::{ColumnType, Typing},
    options::Options,
    write::{InputKind, Plan, Typer, WriteOptions},
};

/// What a statement asks for.
pub struct CopyRequest {
    pub names: Vec<String>,
    pub types: Vec<LogicalType>,
    pub options: Options,
}

/// What all the files of one run go by.
pub struct CopyPlan {
    /// With a CSV copy, its batches have each column a second time, as text.
    pub importer: Importer,
    pub has_csv_copy: bool,
    pub typer: Arc<Typer>,
}

impl CopyRequest {
    /// `COPY`'s own options go before the readers' `pins`, and both before the types of an `earlier` file.
    pub fn plan(&self, context: &Context, pins: &[&ReaderPins], earlier: Option<&EarlierFile>) -> Result<CopyPlan> {
        let writing = WriteOptions::new(&self.options)?;
        let mut typing = self.typing(pins)?;
        let rules = typing.rules(&self.names);
        earlier.map(|earlier| earlier.check_names(&self.names)).transpose()?;
        let mut input_kinds = Vec::new();
        let mut imports = Vec::new();
        for column in self.columns(context) {
            let pin = rules.of(column.position).pin;
            let is_held = pin.is_none() && is_held(&column, pins)?;
            let (mut kind, mut import) = column.input(pin, typing.infer && !is_held)?;
            let mut demanded = (is_held && matches!(kind, InputKind::Text)).then_some(ColumnType::Varchar);
            let is_fixed = pin.is_some() || is_held || !column.is_retypable()?;
            let own_type = match &kind {
                InputKind::Typed(field) => Some(field.data_type().clone()),
                _ => pin.or(demanded).map(ColumnType::arrow),
            };
            if let Some(earlier) = earlier
                && let Some(theirs) = earlier.type_to_take(&column, own_type.as_ref(), is_fixed)?
            {
                demanded = Some(theirs);
                (kind, import) = column.input(demanded, false)?;
            }
            typing.schema.extend(demanded.map(|demanded| (column.name.to_owned(), demanded)));
            input_kinds.push(kind);
            imports.push(import);
        }
        let has_csv_copy = writing.csv_copy.is_some();
        for column in self.columns(context).filter(|_| has_csv_copy) {
            imports.push(column.as_text()?);
        }
        let query_types = self.types.iter().map(LogicalType::try_clone).collect::<Result<_, _>>()?;
        Ok(CopyPlan {
            importer: Importer::new(query_types, imports)?,
            has_csv_copy,
            typer: Arc::new(Typer::new(Arc::new(Plan::new(self.names.clone(), input_kinds, typing, writing)?))),
        })
    }

    fn typing(&self, pins: &[&ReaderPins]) -> Result<Typing> {
        let keeps_empty_text = pins.iter().any(|pins| pins.keeps_empty_text);
        let has_big_integers = pins.iter().any(|pins| pins.has_big_integers);
        Ok(Typing {
            normalize_empty: self.options.flag("normalize_empty")?.unwrap_or(!keeps_empty_text),
            big_integers: self.options.flag("big_integers")?.unwrap_or(has_big_integers),
            doubts_points: pins.iter().any(|pins| pins.has_decimal_commas),
            ..Typing::new(&self.options)?
        })
    }

    fn columns<'a>(&'a self, context: &'a Context) -> impl Iterator<Item = QueryColumn<'a>> {
        let columns = self.names.iter().zip(&self.types).enumerate();
        columns.map(move |(position, (name, logical_type))| QueryColumn { context, position, name, logical_type })
    }
}

/// Whether a reader has pinned the column.
fn is_held(column: &QueryColumn<'_>, pins: &[&ReaderPins]) -> Result<bool> {
    for pins in pins {
        if pins.cover(column.name, column.logical_type)? {
            return Ok(true);
        }
    }
    is_pinned_text(column.logical_type)
}
