//! Why each column has its type, and which cells to blame.

mod census;
mod reason;
mod remedy;

use std::sync::Arc;

use arrow_array::{cast::AsArray, types::Int64Type};

use self::census::Census;
pub use self::census::Offender;
use crate::{
    error::Result,
    infer::{ColumnType, Kinds},
    runtime::{Host, Resources, Workers},
    tsv::{Projection, Scan, Table},
};

#[derive(Debug)]
pub struct Profile {
    pub value_count: u64,
    pub empty_count: u64,
    pub nearest_type: Option<ColumnType>,
    pub offender_count: u64,
    pub offenders: Vec<Offender>,
    pub reason: String,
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
            reason: String::new(),
        }
    }
}

/// `progress` is told the share of the rows that has been read.
pub fn profile(
    host: &dyn Host,
    table: &Arc<Table>,
    resources: &Resources,
    progress: &dyn Fn(f64),
) -> Result<Vec<Profile>> {
    let workers = Arc::new(Workers::new(resources.threads));
    let projections = [table.all_columns(), vec![Projection::Line]].concat();
    let mut scan = Scan::new(table, &projections, resources, workers.clone());
    // Columns are dealt out in turn, as text columns, which take the time, tend to stand together.
    let hand_count = workers.window().min(table.columns.len());
    let mut hands: Vec<Vec<(usize, Census)>> = (0..hand_count).map(|_| Vec::new()).collect();
    for column in 0..table.columns.len() {
        hands[column % hand_count].push((column, Census::new(table.options.typing.format)));
    }
    let (total_rows, mut first_row) = (table.rows(), 0);
    while let Some(batch) = scan.next(host)? {
        let (rows, batch) = (batch.num_rows(), Arc::new(batch));
        hands = workers.map(hands, move |mut hand| {
            let lines = batch.column(batch.num_columns() - 1).as_primitive::<Int64Type>().values();
            hand.iter_mut().for_each(|(column, census)| census.count(batch.column(*column), first_row, lines));
            Ok(hand)
        })?;
        first_row += rows;
        progress(first_row as f64 / total_rows as f64);
    }
    let mut censuses: Vec<_> = hands.into_iter().flatten().collect();
    censuses.sort_unstable_by_key(|(column, _)| *column);
    let ends: Vec<usize> =
        table.inputs().scan(0, |end, (.., rows)| Some(*end + rows).inspect(|sum| *end = *sum)).collect();
    let paths: Vec<&str> = table.inputs().map(|(path, ..)| path).collect();
    let describe = |(column, census): (usize, Census)| {
        let mut profile = Profile::new(&census, total_rows as u64);
        for offender in &mut profile.offenders {
            offender.file = paths[ends.partition_point(|&end| end <= offender.row)].to_owned();
        }
        Profile { reason: reason::of(table, column, &census, &profile), ..profile }
    };
    Ok(censuses.into_iter().map(describe).collect())
}
