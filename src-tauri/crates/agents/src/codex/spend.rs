//! Counts each model request once. Codex repeats a thread's last count after an error and on a resume.

use std::collections::HashMap;

use serde_json::Value;

use crate::Usage;
use crate::json::Json;

/// Each thread's running total, which tells a new count from a repeated one and is otherwise unreliable.
#[derive(Default)]
pub(super) struct Spend(HashMap<String, Value>);

impl Spend {
    /// A first count from outside a running turn is the thread's history.
    pub fn count(&mut self, thread: &str, usage: &Value, in_turn: bool) -> Option<Usage> {
        let is_new =
            self.0.insert(thread.into(), usage["total"].clone()).map_or(in_turn, |old| old != usage["total"]);
        let last = &usage["last"];
        let cache_reads = last["cachedInputTokens"].count();
        let tokens = last["inputTokens"].count().saturating_sub(cache_reads) + last["outputTokens"].count();
        (is_new && tokens + cache_reads > 0).then_some(Usage { tokens, cache_reads, cost: None })
    }
}
