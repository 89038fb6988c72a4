//! Turns the items of Codex's threads into text and tool calls.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use goal_loop_protocol::ToolKind;
use serde_json::Value;

use super::items;
use super::scripts::Scripts;
use crate::calls::{Call, Calls};
use crate::json::Json;
use crate::show;
use crate::{Event, TurnEnd};

#[derive(Default)]
pub(super) struct Transcript {
    dir: PathBuf,
    pub calls: Calls,
    /// The call that began each subagent's thread.
    parents: HashMap<String, String>,
    /// Items whose text has come in pieces, and will come again whole.
    streamed: HashSet<String>,
    scripts: Scripts,
    /// Edits in progress: a request for approval names only the item.
    pub edits: HashMap<String, Value>,
}

impl Transcript {
    pub fn new(dir: PathBuf) -> Self {
        Self { dir, ..Self::default() }
    }

    pub fn delta(&mut self, thread: &str, key: &str, thinking: bool, text: &str) -> Event {
        self.streamed.insert(key.into());
        self.text(thread, key, thinking, text)
    }

    fn text(&self, thread: &str, key: &str, thinking: bool, text: &str) -> Event {
        Event::Text {
            key: key.into(),
            parent: self.parents.get(thread).cloned(),
            thinking,
            text: text.into(),
        }
    }

    /// Kept for a command that outlasts its turn. What an earlier turn's server prints is no sign of life.
    pub fn output(&mut self, key: &str, text: &str) -> Option<Event> {
        let call = self.calls.open(key)?;
        call.output = show::bounded(&(std::mem::take(&mut call.output) + text));
        Some(Event::Alive)
    }

    pub fn started(&mut self, thread: &str, item: &Value) -> Option<Event> {
        let key = item["id"].text();
        let (shown, signature) = if item["type"] == "subAgentActivity" && item["kind"] == "started" {
            self.parents.insert(item["agentThreadId"].text().into(), key.into());
            let name = item["agentPath"].text().trim_start_matches("/root/");
            (show::running(ToolKind::Subagent, name, ""), format!("subagent {name}"))
        } else {
            items::describe(item, &self.dir)?
        };
        self.scripts.made_item(thread);
        if item["type"] == "fileChange" {
            self.edits.insert(key.into(), item.clone());
        }
        Some(self.calls.begin(key, Call { parent: self.parents.get(thread).cloned(), shown, signature }))
    }

    pub fn raw(&mut self, thread: &str, item: &Value) -> Option<Event> {
        let shown = self.scripts.failure(thread, item)?;
        let call = Call { parent: self.parents.get(thread).cloned(), signature: shown.input.clone(), shown };
        Some(call.event(item["call_id"].text()))
    }

    pub fn completed(&mut self, thread: &str, item: &Value) -> Option<Event> {
        let key = item["id"].text();
        self.edits.remove(key);
        if self.streamed.remove(key) {
            return None;
        }
        let (thinking, text) = match item["type"].text() {
            "agentMessage" | "plan" => (false, item["text"].text().to_owned()),
            "reasoning" => {
                (true, item["summary"].items().iter().map(Json::text).collect::<Vec<_>>().join("\n\n"))
            }
            "subAgentActivity" => return None,
            _ => return self.finish(key, item),
        };
        (!text.is_empty()).then(|| self.text(thread, key, thinking, &text))
    }

    fn finish(&mut self, key: &str, item: &Value) -> Option<Event> {
        let (call, (succeeded, output)) = (self.calls.open(key)?, items::outcome(item));
        // A subagent's call lasts until its turn ends.
        if let (ToolKind::Subagent, [thread]) = (call.tool, item["receiverThreadIds"].items()) {
            self.parents.insert(thread.text().into(), key.into());
            return None;
        }
        // A web search tells its query only at its end.
        if let Some((whole, _)) = items::describe(item, &self.dir) {
            *call = whole;
        }
        self.calls.finish(key, succeeded, &output)
    }

    pub fn subagent_ended(&mut self, thread: &str, turn: &Value, end: &TurnEnd) -> Vec<Event> {
        let Some(key) = self.parents.get(thread) else { return Vec::new() };
        let report = match end {
            TurnEnd::Completed => turn["items"].items().last().map_or("", |item| item["text"].text()),
            TurnEnd::Interrupted => "Interrupted.",
            TurnEnd::Failed(fault) => &fault.message,
        };
        let completed = *end == TurnEnd::Completed;
        let mut events = self.calls.finish_turn(Some(key), completed);
        events.extend(self.calls.finish(key, completed, report));
        events
    }
}
