//! Why each column has its type, which cells stand in the way of another, and which options would help.

mod census;
mod reason;

use std::sync::Arc;

use arrow_array::{cast::AsArray, types::Int64Type};

use self::census::Census;
pub use self::census::Offender;
use crate::{
    advice::Message,
    error::Result,
    infer::{Change, ColumnType, Kinds, Rule, Suggestion},
    runtime::{Host, Resources},
    tsv::{Projection, Scan, Table},
    value::Value,
};

pub struct TableProfile {
    pub columns: Vec<Profile>,
    /// All the advice that is safe to take. Each option takes the place of any value that was given for it.
    pub safe_options: Vec<(&'static str, Value)>,
}

#[derive(Debug)]
pub struct Profile {
    pub value_count: u64,
    pub empty_count: u64,
    pub nearest_type: Option<ColumnType>,
    pub offender_count: u64,
    pub offenders: Vec<Offender>,
    pub reason: Message,
    /// Whether there is advice, or at most half of the values are offenders. One number among names is no problem.
    pub has_problem: bool,
}

impl Profile {
    fn new(census: &Census, rows: u64) -> Self {
        let (nearest, fitting, offenders) = match (census.numbers, census.booleans) {
            (0, 0) => (None, census.values, &Vec::new()),
            (numbers, booleans) if numbers >= booleans => (Some(census.number_kinds), numbers, &census.not_numbers),
            (_, booleans) => (Some(Kinds::BOOLEAN), booleans, &census.not_booleans),
        };
        Self {
            value_count: census.values,
            empty_count: rows - census.values,
            nearest_type: nearest.map(Kinds::column_type),
            offender_count: census.values - fitting,
            offenders: offenders.clone(),
            reason: Message::default(),
            has_problem: false,
        }
    }
}

/// `progress` is told the share of the rows that has been read.
pub fn profile(
    host: &dyn Host,
    table: &Arc<Table>,
    resources: &Resources,
    progress: &dyn Fn(f64),
) -> Result<TableProfile> {
    let typing = &table.options.typing;
    let censuses = take_census(host, table, resources, progress)?;
    let mut rows = 0;
    let mut file_ends = Vec::new();
    for (path, _, file_rows) in table.inputs() {
        rows += file_rows;
        file_ends.push((rows, path));
    }

    let mut columns = Vec::new();
    let mut safe_rules = Vec::new();
    for (column, census) in censuses.iter().enumerate() {
        let mut profile = Profile::new(census, rows as u64);
        for offender in &mut profile.offenders {
            offender.file = file_ends[file_ends.partition_point(|(end, _)| *end <= offender.row)].1.to_owned();
        }
        let name = &table.columns[column].name;
        let rule = table.rule(column);
        let suggestions = suggestions(table, column, rule, census);
        let advice = suggestions.iter().map(|suggestion| typing.advice(name, rule, suggestion));
        profile.reason = reason::of(table, column, rule, &profile, census).advising(advice);
        let has_exceptions = rule.pin.is_none() && (1..=profile.value_count / 2).contains(&profile.offender_count);
        profile.has_problem = has_exceptions || !suggestions.is_empty();
        columns.push(profile);
        safe_rules.extend(suggestions.into_iter().find(|first| first.is_safe).map(|safe| (name, rule, safe.rule)));
    }
    let changes: Vec<_> = safe_rules.iter().map(|(column, from, to)| Change { column, from, to }).collect();
    Ok(TableProfile { columns, safe_options: typing.options_for(&changes) })
}

fn suggestions(table: &Table, column: usize, rule: &Rule, census: &Census) -> Vec<Suggestion> {
    match &census.remedies {
        _ if rule.pin.is_some() || table.is_filename(column) || !table.options.typing.infer => Vec::new(),
        Some(remedies) => remedies.suggestions(),
        None if table.columns[column].kinds == Kinds::WIDE => vec![Suggestion::big_integers(rule)],
        None => Vec::new(),
    }
}

fn take_census(
    host: &dyn Host,
    table: &Arc<Table>,
    resources: &Resources,
    progress: &dyn Fn(f64),
) -> Result<Vec<Census>> {
    let workers = resources.workers();
    let projections = [table.all_columns(), vec![Projection::Line]].concat();
    let mut scan = Scan::new(table, &projections, resources, workers.clone());
    // Columns are dealt out in turn, as text columns, which take the time, tend to stand together.
    let task_count = workers.window().min(table.columns.len());
    let mut shares: Vec<Vec<(usize, Census)>> = (0..task_count).map(|_| Vec::new()).collect();
    for column in 0..table.columns.len() {
        shares[column % task_count].push((column, Census::new(table.rule(column).clone())));
    }
    let total_rows = table.rows();
    let mut first_row = 0;
    while let Some(batch) = scan.next(host)? {
        let rows = batch.num_rows();
        let batch = Arc::new(batch);
        shares = workers.map(shares, move |mut share| {
            let lines = batch.column(batch.num_columns() - 1).as_primitive::<Int64Type>().values();
            share.iter_mut().for_each(|(column, census)| census.count(batch.column(*column), first_row, lines));
            Ok(share)
        })?;
        first_row += rows;
        progress(first_row as f64 / total_rows as f64);
    }
    let mut censuses: Vec<_> = shares.into_iter().flatten().collect();
    censuses.sort_unstable_by_key(|(column, _)| *column);
    Ok(censuses.into_iter().map(|(_, census)| census).collect())
}
