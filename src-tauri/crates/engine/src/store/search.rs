//! Finding text in an entry as it is stored, whatever its case.

use serde_json::Value;

/// The fields that hold no text of the user's or the agent's.
const UNSEARCHED: [&str; 4] = ["kind", "tool", "status", "tree"];

pub struct Search {
    as_stored: String,
    as_typed: String,
}

impl Search {
    pub fn new(query: &str) -> Self {
        let quoted = Value::from(query).to_string();
        Self { as_stored: fold(&quoted[1..quoted.len() - 1]), as_typed: fold(query) }
    }

    /// The first look is quick. The second keeps the JSON's own keys from matching.
    pub fn finds(&self, body: &str) -> bool {
        fold(body).contains(&self.as_stored) && serde_json::from_str(body).is_ok_and(|body| self.is_in(&body))
    }

    fn is_in(&self, value: &Value) -> bool {
        match value {
            Value::String(text) => fold(text).contains(&self.as_typed),
            Value::Array(items) => items.iter().any(|item| self.is_in(item)),
            Value::Object(fields) => {
                fields.iter().any(|(key, value)| !UNSEARCHED.contains(&key.as_str()) && self.is_in(value))
            }
            _ => false,
        }
    }
}

/// Upper case, because the lower case of a Greek sigma depends on where the word ends.
fn fold(text: &str) -> String {
    text.to_uppercase()
}
