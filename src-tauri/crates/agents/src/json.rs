//! JSON as agents write it.

use std::path::Path;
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

/// Null if the file is missing or is not JSON.
pub(crate) fn file(path: &Path) -> Value {
    let text = std::fs::read_to_string(path).unwrap_or_default();
    serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default()
}

/// Reads JSON whose shape is the agent's to change: what is missing is empty.
pub(crate) trait Json {
    fn text(&self) -> &str;
    fn items(&self) -> &[Value];
    fn count(&self) -> u64;
}

impl Json for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn count(&self) -> u64 {
        self.as_u64().unwrap_or_default()
    }
}
