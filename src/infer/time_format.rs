//! Dates and times in a spelling that the user gives, in the notation of DuckDB's `strptime`.

use std::sync::Arc;

use jiff::fmt::strtime::BrokenDownTime;
use memchr::memmem;

use super::parse;

/// The default is ISO 8601.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TimeFormat(Option<Arc<Pattern>>);

#[derive(Debug, PartialEq, Eq)]
struct Pattern {
    written: String,
    /// In jiff's notation, which has one specifier for `+0100` and another for `+01:00`, where DuckDB's takes both.
    spellings: Vec<String>,
    has_full_year: bool,
}

impl TimeFormat {
    pub const RULE: &str = "a format with a year, made of %Y %y %m %b %B %d %j %a %A %H %I %p %M %S %f %g %n %z";

    /// `None` where `written` breaks [`Self::RULE`]. The empty format is the default.
    pub fn new(written: &str) -> Option<Self> {
        if written.is_empty() {
            return Some(Self::default());
        }
        let mut pieces = Vec::new();
        let mut rest = written;
        while let Some((literal, after)) = rest.split_once('%') {
            // Without padding, as in %-d: parsing never needs any.
            let (letter, after) = after.strip_prefix('-').unwrap_or(after).split_at_checked(1)?;
            let specifier = match letter {
                "f" | "g" | "n" => "%f".to_owned(),
                _ if "YymbhBdjaAHIpMSz%".contains(letter) => format!("%{letter}"),
                _ => return None,
            };
            pieces.extend([literal.to_owned(), specifier]);
            rest = after;
        }
        pieces.push(rest.to_owned());
        let has = |specifier: &str| pieces.iter().any(|piece| piece == specifier);
        let with_offset =
            |offset| pieces.iter().map(|piece| if piece == "%z" { offset } else { piece.as_str() }).collect();
        let mut spellings: Vec<String> = vec![with_offset("%z"), with_offset("%:::z")];
        spellings.dedup();
        let pattern = Pattern { written: written.to_owned(), spellings, has_full_year: has("%Y") };
        (has("%Y") || has("%y")).then(|| Self(Some(pattern.into())))
    }

    pub fn as_str(&self) -> &str {
        self.0.as_ref().map_or("", |pattern| &pattern.written)
    }

    /// Days since 1970.
    pub fn date(&self, cell: &[u8]) -> Option<i32> {
        const DAY: i64 = 24 * 60 * 60 * 1_000_000;
        let Some(pattern) = &self.0 else { return parse::date(cell) };
        (pattern.timestamp(cell).filter(|micros| micros % DAY == 0)? / DAY).try_into().ok()
    }

    /// Microseconds since 1970. A time with an offset becomes UTC.
    pub fn timestamp(&self, cell: &[u8]) -> Option<i64> {
        self.0.as_ref().map_or_else(|| parse::timestamp(cell), |pattern| pattern.timestamp(cell))
    }
}

impl Pattern {
    fn fields(&self, cell: &[u8]) -> Option<BrokenDownTime> {
        self.spellings.iter().find_map(|spelling| BrokenDownTime::parse(spelling, cell).ok())
    }

    fn timestamp(&self, cell: &[u8]) -> Option<i64> {
        let mut fields = self.fields(cell)?;
        // 31/01/20 is not in the year 20.
        let year = fields.year()?;
        if self.has_full_year && year < 1000 && memmem::find(cell, format!("{year:04}").as_bytes()).is_none() {
            return None;
        }
        if fields.second() == Some(59) && self.is_leap_second(cell) {
            return None;
        }
        if fields.day().is_none() && fields.day_of_year().is_none() {
            fields.set_month(fields.month().or(Some(1))).ok()?;
            fields.set_day(Some(1)).ok()?;
        }
        parse::microseconds(fields.to_datetime().ok()?, fields.offset())
    }

    /// The parser reads second 60 as 59. So each `60` is tried as `00`, to see whether it is the seconds.
    fn is_leap_second(&self, cell: &[u8]) -> bool {
        memmem::find_iter(cell, b"60").any(|at| {
            let changed = [&cell[..at], b"00", &cell[at + 2..]].concat();
            self.fields(&changed).is_some_and(|fields| fields.second() == Some(0))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(format: &str, cell: &str) -> Option<i64> {
        TimeFormat::new(format).unwrap().timestamp(cell.as_bytes())
    }

    #[test]
    fn a_format_gives_the_time_that_iso_8601_does() {
        for (format, cell, iso) in [
            ("%d/%m/%Y", "31/01/2020", "2020-01-31"),
            ("%-m/%-d/%y %I:%M %p", "1/2/69 12:05 AM", "1969-01-02T00:05"),
            ("%b %Y", "Mar 0999", "0999-03-01"),
            ("%Y%j", "2024060", "2024-02-29"),
            ("%Y%m%d%H%M%S.%g%z", "19600304050659.250+0130", "1960-03-04T03:36:59.25"),
            ("%Y-%m-%d %% %H%z", "2024-03-04 % 05-02", "2024-03-04T07:00"),
        ] {
            assert_eq!(read(format, cell).expect(cell), read("", iso).unwrap(), "{cell}");
        }
    }

    #[test]
    fn a_cell_that_would_change_is_refused() {
        for (format, cell) in [
            ("%d/%m/%Y", "31/01/20"),
            ("%d/%m/%Y", "30/02/2020"),
            ("%d/%m/%Y", "2020-01-31"),
            ("%Y%m%d%H%M%S", "20161231235960"),
            ("%Y %H:%M:%S.%n", "2024 10:00:00.000000001"),
        ] {
            assert_eq!(read(format, cell), None, "{cell}");
        }
        assert_eq!(TimeFormat::new("%Y %H").unwrap().date(b"2024 10"), None);
        assert!(["%d/%m", "%Y %Z", "%Y%", "%Y %é"].into_iter().all(|format| TimeFormat::new(format).is_none()));
    }
}
