//! Settles whether a file is quoted, which only the whole of it can show.
//!
//! The file is read as quoted, and a second time, literally, only where that could matter. Where bad rows may be left
//! out, they must be bad in the right reading, or a stray quote would turn good rows into rejects.

use std::sync::Arc;

use super::{Context, Opener, pass::Pass};
use crate::{
    error::{Error, Result},
    infer::Typing,
    tsv::{
        ReadOptions,
        fault::{Fault, FaultAt},
        split::Quoting,
    },
};

/// The pass that stands, and the fault that stops it.
type Outcome = (Pass, Option<FaultAt>);

pub fn read_either_way(context: Context<'_>, open: Opener<'_>) -> Result<Outcome> {
    let (quoted, stop) = Pass::run(context, open()?, context.options.quoting.unwrap_or(Quoting::Doubled))?;
    let signs = quoted.summary.quotes;
    if context.options.quoting.is_some() || !signs.any {
        return Ok((quoted, stop));
    }
    match stop {
        Some(stop) if stop.fault.breaks_the_table() => fall_back_on_literal(context, open, quoted, stop),
        None if signs.quoted_separator.is_some() => rule_out_literal(context, open, quoted),
        stop => Ok((quoted, stop)),
    }
}

/// The quoted reading makes no table.
fn fall_back_on_literal(context: Context<'_>, open: Opener<'_>, quoted: Pass, stop: FaultAt) -> Result<Outcome> {
    let (literal, literal_stop) = Pass::run(context, open()?, Quoting::Literal)?;
    // Where neither reading makes a table, the one that got further is more likely the one meant.
    let fails_sooner =
        literal_stop.as_ref().is_some_and(|other| other.fault.breaks_the_table() && other.line < stop.line);
    if looks_quoted(&literal, literal_stop.as_ref()) || fails_sooner {
        return Ok((quoted, Some(stop)));
    }
    let unsettled = literal.summary.quotes.in_misshapen_row.map(|line| Fault::UnsettledQuotes.at(line));
    Ok((literal, literal_stop.or(unsettled)))
}

/// The quoted reading makes a table, but the literal one splits it in another way, and may make one too.
fn rule_out_literal(context: Context<'_>, open: Opener<'_>, quoted: Pass) -> Result<Outcome> {
    let Some(literal) = literal_shapes(context, open)? else { return Ok((quoted, None)) };
    let misshapen = quoted.summary.faults.misshapen_rows;
    let is_exact = literal.layout().is_some_and(|layout| {
        let widths = literal.summary.widths;
        let is_even = |(narrowest, _)| narrowest == layout.shape.widest && widths.broadest == narrowest;
        !layout.has_row_names && widths.narrowest.is_none_or(is_even)
    });
    let signs = quoted.summary.quotes;
    let question = match literal.summary.faults.misshapen_rows {
        _ if misshapen > 0 && looks_quoted(&literal, None) => None,
        0 if misshapen > 0 => return Pass::run(context, open()?, Quoting::Literal),
        fewer if fewer <= misshapen && is_exact => signs.quoted_separator.map(|line| Fault::TwoQuoteReadings.at(line)),
        _ => signs.in_misshapen_row.map(|line| Fault::UnsettledQuotes.at(line)),
    };
    Ok((quoted, question))
}

/// A literal pass that looks at nothing but the widths of rows. `None` where it makes no table.
fn literal_shapes(context: Context<'_>, open: Opener<'_>) -> Result<Option<Pass>> {
    let options = &Arc::new(ReadOptions {
        typing: Typing { infer: false, ..Typing::default() },
        null_padding: false,
        ..ReadOptions::clone(context.options)
    });
    let context = Context { options, keeps_text_in: None, last_columns: &Default::default(), ..context };
    match Pass::run(context, open()?, Quoting::Literal) {
        Ok((pass, None)) => Ok(Some(pass)),
        Ok(_) | Err(Error::Invalid(_)) => Ok(None),
        Err(error) => Err(error),
    }
}

/// Whether a literal pass saw what only a program that quotes would write.
fn looks_quoted(literal: &Pass, stop: Option<&FaultAt>) -> bool {
    let is_before_stop = |line| stop.is_none_or(|stop| line < stop.line);
    literal.summary.quotes.doubled_quote.is_some_and(is_before_stop)
        || literal.layout().is_some_and(|layout| layout.has_quoted_name())
}
