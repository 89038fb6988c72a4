//! JSON as agents write it.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

/// JavaScript cuts text by UTF-16 units, so a shortened output can hold half an emoji. JSON allows
/// that but Rust's strings do not, so the half becomes U+FFFD and the message is kept.
pub(crate) fn parse(text: &str) -> Option<Value> {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})").unwrap()
    });
    let whole = |escape: &Captures| if escape.get(1).is_some() { r"\ufffd" } else { &escape[0] }.to_owned();
    serde_json::from_str(text).or_else(|_| serde_json::from_str(&ESCAPES.replace_all(text, whole))).ok()
}
