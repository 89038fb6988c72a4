//! The turns of one open conversation.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use goal_loop_protocol::{Level, ToolKind};
use serde_json::json;
use tokio::time::Instant;

use super::approvals::{self, Pending};
use super::desk;
use super::transcript::Transcript;
use crate::rpc::Rpc;
use crate::turns::Turns;
use crate::{Event, Fault, Launch, TurnEnd};

/// An agent ignores a cancel that arrives before it has begun the turn, so a cancel is repeated.
const CANCEL_EVERY: Duration = Duration::from_millis(700);
/// After this many, an agent that is stuck on a fault is ended.
const CANCELS_OBEYED_WITHIN: u32 = 10;

pub(super) struct Session<'a> {
    pub launch: &'a Launch,
    pub rpc: Rpc,
    pub id: String,
    pub transcript: Transcript,
    pub requests: HashMap<String, Pending>,
    /// The folder that the agent started in, which for a reviewer may not be the session's.
    workplace: PathBuf,
    turns: Turns,
    exchange: Option<Exchange>,
    has_begun: bool,
    background: bool,
}

/// Where the running turn stands on the wire.
#[derive(Default)]
struct Exchange {
    /// The id of the `session/prompt` whose response is due.
    request: Option<u64>,
    is_accepted: bool,
    cancelled: Option<Cancelled>,
}

struct Cancelled {
    /// Why we gave up, unless it was an interrupt.
    fault: Option<Fault>,
    again_at: Instant,
    times: u32,
}

impl<'a> Session<'a> {
    pub fn new(launch: &'a Launch, rpc: Rpc, id: String, workplace: PathBuf) -> Self {
        Self {
            launch,
            rpc,
            id,
            transcript: Transcript::new(launch.dir.clone()),
            requests: HashMap::new(),
            workplace,
            turns: Turns::default(),
            exchange: None,
            has_begun: false,
            background: false,
        }
    }

    pub fn emit(&mut self, event: Event) {
        self.transcript.emit(event);
    }

    pub fn notice(&mut self, level: Level, text: impl Into<String>) {
        self.emit(Event::Notice { level, text: text.into() });
    }

    /// Whether this process has had a turn. What it says before one is old history.
    pub fn has_begun(&self) -> bool {
        self.has_begun
    }

    pub fn in_turn(&self) -> bool {
        self.exchange.is_some()
    }

    pub fn in_unasked_turn(&self) -> bool {
        self.in_turn() && self.turns.asked().is_none()
    }

    pub fn is_cancelling(&self) -> bool {
        self.cancel_again_at().is_some()
    }

    pub fn awaits(&self, response: u64) -> bool {
        self.exchange.as_ref().is_some_and(|exchange| exchange.request == Some(response))
    }

    pub fn prompt(&mut self, turn: u64, mut text: String) {
        if self.workplace != self.launch.dir {
            text += &desk::directions(self.launch);
        }
        self.turns.hold(turn, text);
        self.send_next_prompt();
    }

    fn send_next_prompt(&mut self) {
        if let Some((_, text)) = self.turns.next_prompt() {
            self.begin();
            self.send(&text);
        }
    }

    /// Sends a prompt whose response will end the running turn.
    pub fn send(&mut self, text: &str) {
        let params = json!({"sessionId": self.id, "prompt": [{"type": "text", "text": defuse(text)}]});
        if let Some(exchange) = &mut self.exchange {
            exchange.request = Some(self.rpc.request("session/prompt", params));
        }
    }

    /// The protocol has no receipt for a prompt, so the first sign of work on it serves as one.
    pub fn at_work(&mut self) {
        if let (Some(turn), Some(exchange)) = (self.turns.asked(), &mut self.exchange)
            && !std::mem::replace(&mut exchange.is_accepted, true)
        {
            self.emit(Event::Accepted { turn });
        }
    }

    pub fn begin_unasked_turn(&mut self) {
        if let Some(event) = self.turns.working() {
            self.begin();
            self.emit(event);
        }
    }

    fn begin(&mut self) {
        // A conversation that has had no turn cannot be resumed.
        if !std::mem::replace(&mut self.has_begun, true) {
            self.emit(Event::Conversation(self.id.clone()));
        }
        self.exchange = Some(Exchange::default());
        self.transcript.begin_turn();
    }

    pub fn end_turn(&mut self, reported: TurnEnd) {
        // Some agents report a cancelled turn as a finished one.
        let end = if self.is_cancelling() { TurnEnd::Interrupted } else { reported };
        self.exchange = None;
        if !self.background {
            approvals::drop_all(self);
            self.transcript.abandon_calls();
        }
        for event in self.turns.end(end) {
            self.emit(event);
        }
        self.send_next_prompt();
    }

    pub fn interrupt(&mut self) {
        self.turns.interrupt();
        self.cancel(None);
    }

    /// Ends the turn as failed, where the agent would go on by itself.
    pub fn cut_short(&mut self, fault: Fault) {
        if self.turns.give_up(fault.clone()) {
            self.cancel(Some(fault));
        }
    }

    fn cancel(&mut self, fault: Option<Fault>) {
        if let Some(exchange) = &mut self.exchange {
            exchange.cancelled = Some(Cancelled { fault, again_at: Instant::now() + CANCEL_EVERY, times: 1 });
            self.send_cancel();
        }
        approvals::drop_all(self);
    }

    pub fn send_cancel(&self) {
        self.rpc.notify("session/cancel", json!({"sessionId": self.id}));
    }

    pub fn cancel_again_at(&self) -> Option<Instant> {
        Some(self.exchange.as_ref()?.cancelled.as_ref()?.again_at)
    }

    pub fn cancel_again(&mut self) -> Result<(), Fault> {
        let Some(Exchange { cancelled: Some(cancelled), .. }) = &mut self.exchange else { return Ok(()) };
        if let Some(fault) = cancelled.fault.take_if(|_| cancelled.times >= CANCELS_OBEYED_WITHIN) {
            return Err(fault);
        }
        cancelled.times += 1;
        cancelled.again_at = Instant::now() + CANCEL_EVERY;
        self.send_cancel();
        Ok(())
    }

    pub fn set_background(&mut self, at_work: bool) {
        if std::mem::replace(&mut self.background, at_work) != at_work {
            self.emit(Event::Background(at_work));
        }
    }

    /// Whether a subagent is at work while the main agent has no call of our tools open.
    pub fn only_subagents_could_call(&self) -> bool {
        (self.background || self.transcript.main_agent_runs(ToolKind::Subagent))
            && !self.transcript.main_agent_runs(ToolKind::Goal)
    }
}

/// Agents run a prompt that begins with `/` or `$` as a command, whatever white space precedes it.
/// A zero-width space is not white space to them.
fn defuse(text: &str) -> String {
    let start = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    if start.starts_with(['/', '$']) { format!("\u{200b}{text}") } else { text.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_text_that_could_run_as_a_command_is_changed() {
        for text in ["/compact", " \n/init", "\u{feff}/clear", "$memory show"] {
            assert_eq!(defuse(text), format!("\u{200b}{text}"));
        }
        assert_eq!(defuse("Read /etc/hosts"), "Read /etc/hosts");
    }
}
