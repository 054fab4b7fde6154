//! Applies the typing rule to the rows of one statement, whichever file they go to.

use std::sync::{Arc, Mutex};

use arrow_array::{ArrayRef, RecordBatch, cast::AsArray, types::Int64Type};
use arrow_schema::DataType;

use super::{
    plan::{InputKind, Plan, Settled, with_cells, with_columns},
    values::{rendered, without_empty, without_markers},
};
use crate::{
    advice::Message,
    error::{Error, Result},
    infer::{ColumnType, FirstTextCell, Kinds, Rule, TypeEvidence},
    runtime::lock,
    wording::{Note, literal, shown},
};

pub struct Typer {
    plan: Arc<Plan>,
    state: Mutex<State>,
}

struct State {
    ballots: Vec<TypeEvidence>,
    settled: Arc<Settled>,
    rows: u64,
}

impl Typer {
    pub fn new(plan: Arc<Plan>) -> Self {
        let start = |(column, arrival): (usize, &InputKind)| match (arrival, plan.rules.of(column).pin) {
            (InputKind::Typed(field), _) => (Kinds::TEXT, Some(field.data_type().clone())),
            (_, Some(pin)) => (Kinds::TEXT, Some(pin.arrow())),
            _ if !plan.typing.infer => (Kinds::TEXT, Some(DataType::Utf8)),
            (InputKind::Text, _) => (Kinds::NONE, None),
            (InputKind::Rendered(kinds), _) => (*kinds, None),
            (InputKind::Integers, _) => (Kinds::WHOLE, None),
        };
        let (kinds, settled): (Vec<_>, Vec<_>) = plan.input_kinds.iter().enumerate().map(start).unzip();
        let ballots = kinds.into_iter().map(|kinds| TypeEvidence { kinds, first_text: None }).collect();
        Self { plan, state: Mutex::new(State { ballots, settled: settled.into(), rows: 0 }) }
    }

    pub(super) fn plan(&self) -> &Arc<Plan> {
        &self.plan
    }

    pub(super) fn settled(&self) -> Arc<Settled> {
        lock(&self.state).settled.clone()
    }

    /// Settles every type, because a file must now be finished.
    pub(super) fn close(&self) {
        let mut state = lock(&self.state);
        let final_type = |(settled, ballot): (&Option<DataType>, &TypeEvidence)| {
            settled.clone().or_else(|| Some(ballot.kinds.column_type().arrow()))
        };
        state.settled = state.settled.iter().zip(&state.ballots).map(final_type).collect();
    }

    /// The cells that turned a column of numbers into text, each given once.
    pub fn take_notes(&self) -> Vec<Note> {
        let note = |(column, ballot): (usize, &mut TypeEvidence)| {
            let blame = ballot.first_text.take().filter(|blame| blame.is_surprising)?;
            let text =
                format!("row {}: {} makes column {} text", blame.place, blame.cell, shown(&self.plan.names[column]));
            Some(Note::on_column(column, text))
        };
        lock(&self.state).ballots.iter_mut().enumerate().filter_map(note).collect()
    }

    /// Makes markers NULL, gives pinned columns their types, and lets the others vote.
    pub(super) fn admit(&self, batch: RecordBatch) -> Result<RecordBatch> {
        let (known, first_row) = {
            let mut state = lock(&self.state);
            state.rows += batch.num_rows() as u64;
            let known: Vec<Kinds> = state.ballots.iter().map(|ballot| ballot.kinds).collect();
            (known, state.rows - batch.num_rows() as u64 + 1)
        };
        let mut columns = batch.columns().to_vec();
        let mut changes = Vec::new();
        for (column, (arrival, &before)) in self.plan.input_kinds.iter().zip(&known).enumerate() {
            columns[column] = without_markers(&columns[column], self.plan.rules.of(column))?;
            let mut ballot = match arrival {
                InputKind::Typed(_) => continue,
                InputKind::Integers => vote_integers(&columns[column], before, self.plan.rules.of(column)),
                InputKind::Text | InputKind::Rendered(_) => {
                    self.admit_text(column, &mut columns[column], before, first_row)?
                }
            };
            ballot.first_text.iter_mut().for_each(|blame| blame.place += first_row);
            changes.extend((ballot.kinds != before).then_some((column, ballot)));
        }
        self.record(changes)?;
        with_columns(&batch, columns)
    }

    fn admit_text(&self, column: usize, array: &mut ArrayRef, before: Kinds, first_row: u64) -> Result<TypeEvidence> {
        let (typing, rule) = (&self.plan.typing, self.plan.rules.of(column));
        let text = rendered(array.clone())?;
        let text = if typing.normalize_empty { without_empty(text.as_string()) } else { text.as_string().clone() };
        let ballot = match before {
            Kinds::TEXT => TypeEvidence { kinds: before, first_text: None },
            _ => with_cells(&text, |cells| rule.observe(before, cells)),
        };
        *array = match rule.pin {
            None | Some(ColumnType::Varchar) => Arc::new(text),
            Some(pin) => self.plan.parse(column, &text, pin).map_err(|row| {
                let (name, cell, row) = (&self.plan.names[column], text.value(row), first_row + row as u64);
                let advice = typing.misfit_advice(name, cell.as_bytes());
                let (name, cell) = (shown(name), shown(cell));
                let text = format!("row {row}: column {name} is pinned to {pin} by TYPES, but {cell} does not fit");
                Message::from(text).advising(advice)
            })?,
        };
        Ok(ballot)
    }

    fn record(&self, changes: Vec<(usize, TypeEvidence)>) -> Result<()> {
        let mut state = lock(&self.state);
        for (column, ballot) in changes {
            let was = state.ballots[column].kinds;
            state.ballots[column].merge(ballot);
            let kinds = state.ballots[column].kinds;
            match &state.settled[column] {
                None if kinds == Kinds::TEXT => Arc::make_mut(&mut state.settled)[column] = Some(DataType::Utf8),
                Some(_) if kinds.column_type() != was.column_type() => {
                    let (name, is) = (&self.plan.names[column], kinds.column_type());
                    let was = if was == Kinds::NONE {
                        "is empty, and so VARCHAR,".into()
                    } else {
                        format!("is {}", was.column_type())
                    };
                    return Err(Error::Invalid(format!(
                        "column {} {was} in a file that is finished, but later rows make it {is}, and all files \
                         must have one schema; pin the column with TYPES {{{}: '{is}'}}, or keep the query's types \
                         with INFER false",
                        shown(name),
                        literal(name),
                    )));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn vote_integers(array: &ArrayRef, before: Kinds, rule: &Rule) -> TypeEvidence {
    let integers = array.as_primitive::<Int64Type>();
    let mut kinds = before;
    for (row, value) in integers.iter().enumerate().filter_map(|(row, value)| Some((row, value?))) {
        kinds |= rule.kind_of_integer(value);
        if kinds == Kinds::TEXT {
            let blame = FirstTextCell { place: row as u64, cell: value.to_string(), is_surprising: true };
            return TypeEvidence { kinds, first_text: Some(Box::new(blame)) };
        }
    }
    TypeEvidence { kinds, first_text: None }
}
