//! Options that could give a text column another type. One is suggested only if every cell bears it out.

use crate::{
    infer::{Builder, Cells, ColumnType, Kinds, NumberFormat, TypeEvidence},
    wording::literal,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    Format(NumberFormat),
    Pin(ColumnType),
}

impl Remedy {
    /// The likeliest first.
    pub fn all() -> Vec<Self> {
        let spellings = [
            (b'.', Some(',')),
            (b',', None),
            (b',', Some('.')),
            (b'.', Some(' ')),
            (b',', Some(' ')),
            (b'.', Some('\'')),
            (b',', Some('\u{A0}')),
            (b',', Some('\u{202F}')),
        ];
        let formats = spellings.map(|(decimal_separator, thousands)| NumberFormat { decimal_separator, thousands });
        let widest = ColumnType::Decimal { precision: 38, scale: 0 };
        let pins = [ColumnType::BigInt, ColumnType::Double, widest, ColumnType::Date, ColumnType::Timestamp];
        formats.map(Self::Format).into_iter().chain(pins.map(Self::Pin)).collect()
    }

    /// Whether it holds the `odd` cells, which are no numbers in the `current` format, and the `numbers`, which are.
    pub fn holds(self, odd: Cells<'_>, numbers: Cells<'_>, current: NumberFormat) -> bool {
        let holds = |cells: Cells<'_>| match self {
            Self::Format(format) => TypeEvidence::observe(Kinds::NUMBER, cells, format).kinds == Kinds::NUMBER,
            Self::Pin(pin) => Builder::new(pin, current, cells.spans.len()).append(cells, false).is_ok(),
        };
        let keeps_numbers = match self {
            Self::Format(format) => {
                current.thousands.is_none() && format.decimal_separator == current.decimal_separator
            }
            Self::Pin(pin) => pin == ColumnType::Double,
        };
        holds(odd) && (keeps_numbers || holds(numbers))
    }

    pub fn is_for_numbers(self) -> bool {
        !matches!(self, Self::Pin(pin) if !pin.is_number())
    }

    /// As it would be pasted.
    pub fn option(self, column: &str) -> String {
        match self {
            Self::Pin(pin) => format!("types := {{{}: '{pin}'}}", literal(column)),
            Self::Format(format) => {
                let decimal = (format.decimal_separator == b',').then(|| "decimal_separator := ','".to_owned());
                let thousands = format.thousands.map(|mark| match mark.is_ascii() {
                    true => format!("thousands := {}", literal(&mark.to_string())),
                    // A no-break space would not show.
                    false => format!("thousands := chr({})", u32::from(mark)),
                });
                decimal.into_iter().chain(thousands).collect::<Vec<_>>().join(", ")
            }
        }
    }
}
