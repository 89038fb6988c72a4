//! Follows work beside the main agent: whose tool calls are whose, and what runs in the background.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::oneshot;

use crate::Event;
use crate::json::Json;

/// How far a call to our tools may run ahead of the message that tells of it.
const CALL_LEAD: Duration = Duration::from_secs(3);

/// Who made each running call.
#[derive(Default)]
pub(super) struct Callers {
    by_subagent: HashMap<String, bool>,
    waiting: HashMap<String, oneshot::Sender<bool>>,
}

impl Callers {
    pub fn began(&mut self, call: &str, by_subagent: bool) {
        self.by_subagent.insert(call.into(), by_subagent);
        if let Some(waiting) = self.waiting.remove(call) {
            let _ = waiting.send(by_subagent);
        }
    }

    pub fn finished(&mut self, call: &str) {
        self.by_subagent.remove(call);
    }

    /// The main agent's calls are always told of, so one that never is came from elsewhere.
    pub fn ask(&mut self, meta: &Value, reply: oneshot::Sender<bool>) {
        let call = meta["claudecode/toolUseId"].text();
        if let Some(known) = self.by_subagent.get(call).copied().or(call.is_empty().then_some(false)) {
            let _ = reply.send(known);
            return;
        }
        let (sender, told) = oneshot::channel();
        self.waiting.retain(|_, waiting| !waiting.is_closed());
        self.waiting.insert(call.into(), sender);
        tokio::spawn(async move {
            let _ = reply.send(!matches!(tokio::time::timeout(CALL_LEAD, told).await, Ok(Ok(false))));
        });
    }
}

#[derive(Default)]
pub(super) struct Background {
    /// Every task that is alive, shells included.
    tasks: Vec<String>,
    /// Those of them that were there before this turn.
    older: Vec<String>,
    agents: bool,
    /// A subagent that has ended is yet to be heard, until the session goes idle.
    busy: bool,
    announced: bool,
}

impl Background {
    pub fn tasks_changed(&mut self, tasks: &[Value]) -> Option<Event> {
        let tasks = tasks.iter().filter(|task| task["ambient"] != true);
        self.agents = tasks.clone().any(|task| {
            matches!(task["task_type"].text(), "local_agent" | "local_workflow" | "remote_agent")
        });
        self.tasks = tasks.map(|task| task["task_id"].text().into()).collect();
        self.announce()
    }

    pub fn state_changed(&mut self, state: &str) -> Option<Event> {
        self.busy = state != "idle";
        self.announce()
    }

    pub fn has_agents(&self) -> bool {
        self.agents
    }

    pub fn turn_ended(&mut self) {
        self.older = self.tasks.clone();
    }

    pub fn begun_this_turn(&self) -> impl Iterator<Item = &String> {
        self.tasks.iter().filter(|task| !self.older.contains(task))
    }

    fn announce(&mut self) -> Option<Event> {
        let working = self.agents || (self.announced && self.busy);
        (std::mem::replace(&mut self.announced, working) != working).then_some(Event::Background(working))
    }
}
