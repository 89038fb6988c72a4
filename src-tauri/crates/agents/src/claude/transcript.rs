//! Turns Claude Code's messages into text, tool calls and plans.

use std::collections::HashMap;
use std::path::PathBuf;

use goal_loop_protocol::ToolKind;
use serde_json::Value;

use super::plan::Plan;
use super::subagents::Callers;
use super::tools;
use crate::Event;
use crate::calls::{Call, Calls};
use crate::json::Json;
use crate::show;

#[derive(Default)]
pub(super) struct Transcript {
    dir: PathBuf,
    pub calls: Calls,
    pub callers: Callers,
    /// The main agent's reply whose text has come in pieces, and will come again whole.
    pub streaming: String,
    plan: Plan,
    /// Calls that show as a change of plan once they succeed.
    planning: HashMap<String, Value>,
}

impl Transcript {
    pub fn new(dir: PathBuf) -> Self {
        Self { dir, ..Self::default() }
    }

    pub fn delta(&self, event: &Value) -> Event {
        text(format!("{}/{}", self.streaming, event["index"]), None, &event["delta"]).unwrap_or(Event::Alive)
    }

    pub fn assistant(&mut self, message: &Value, out: &mut Vec<Event>) {
        let parent = message["parent_tool_use_id"].as_str();
        for (index, block) in message["message"]["content"].items().iter().enumerate() {
            if block["type"] == "tool_use" {
                out.extend(self.begin(block, parent));
            } else if message["message"]["id"] != self.streaming {
                out.extend(text(format!("{}/{index}", message["uuid"].text()), parent, block));
            }
        }
    }

    fn begin(&mut self, block: &Value, parent: Option<&str>) -> Option<Event> {
        let (key, name, input) = (block["id"].text(), block["name"].text(), &block["input"]);
        self.callers.began(key, parent.is_some());
        if Plan::is_kept_by(name) && parent.is_none() {
            self.planning.insert(key.into(), block.clone());
            return None;
        }
        let (shown, signature) = (tools::describe(name, input, &self.dir), tools::signature(name, input));
        Some(self.calls.begin(key, Call { parent: parent.map(Into::into), shown, signature }))
    }

    pub fn results(&mut self, message: &Value, out: &mut Vec<Event>) {
        let blocks =
            message["message"]["content"].items().iter().filter(|block| block["type"] == "tool_result");
        out.extend(blocks.filter_map(|block| self.finish(block, &message["tool_use_result"])));
    }

    fn finish(&mut self, block: &Value, result: &Value) -> Option<Event> {
        let (key, succeeded) = (block["tool_use_id"].text(), block["is_error"] != true);
        self.callers.finished(key);
        if let Some(call) = self.planning.remove(key).filter(|_| succeeded) {
            return self.plan.apply(call["name"].text(), &call["input"], result);
        }
        let call = self.calls.open(key)?;
        if call.tool == ToolKind::Subagent && succeeded {
            return None;
        }
        call.diff = tools::applied_diff(&call.title, result).or(call.diff.take());
        // Its own words hold a random id, which would make every such call look like progress.
        if result["backgroundTaskId"].is_string() {
            return self.calls.finish(key, succeeded, "Running in the background.");
        }
        self.calls.finish(key, succeeded, &show::content(&block["content"]))
    }

    /// A subagent's call lasts until its task ends: in the background, its result only says that it began.
    pub fn task_ended(&mut self, task: &Value, out: &mut Vec<Event>) {
        let (key, completed) = (task["tool_use_id"].text(), task["status"] == "completed");
        if self.calls.open(key).is_some_and(|call| call.tool == ToolKind::Subagent) {
            // A finished subagent's last results may still be on their way.
            if !completed {
                out.extend(self.calls.finish_turn(Some(key), false));
            }
            out.extend(self.calls.finish(key, completed, task["summary"].text()));
        }
    }
}

fn text(key: String, parent: Option<&str>, block: &Value) -> Option<Event> {
    let thinking = block["thinking"].as_str();
    let text = thinking.or(block["text"].as_str()).filter(|text| !text.is_empty())?;
    Some(Event::Text { key, parent: parent.map(Into::into), thinking: thinking.is_some(), text: text.into() })
}
