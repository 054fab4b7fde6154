//! The formats under which every cell of a column is a date, or a date and a time.

use std::sync::LazyLock;

use super::Suggestion;
use crate::infer::{ColumnType, Rule, TimeFormat};

const DAYS: [&str; 12] = [
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%Y/%m/%d",
    "%d-%b-%Y",
    "%d %b %Y",
    "%b %d, %Y",
    "%d/%m/%y",
    "%m/%d/%y",
    "%d-%b-%y",
];
const CLOCKS: [&str; 5] = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"];

static KNOWN: LazyLock<Vec<(ColumnType, TimeFormat)>> = LazyLock::new(|| {
    let iso = [ColumnType::Date, ColumnType::Timestamp].map(|pin| (pin, TimeFormat::default()));
    let spelled = |day, clock: &str| {
        let pin = if clock.is_empty() { ColumnType::Date } else { ColumnType::Timestamp };
        Some((pin, TimeFormat::new(&format!("{day}{clock}"))?))
    };
    iso.into_iter().chain(DAYS.iter().flat_map(|day| CLOCKS.map(|clock| spelled(day, clock))).flatten()).collect()
});

#[derive(Default)]
pub struct Times {
    /// `None` before the first cell.
    candidates: Option<Vec<&'static (ColumnType, TimeFormat)>>,
    has_offset: bool,
}

impl Times {
    /// Whether any format is left after `cell`.
    pub fn observe(&mut self, cell: &[u8]) -> bool {
        // Each of them has at least this many digits, which spares most text a trial of them all.
        if cell.iter().filter(|byte| byte.is_ascii_digit()).count() < 3 {
            return false;
        }
        let candidates = self.candidates.get_or_insert_with(|| KNOWN.iter().collect());
        candidates.retain(|(pin, format)| match pin {
            ColumnType::Date => format.date(cell).is_some(),
            _ => format.timestamp(cell).is_some(),
        });
        self.has_offset |= cell.iter().skip_while(|&&byte| byte != b':').any(|byte| b"+-".contains(byte));
        !candidates.is_empty()
    }

    pub fn suggestions(&self, rule: &Rule) -> Vec<Suggestion> {
        let mut candidates = self.candidates.clone().unwrap_or_default();
        // An ISO date is an ISO timestamp too.
        candidates.dedup_by_key(|(_, format)| format.as_str());
        let suggest = |&(pin, format): &&(ColumnType, TimeFormat)| {
            let written = format.as_str();
            let conditions = [
                (candidates.len() > 1 && written.starts_with("%d"), "the day comes first"),
                (candidates.len() > 1 && written.starts_with("%m"), "the month comes first"),
                (written.contains("%y"), "the years are from 1969 to 2068"),
                (self.has_offset, "the times may become UTC"),
            ];
            let conditions: Vec<_> = conditions.iter().filter(|(applies, _)| *applies).map(|(_, text)| *text).collect();
            let rule = match pin {
                ColumnType::Date if rule.pin != Some(ColumnType::Timestamp) => {
                    Rule { pin: Some(*pin), dateformat: format.clone(), ..rule.clone() }
                }
                _ => Rule { pin: Some(ColumnType::Timestamp), timestampformat: format.clone(), ..rule.clone() },
            };
            match conditions.is_empty() {
                true => Suggestion::safe(rule),
                false => Suggestion::conditional(format!("if {}", conditions.join(" and ")), rule),
            }
        };
        candidates.iter().map(suggest).collect()
    }
}
