//! The tool calls that have begun, so that each is reported as finished exactly once.

use std::collections::BTreeMap;

use goal_loop_protocol::{ToolCall, ToolKind, ToolStatus};

use crate::{Event, show};

pub(crate) struct Call {
    pub parent: Option<String>,
    pub shown: ToolCall,
    pub signature: String,
}

#[derive(Default)]
pub(crate) struct Calls(BTreeMap<String, Call>);

impl Call {
    pub fn event(&self, key: &str) -> Event {
        let (parent, call, signature) = (self.parent.clone(), self.shown.clone(), self.signature.clone());
        Event::Tool { key: key.into(), parent, call, signature }
    }
}

impl Calls {
    pub fn begin(&mut self, key: &str, call: Call) -> Event {
        let event = call.event(key);
        self.0.insert(key.into(), call);
        event
    }

    pub fn open(&mut self, key: &str) -> Option<&mut ToolCall> {
        self.0.get_mut(key).map(|call| &mut call.shown)
    }

    pub fn finish(&mut self, key: &str, succeeded: bool, output: &str) -> Option<Event> {
        let mut call = self.0.remove(key)?;
        call.shown.status = if succeeded { ToolStatus::Done } else { ToolStatus::Failed };
        call.shown.output = show::bounded(output);
        Some(call.event(key))
    }

    /// Finishes what an agent or subagent left open when its turn ended. Its subagents outlast the turn.
    pub fn finish_turn(&mut self, parent: Option<&str>, completed: bool) -> Vec<Event> {
        let left = self
            .0
            .iter()
            .filter(|(_, call)| call.parent.as_deref() == parent && call.shown.tool != ToolKind::Subagent);
        let note = if completed { "Still running when the turn ended." } else { "The turn ended first." };
        let left: Vec<_> =
            left.map(|(key, call)| (key.clone(), format!("{}\n{note}", call.shown.output))).collect();
        left.iter().filter_map(|(key, output)| self.finish(key, completed, output.trim_start())).collect()
    }
}
