//! Adds up spend that is reported twice: at once but incompletely by the protocol, and in full but
//! late by the agent's telemetry.

use std::collections::VecDeque;

use serde_json::Value;

use crate::Usage;
use crate::json::Json;

/// How many requests may wait for their second report.
const UNMATCHED_KEPT: usize = 256;

/// The tokens of one model request.
#[derive(Clone, Copy, Default)]
pub(super) struct Tokens {
    /// With what was read from the cache.
    pub input: u64,
    pub cached: u64,
    pub output: u64,
    /// Thinking that `output` leaves out.
    pub thinking: u64,
}

impl Tokens {
    /// Reads the fields with these names. Providers differ on whether output includes thinking, and the total tells.
    pub fn read(usage: &Value, input: &str, cached: &str, output: &str, total: &str) -> Self {
        let [input, cached, output, total] = [input, cached, output, total].map(|name| usage[name].count());
        Self { input, cached, output, thinking: total.saturating_sub(input + output) }
    }

    /// Both reports of a request agree on this, and carry no common id.
    fn size(self) -> u64 {
        self.input + self.output
    }

    fn fresh(self) -> u64 {
        self.input.saturating_sub(self.cached) + self.output + self.thinking
    }
}

#[derive(Default)]
pub(super) struct Ledger {
    /// Fresh tokens and cache reads, as now known and as passed on.
    known: (u64, u64),
    reported: (u64, u64),
    unconfirmed: VecDeque<Tokens>,
    confirmed_early: VecDeque<Tokens>,
}

impl Ledger {
    /// A request as the protocol tells it.
    pub fn announce(&mut self, tokens: Tokens) -> Option<Usage> {
        if take_match(&mut self.confirmed_early, tokens).is_some() {
            return None;
        }
        remember(&mut self.unconfirmed, tokens);
        self.add(tokens)
    }

    /// A request as the telemetry tells it, which the protocol may tell too.
    pub fn confirm(&mut self, tokens: Tokens) -> Option<Usage> {
        let announced = take_match(&mut self.unconfirmed, tokens);
        if announced.is_none() {
            remember(&mut self.confirmed_early, tokens);
        }
        self.replace(announced.unwrap_or_default(), tokens)
    }

    /// A request that is told only once.
    pub fn add(&mut self, tokens: Tokens) -> Option<Usage> {
        self.replace(Tokens::default(), tokens)
    }

    /// Spend cannot be taken back, so an estimate that was too high is made up for by the next requests.
    fn replace(&mut self, old: Tokens, new: Tokens) -> Option<Usage> {
        self.known = (self.known.0 + new.fresh() - old.fresh(), self.known.1 + new.cached - old.cached);
        let tokens = self.known.0.saturating_sub(self.reported.0);
        let cache_reads = self.known.1.saturating_sub(self.reported.1);
        self.reported = (self.reported.0 + tokens, self.reported.1 + cache_reads);
        (tokens + cache_reads > 0).then_some(Usage { tokens, cache_reads, cost: None })
    }
}

fn take_match(list: &mut VecDeque<Tokens>, tokens: Tokens) -> Option<Tokens> {
    list.remove(list.iter().position(|other| other.size() == tokens.size())?)
}

fn remember(list: &mut VecDeque<Tokens>, tokens: Tokens) {
    if list.len() == UNMATCHED_KEPT {
        list.pop_front();
    }
    list.push_back(tokens);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(input: u64, cached: u64) -> Tokens {
        Tokens { input, cached, output: 10, thinking: 0 }
    }

    fn counts(usage: Option<Usage>) -> Option<(u64, u64)> {
        usage.map(|usage| (usage.tokens, usage.cache_reads))
    }

    #[test]
    fn a_request_counts_once_whichever_report_comes_first() {
        let mut ledger = Ledger::default();
        assert_eq!(counts(ledger.announce(request(100, 30))), Some((80, 30)));
        assert_eq!(counts(ledger.confirm(request(100, 30))), None);
        assert_eq!(counts(ledger.confirm(request(100, 30))), Some((80, 30)));
        assert_eq!(counts(ledger.announce(request(100, 30))), None);
    }

    #[test]
    fn an_estimate_that_was_too_high_is_made_up_for() {
        let mut ledger = Ledger::default();
        assert_eq!(counts(ledger.announce(request(100, 0))), Some((110, 0)));
        assert_eq!(counts(ledger.confirm(request(100, 60))), Some((0, 60)));
        assert_eq!(counts(ledger.add(request(90, 0))), Some((40, 0)));
    }
}
