//! `normalize_names`, which must give the names that `read_csv` gives, or a query written for those would break.

use std::{collections::HashSet, sync::LazyLock};

use unicode_normalization::UnicodeNormalization;

/// All of `duckdb_keywords()` but the category `column_name`.
static KEYWORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| include_str!("keywords.txt").split_whitespace().collect());

/// Lower-case ASCII letters, digits and underscores, which need no quotes in SQL.
pub fn normalized_name(name: &str) -> String {
    let kept: String =
        name.nfkd().filter(|&c| c.is_ascii_alphanumeric() || c.is_ascii_whitespace() || c == '_').collect();
    let name = kept.split_ascii_whitespace().collect::<Vec<_>>().join("_").to_ascii_lowercase();
    let needs_prefix =
        name.chars().next().is_none_or(|first| first.is_ascii_digit()) || KEYWORDS.contains(name.as_str());
    if needs_prefix { format!("_{name}") } else { name }
}
