//! Counts spend from three accounts of it, each of which is incomplete or late but never too high.
//! The highest is the best, and only its growth is reported, so nothing counts twice.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::json::Json;
use crate::{Event, Usage};

/// More than text or code takes, so that an estimate is too low rather than too high.
const BYTES_PER_TOKEN: u64 = 5;

pub(super) fn request() -> Value {
    json!({"subtype": "get_usage", "skip_behaviors": true})
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Total {
    tokens: u64,
    cache_reads: u64,
    cost: f64,
}

impl Total {
    fn of_message(usage: &Value) -> Self {
        let fields = ["input_tokens", "cache_creation_input_tokens", "output_tokens"];
        let tokens = fields.iter().map(|field| usage[field].count()).sum();
        Self { tokens, cache_reads: usage["cache_read_input_tokens"].count(), cost: 0.0 }
    }

    fn of_models(models: &Value) -> Self {
        let of_model = |usage: &Value| Self {
            tokens: ["inputTokens", "cacheCreationInputTokens", "outputTokens"]
                .iter()
                .map(|field| usage[field].count())
                .sum(),
            cache_reads: usage["cacheReadInputTokens"].count(),
            cost: usage["costUSD"].as_f64().unwrap_or_default(),
        };
        models
            .as_object()
            .into_iter()
            .flat_map(|models| models.values())
            .map(of_model)
            .fold(Self::default(), Self::plus)
    }

    fn plus(self, other: Self) -> Self {
        let (tokens, cache_reads) = (self.tokens + other.tokens, self.cache_reads + other.cache_reads);
        Self { tokens, cache_reads, cost: self.cost + other.cost }
    }

    /// How far it exceeds `other`.
    fn beyond(self, other: Self) -> Self {
        Self {
            tokens: self.tokens.saturating_sub(other.tokens),
            cache_reads: self.cache_reads.saturating_sub(other.cache_reads),
            cost: (self.cost - other.cost).max(0.0),
        }
    }

    /// Rises to `other`, and returns by how much.
    fn raise(&mut self, other: Self) -> Self {
        let growth = other.beyond(*self);
        *self = self.plus(growth);
        growth
    }
}

#[derive(Default)]
pub(super) struct Spend {
    /// From each reply as it streams. It has no cost, lacks summaries, and at best estimates subagents' output.
    streamed: Total,
    /// The reply in progress, for the main agent and for each subagent.
    replies: HashMap<Option<String>, Reply>,
    /// From each turn's result: complete, but only at the turn's end.
    settled: Total,
    /// What `get_usage` said before this process did any work. None where it is not asked.
    earlier: Option<Total>,
    reported: Total,
}

#[derive(Default)]
struct Reply {
    id: String,
    counted: Total,
    bytes: u64,
}

impl Spend {
    pub fn new(earlier: Option<Value>) -> Self {
        let earlier = earlier.map(|usage| Total::of_models(&usage["session"]["model_usage"]));
        Self { earlier, ..Self::default() }
    }

    pub fn is_polled(&self) -> bool {
        self.earlier.is_some()
    }

    /// The main agent's reply is counted as it streams.
    pub fn streamed(&mut self, id: &str, usage: &Value) -> Option<Event> {
        self.count(None, id, usage, 0)
    }

    /// Takes some blocks of a reply. A subagent's come without their output's count, so where that is not
    /// polled it is estimated from their length.
    pub fn blocks(&mut self, parent: Option<&str>, reply: &Value) -> Option<Event> {
        let length = |block: &Value| {
            let arguments = block.get("input").map_or(0, |input| input.to_string().len());
            (block["text"].text().len() + block["thinking"].text().len() + arguments) as u64
        };
        let is_estimated = parent.is_some() && !self.is_polled();
        let bytes = if is_estimated { reply["content"].items().iter().map(length).sum() } else { 0 };
        self.count(parent, reply["id"].text(), &reply["usage"], bytes)
    }

    fn count(&mut self, parent: Option<&str>, id: &str, usage: &Value, bytes: u64) -> Option<Event> {
        let reply = self.replies.entry(parent.map(Into::into)).or_default();
        if reply.id != id {
            *reply = Reply { id: id.into(), ..Reply::default() };
        }
        reply.bytes += bytes;
        let mut total = Total::of_message(usage);
        total.tokens += (reply.bytes / BYTES_PER_TOKEN).saturating_sub(usage["output_tokens"].count());
        self.streamed = self.streamed.plus(reply.counted.raise(total));
        self.report(self.streamed)
    }

    pub fn polled(&mut self, usage: &Value) -> Option<Event> {
        self.report(Total::of_models(&usage["session"]["model_usage"]).beyond(self.earlier?))
    }

    /// `quiet` says that no subagent is at work, so no reply in `result` is still to be streamed.
    pub fn result(&mut self, result: &Value, quiet: bool) -> Option<Event> {
        self.settled = self.settled.plus(Total::of_models(&result["model_usage_since_last_result"]));
        if quiet {
            self.streamed.raise(self.settled);
            self.replies.clear();
        }
        self.report(self.settled)
    }

    fn report(&mut self, total: Total) -> Option<Event> {
        let Total { tokens, cache_reads, cost } = self.reported.raise(total);
        // Sums of the same prices in another order differ in their last digits.
        let cost = (cost > 1e-9).then_some(cost);
        (tokens + cache_reads > 0 || cost.is_some()).then_some(Event::Usage(Usage {
            tokens,
            cache_reads,
            cost,
        }))
    }
}
