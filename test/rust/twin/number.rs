//! What a cell is, by string operations and the standard library's parsers.

use super::Value;

pub const PADDING: [char; 2] = [' ', '\r'];

struct Spelling<'a> {
    sign: &'a str,
    whole: &'a str,
    fraction: Option<&'a str>,
    exponent: Option<&'a str>,
}

fn split_sign(text: &str) -> (&str, &str) {
    text.split_at(text.starts_with(['+', '-']).into())
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

impl<'a> Spelling<'a> {
    fn of(cell: &'a str) -> Option<Self> {
        let (sign, rest) = split_sign(cell);
        let (rest, exponent) = rest.split_once(['e', 'E']).map_or((rest, None), |(rest, power)| (rest, Some(power)));
        let (whole, fraction) = rest.split_once('.').map_or((rest, None), |(whole, rest)| (whole, Some(rest)));
        let spelling = Self { sign, whole, fraction, exponent };
        let is_filled_with_digits = |text: &str| !text.is_empty() && is_digits(text);
        let has_good_exponent = exponent.is_none_or(|exponent| is_filled_with_digits(split_sign(exponent).1));
        (is_filled_with_digits(&spelling.digits()) && has_good_exponent).then_some(spelling)
    }

    fn digits(&self) -> String {
        format!("{}{}", self.whole, self.fraction.unwrap_or(""))
    }

    fn is_zero(&self) -> bool {
        self.digits().bytes().all(|digit| digit == b'0')
    }

    /// `bits` is the precision of a DOUBLE or a FLOAT.
    fn is_past_exact(&self, bits: u32) -> bool {
        self.exponent.is_none() && !format!("0{}", self.whole).parse::<u64>().is_ok_and(|whole| whole <= 1 << bits)
    }

    /// Whether it has over 17 significant digits and no exponent, and is not how `nearest` prints.
    fn is_too_precise(&self, nearest: f64) -> bool {
        let decimals = self.fraction.unwrap_or("").trim_end_matches('0');
        let written = format!("{}.{decimals}", self.whole.trim_start_matches('0'));
        let is_long = self.exponent.is_none() && self.digits().trim_matches('0').len() > 17;
        is_long && format!("{:.*}", decimals.len().min(5000), nearest.abs()).trim_start_matches('0') != written
    }

    fn is_in_range(&self, nearest: f64) -> bool {
        nearest.is_finite() && (nearest != 0.0 || self.is_zero())
    }

    /// The number with its point moved `scale` places right, if that leaves no fraction.
    fn scaled(&self, scale: u8) -> Option<i128> {
        if self.is_zero() {
            return Some(0);
        }
        let exponent: i32 = self.exponent.unwrap_or("0").parse().ok()?;
        let mut zeros = i64::from(exponent) + i64::from(scale) - self.fraction.map_or(0, str::len) as i64;
        let mut digits = self.digits();
        while zeros < 0 {
            digits.pop().filter(|&last| last == '0')?;
            zeros += 1;
        }
        format!("{}{digits}{}", self.sign, "0".repeat(zeros.min(40).try_into().unwrap())).parse().ok()
    }
}

pub fn is_number(cell: &str) -> bool {
    let cell = cell.trim_matches(PADDING);
    Spelling::of(cell).is_some_and(|number| {
        let has_leading_zero = number.whole.len() > 1 && number.whole.starts_with('0');
        let is_whole_with_plus = number.sign == "+" && number.fraction.is_none() && number.exponent.is_none();
        let is_id = cell.split_once('E').is_some_and(|(before, after)| is_digits(before) && is_digits(after));
        let nearest = cell.parse().unwrap();
        let loses_digits = number.is_past_exact(53) || number.is_too_precise(nearest);
        !has_leading_zero && !is_whole_with_plus && !is_id && !loses_digits && number.is_in_range(nearest)
    })
}

pub fn type_of<'a>(cells: impl IntoIterator<Item = &'a str>) -> &'static str {
    let cells: Vec<&str> =
        cells.into_iter().map(|cell| cell.trim_matches(PADDING)).filter(|cell| !cell.is_empty()).collect();
    if cells.is_empty() {
        "VARCHAR"
    } else if cells.iter().all(|cell| cell.to_ascii_lowercase().parse::<bool>().is_ok()) {
        "BOOLEAN"
    } else if cells.iter().all(|cell| cell.parse::<i32>().is_ok_and(|whole| whole.to_string() == *cell)) {
        "INTEGER"
    } else if cells.iter().all(|cell| is_number(cell)) {
        "DOUBLE"
    } else {
        "VARCHAR"
    }
}

/// With `big_integers`.
pub fn big_type_of(cells: [&str; 2]) -> &'static str {
    let is_bigint = |cell: &str| cell.is_empty() || cell.parse::<i64>().is_ok_and(|whole| whole.to_string() == cell);
    let cells = cells.map(|cell| cell.trim_matches(PADDING));
    match type_of(cells) {
        "DOUBLE" | "VARCHAR" if cells != ["", ""] && cells.into_iter().all(is_bigint) => "BIGINT",
        plain => plain,
    }
}

/// `None` where the type, inferred or pinned, does not hold the cell.
pub fn value_of(cell: &str, sql_type: &str) -> Option<Value> {
    let trimmed = cell.trim_matches(PADDING);
    let scaled = |scale, limit: i128, lowest| {
        Spelling::of(trimmed)?.scaled(scale).filter(|whole| (lowest..=limit).contains(whole)).map(Value::Integer)
    };
    match sql_type {
        "VARCHAR" => Some(Value::Text(cell.to_owned())),
        _ if trimmed.is_empty() => Some(Value::Null),
        "BOOLEAN" => trimmed.to_ascii_lowercase().parse().ok().map(Value::Boolean),
        "INTEGER" => scaled(0, i32::MAX.into(), i32::MIN.into()),
        "BIGINT" => scaled(0, i64::MAX.into(), i64::MIN.into()),
        "TINYINT" => scaled(0, 127, -128),
        "USMALLINT" => scaled(0, 65_535, 0),
        "UBIGINT" => scaled(0, u64::MAX.into(), 0),
        "DOUBLE" | "FLOAT" => {
            let (nearest, bits) = match sql_type {
                "FLOAT" => (trimmed.parse::<f32>().ok()?.into(), 24),
                _ => (trimmed.parse::<f64>().ok()?, 53),
            };
            let holds = |number: Spelling<'_>| {
                number.is_in_range(nearest)
                    && (!number.is_past_exact(bits)
                        || number.scaled(0).is_some_and(|whole| whole.to_string() == format!("{nearest:.0}")))
            };
            Spelling::of(trimmed).is_none_or(holds).then(|| Value::Double(nearest.to_bits()))
        }
        decimal => {
            let (precision, scale) = decimal.trim_matches(|c: char| !c.is_ascii_digit()).split_once(',').unwrap();
            let limit = 10i128.pow(precision.parse().unwrap()) - 1;
            scaled(scale.parse().unwrap(), limit, -limit)
        }
    }
}

/// A cell written as `1.234,5` in the plain spelling, or `None` where it is no number in that format.
pub fn from_german(cell: &str) -> Option<String> {
    let (sign, rest) = split_sign(cell.trim_matches(PADDING));
    let (whole, rest) = rest.split_at(rest.find(|c: char| c != '.' && !c.is_ascii_digit()).unwrap_or(rest.len()));
    let groups: Vec<&str> = whole.split('.').collect();
    let is_in_threes = (1..=3).contains(&groups[0].len()) && groups[1..].iter().all(|group| group.len() == 3);
    let is_grouped_right = groups.len() == 1 || is_in_threes && !whole.starts_with('0');
    (is_grouped_right && !rest.contains('.')).then(|| format!("{sign}{}{}", groups.concat(), rest.replace(',', ".")))
}
