//! What the user can say about a file. `None` leaves a matter to the rules.

use encoding_rs::Encoding;

use crate::infer::Typing;

#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub header: Option<bool>,
    pub names: Vec<String>,
    pub skip: Option<u64>,
    pub comment: Option<String>,
    pub quoted: Option<bool>,
    pub backslash_escapes: bool,
    pub delimiter: Option<u8>,
    pub encoding: Option<&'static Encoding>,
    pub null_padding: bool,
    pub keep_empty_rows: bool,
    pub filename: bool,
    pub typing: Typing,
}

impl ReadOptions {
    pub(super) fn has_header(&self) -> bool {
        self.header != Some(false)
    }
}
