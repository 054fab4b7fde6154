//! Applies the typing rule to the rows of one statement, whichever file they go to.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use arrow_array::{ArrayRef, RecordBatch, cast::AsArray, types::Int64Type};
use arrow_schema::DataType;

use super::{
    plan::{InputKind, Plan, Settled, with_cells, with_columns},
    values::{rendered, without_empty, without_markers},
};
use crate::{
    advice::{Advice, Message},
    error::{Error, Result},
    infer::{ColumnType, FirstTextCell, Kinds, Numerals, Rule, TypeEvidence},
    runtime::lock,
    value::Value,
    wording::{Note, merged, shown},
};

pub struct Typer {
    plan: Arc<Plan>,
    state: Mutex<State>,
    rows: AtomicU64,
}

struct State {
    evidence: Vec<TypeEvidence>,
    settled: Arc<Settled>,
}

/// A batch on its way to the writer.
pub struct Incoming {
    pub(super) batch: RecordBatch,
    is_admitted: bool,
}

impl From<RecordBatch> for Incoming {
    fn from(batch: RecordBatch) -> Self {
        Self { batch, is_admitted: false }
    }
}

impl Typer {
    pub fn new(plan: Arc<Plan>) -> Self {
        let start = |(column, input_kind): (usize, &InputKind)| match (input_kind, plan.rules.of(column).pin) {
            (InputKind::Typed(field), _) => (Kinds::TEXT, Some(field.data_type().clone())),
            (_, Some(pin)) => (Kinds::TEXT, Some(pin.arrow())),
            _ if !plan.typing.infer => (Kinds::TEXT, Some(DataType::Utf8)),
            (InputKind::Text, _) => (Kinds::NONE, None),
            (InputKind::Rendered(kinds), _) => (*kinds, None),
            (InputKind::Integers, _) => (Kinds::WHOLE, None),
        };
        let (kinds, settled): (Vec<_>, Vec<_>) = plan.input_kinds.iter().enumerate().map(start).unzip();
        let evidence = kinds.into_iter().map(|kinds| TypeEvidence { kinds, first_text: None }).collect();
        Self { plan, state: Mutex::new(State { evidence, settled: settled.into() }), rows: 0.into() }
    }

    pub fn plan(&self) -> &Arc<Plan> {
        &self.plan
    }

    pub(super) fn settled(&self) -> Arc<Settled> {
        lock(&self.state).settled.clone()
    }

    /// Settles every type, because a file must now be finished.
    pub(super) fn close(&self) {
        let mut state = lock(&self.state);
        let final_type = |(settled, seen): (&Option<DataType>, &TypeEvidence)| {
            settled.clone().or_else(|| Some(seen.kinds.column_type().arrow()))
        };
        state.settled = state.settled.iter().zip(&state.evidence).map(final_type).collect();
    }

    /// The cells that turned a column of numbers into text, each given once. `is_known` names columns to leave out.
    pub fn take_notes(&self, is_known: impl Fn(&str) -> bool) -> Vec<Note> {
        let note = |(column, seen): (usize, &mut TypeEvidence)| {
            let first =
                seen.first_text.take().filter(|first| first.is_surprising && !is_known(&self.plan.names[column]))?;
            let text =
                format!("row {}: {} makes column {} text", first.place, first.cell, shown(&self.plan.names[column]));
            Some(Note::on_column(column, text))
        };
        merged(lock(&self.state).evidence.iter_mut().enumerate().filter_map(note).collect())
    }

    /// Does the work of `admit` on any thread and out of turn, unless the batch would change a type or fail.
    pub fn preview(&self, batch: RecordBatch) -> Incoming {
        match self.examine(&batch, 0) {
            Ok((admitted, changes)) if changes.is_empty() => Incoming { batch: admitted, is_admitted: true },
            _ => batch.into(),
        }
    }

    /// Makes markers NULL, gives pinned columns their types, and lets the others vote.
    pub(super) fn admit(&self, Incoming { batch, is_admitted }: Incoming) -> Result<RecordBatch> {
        let rows_before = self.rows.fetch_add(batch.num_rows() as u64, Relaxed);
        if is_admitted {
            return Ok(batch);
        }
        let (admitted, changes) = self.examine(&batch, rows_before + 1)?;
        self.record(changes)?;
        Ok(admitted)
    }

    /// The batch as it goes on, and the evidence of each column to which it adds a kind of cell.
    fn examine(&self, batch: &RecordBatch, first_row: u64) -> Result<(RecordBatch, Vec<(usize, TypeEvidence)>)> {
        let known: Vec<Kinds> = lock(&self.state).evidence.iter().map(|seen| seen.kinds).collect();
        let mut columns = batch.columns().to_vec();
        let mut changes = Vec::new();
        for (column, (input_kind, &before)) in self.plan.input_kinds.iter().zip(&known).enumerate() {
            columns[column] = without_markers(&columns[column], self.plan.rules.of(column))?;
            let mut seen = match input_kind {
                InputKind::Typed(_) => continue,
                InputKind::Integers => vote_integers(&columns[column], before, self.plan.rules.of(column)),
                InputKind::Text | InputKind::Rendered(_) => {
                    self.admit_text(column, &mut columns[column], before, first_row)?
                }
            };
            seen.first_text.iter_mut().for_each(|first| first.place += first_row);
            changes.extend((seen.kinds != before).then_some((column, seen)));
        }
        Ok((with_columns(batch, columns)?, changes))
    }

    fn admit_text(&self, column: usize, array: &mut ArrayRef, before: Kinds, first_row: u64) -> Result<TypeEvidence> {
        let rule = self.plan.rules.of(column);
        let text = rendered(array.clone())?;
        let text =
            if self.plan.typing.normalize_empty { without_empty(text.as_string()) } else { text.as_string().clone() };
        let seen = match before {
            Kinds::TEXT => TypeEvidence { kinds: before, first_text: None },
            _ => with_cells(&text, |cells| rule.observe(before, cells)),
        };
        *array = match rule.pin {
            None | Some(ColumnType::Varchar) => Arc::new(text),
            Some(pin) => {
                let misfit = |row: usize| self.misfit(column, pin, text.value(row), first_row + row as u64);
                // Parsing alone would take `007` for 7, as only a user's pin may.
                let changed =
                    rule.is_from_schema.then(|| with_cells(&text, |cells| rule.first_misfit(cells))).flatten();
                changed.map_or_else(|| self.plan.parse(column, &text, pin), Err).map_err(misfit)?
            }
        };
        Ok(seen)
    }

    fn misfit(&self, column: usize, pin: ColumnType, cell: &str, row: u64) -> Error {
        let name = &self.plan.names[column];
        let start = format!("row {row}: column {} is", shown(name));
        if self.plan.rules.of(column).is_from_schema {
            return Error::Invalid(format!(
                "{start} {pin} in the files that the folder already holds, but {} does not fit; write to another \
                 folder, or write them all anew with a type that holds it",
                shown(cell)
            ));
        }
        let text = format!("{start} pinned to {pin} by TYPES, but {} does not fit", shown(cell));
        Message::from(text).advising(self.plan.typing.misfit_advice(name, cell.as_bytes(), Numerals::unseen())).into()
    }

    fn record(&self, changes: Vec<(usize, TypeEvidence)>) -> Result<()> {
        let mut state = lock(&self.state);
        for (column, seen) in changes {
            let was = state.evidence[column].kinds;
            state.evidence[column].merge(seen);
            let kinds = state.evidence[column].kinds;
            match &state.settled[column] {
                None if kinds == Kinds::TEXT => Arc::make_mut(&mut state.settled)[column] = Some(DataType::Utf8),
                Some(_) if kinds.column_type() != was.column_type() => {
                    return Err(self.late_change(column, was, kinds.column_type()));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn late_change(&self, column: usize, was: Kinds, is: ColumnType) -> Error {
        let name = &self.plan.names[column];
        let was = if was == Kinds::NONE { "empty, and so VARCHAR,".into() } else { was.column_type().to_string() };
        let text = format!(
            "column {} is {was} in a file that is finished, but later rows make it {is}, and all files must have one \
             schema",
            shown(name)
        );
        let given = self.plan.typing.types.iter().map(|(name, pin)| (name.as_str(), pin.to_string()));
        let pin = Advice::new("to pin it", "types", Value::of_entries(given.chain([(name.as_str(), is.to_string())])));
        Message::from(text).advising([pin, Advice::new("to keep the query's types", "infer", false)]).into()
    }
}

fn vote_integers(array: &ArrayRef, before: Kinds, rule: &Rule) -> TypeEvidence {
    let integers = array.as_primitive::<Int64Type>();
    let mut kinds = before;
    for (row, value) in integers.iter().enumerate().filter_map(|(row, value)| Some((row, value?))) {
        kinds |= rule.kind_of_integer(value);
        if kinds == Kinds::TEXT {
            let first = FirstTextCell { place: row as u64, cell: value.to_string(), is_surprising: true };
            return TypeEvidence { kinds, first_text: Some(Box::new(first)) };
        }
    }
    TypeEvidence { kinds, first_text: None }
}
