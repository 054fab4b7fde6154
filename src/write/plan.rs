//! What will be done with each column, settled before any row comes.

use std::sync::Arc;

use arrow_array::{
    Array, ArrayRef, RecordBatch, StringArray,
    cast::AsArray,
    types::{Float64Type, Int32Type, Int64Type},
};
use arrow_schema::{DataType, Field, Schema};

use super::{
    WriteOptions,
    encode::{Dictionary, Style},
};
use crate::{
    advice::Message,
    error::{Error, Result},
    infer::{Cells, ColumnType, Kinds, Lookup, Rules, Span, Typing, unknown_column},
    runtime::empty_nulls,
    sort::{self, SortKey},
    wording::{Note, shown},
};

const DEFAULT_BLOOM_FILTER: [&str; 3] = ["doc_id", "url", "digest"];
const DEFAULT_BLOB: [&str; 3] = ["markdown", "body", "html"];

/// How a column comes to the writer.
#[derive(Clone, Debug)]
pub enum InputKind {
    /// With the type that it keeps.
    Typed(Field),
    /// As text, for the rule or a pin to type.
    Text,
    /// As values of another type that are typed by their text, or as that text. It is spelled plainly, whatever
    /// `decimal_separator` and `thousands` say. The kinds are what the type itself shows, before any row.
    Rendered(Kinds),
    /// As 64-bit integers, for the rule to type by value.
    Integers,
}

/// The type of each column, where no row to come can change it.
pub type Settled = [Option<DataType>];

pub struct Plan {
    pub names: Vec<String>,
    pub notes: Vec<Note>,
    pub(super) input_kinds: Vec<InputKind>,
    pub(super) typing: Typing,
    pub(super) rules: Rules,
    pub(super) options: WriteOptions,
    pub(super) sort_key: Vec<SortKey>,
    pub(super) styles: Vec<Style>,
}

impl Plan {
    pub fn new(names: Vec<String>, input_kinds: Vec<InputKind>, typing: Typing, options: WriteOptions) -> Result<Self> {
        let mut rules = typing.rules(&names);
        rules.check(&names)?;
        for column in (0..names.len()).filter(|&column| !matches!(input_kinds[column], InputKind::Text)) {
            rules.spell_plainly(column);
        }
        let (sort_key, notes) = sort::resolve_key(&options.sort_key, &names)?;
        let is_nested =
            |key: &usize| matches!(&input_kinds[*key], InputKind::Typed(field) if field.data_type().is_nested());
        if let Some(key) = sort_key.iter().map(|key| key.column).find(is_nested) {
            return Err(
                Message::about("sort_key", format!("cannot be the nested column {}", shown(&names[key]))).into()
            );
        }
        let styles = styles(&names, &options)?;
        Ok(Self { names, notes, input_kinds, typing, rules, options, sort_key, styles })
    }

    pub(super) fn field(&self, column: usize, data_type: &DataType) -> Field {
        match &self.input_kinds[column] {
            InputKind::Typed(field) => field.clone(),
            _ => Field::new(&self.names[column], data_type.clone(), true),
        }
    }

    /// Gives `array` the type that the rule has chosen for it, unless it has that already.
    #[expect(clippy::cast_possible_truncation, reason = "the rule chooses a type that holds every value")]
    pub(super) fn convert(&self, column: usize, array: ArrayRef, data_type: &DataType) -> Result<ArrayRef> {
        if array.data_type() == data_type {
            return Ok(array);
        }
        if let Some(text) = array.as_string_opt() {
            let parsed =
                ColumnType::of_arrow(data_type).and_then(|column_type| self.parse(column, text, column_type).ok());
            return parsed.ok_or_else(|| Error::Bug("a cell does not fit the type that it voted for".into()));
        }
        let integers = array.as_primitive::<Int64Type>();
        Ok(match data_type {
            DataType::Int32 => Arc::new(integers.unary::<_, Int32Type>(|value| value as i32)),
            DataType::Float64 => Arc::new(integers.unary::<_, Float64Type>(|value| value as f64)),
            _ => arrow_cast::cast(integers, data_type)?,
        })
    }

    /// Fails with the row of the first cell that `column_type` cannot hold.
    pub(super) fn parse(&self, column: usize, text: &StringArray, column_type: ColumnType) -> Result<ArrayRef, usize> {
        let mut builder = self.rules.of(column).builder(column_type, text.len());
        with_cells(text, |cells| builder.append(cells, false))?;
        // SAFETY: each cell is a whole value of a string array.
        Ok(unsafe { builder.finish() })
    }

    pub(super) fn with_typed_keys(&self, batch: RecordBatch, types: &Settled) -> Result<RecordBatch> {
        let mut columns = batch.columns().to_vec();
        for (key, data_type) in self.sort_key.iter().filter_map(|key| Some((key.column, types[key.column].as_ref()?))) {
            columns[key] = self.convert(key, columns[key].clone(), data_type)?;
        }
        with_columns(&batch, columns)
    }
}

/// A batch like `batch` with other columns, whose types may differ.
pub(super) fn with_columns(batch: &RecordBatch, columns: Vec<ArrayRef>) -> Result<RecordBatch> {
    let retyped = |(field, column): (&Arc<Field>, &ArrayRef)| match column.data_type() {
        same if same == field.data_type() => field.clone(),
        other => Arc::new(Field::new(field.name(), other.clone(), true)),
    };
    let fields: Vec<_> = batch.schema_ref().fields().iter().zip(&columns).map(retyped).collect();
    Ok(RecordBatch::try_new(Arc::new(Schema::new(fields)), columns)?)
}

/// Calls `work` on the cells of `text`. NULLs are empty cells.
pub(super) fn with_cells<T>(text: &StringArray, work: impl FnOnce(Cells<'_>) -> T) -> T {
    let span = |ends: &[i32]| Span::new(ends[0] as usize, (ends[1] - ends[0]) as usize);
    let mut spans: Vec<Span> = text.value_offsets().windows(2).map(span).collect();
    empty_nulls(&mut spans, text.nulls(), |span| &mut span.len);
    work(Cells { text: text.value_data(), spans: &spans })
}

fn styles(names: &[String], options: &WriteOptions) -> Result<Vec<Style>> {
    let lookup = Lookup::new(names);
    let columns = |option: &str, given: &Option<Vec<String>>, default: &[&str]| -> Result<Vec<usize>> {
        let find = |name: &String| lookup.find(name).ok_or_else(|| unknown_column(option, name, names));
        let existing = || Ok(default.iter().filter_map(|name| lookup.find(name)).collect());
        given.as_ref().map_or_else(existing, |given| given.iter().map(find).collect())
    };
    let mut styles = vec![Style::default(); names.len()];
    for column in columns("bloom_filter", &options.bloom_filter, &DEFAULT_BLOOM_FILTER)? {
        styles[column].has_bloom_filter = true;
    }
    for column in columns("blob", &options.blob, &DEFAULT_BLOB)? {
        styles[column].is_blob = true;
        styles[column].dictionary = Dictionary::Never;
    }
    for column in columns("dictionary", &options.dictionary, &[])? {
        if styles[column].is_blob && options.blob.is_some() {
            let text = format!("and dictionary both name the column {}", shown(&names[column]));
            return Err(Message::about("blob", text).naming("dictionary").into());
        }
        styles[column].is_blob = false;
        styles[column].dictionary = Dictionary::Always;
    }
    Ok(styles)
}
