//! Turns streamed text and the changing state of tool calls into events.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use goal_loop_protocol::{ToolCall, ToolKind, ToolStatus, tool};
use regex::Regex;
use serde_json::Value;

use crate::{Event, show};

/// All that is known of a tool call.
#[derive(Clone, PartialEq)]
pub(super) struct Call {
    /// Empty if the agent does not tell it.
    pub name: String,
    pub kind: ToolKind,
    pub title: String,
    pub input: Value,
    pub paths: Vec<PathBuf>,
    pub output: String,
    pub diff: Option<String>,
    pub status: ToolStatus,
    pub parent: Option<String>,
}

impl Default for Call {
    fn default() -> Self {
        Self {
            name: String::new(),
            kind: ToolKind::Other,
            title: String::new(),
            input: Value::Null,
            paths: Vec::new(),
            output: String::new(),
            diff: None,
            status: ToolStatus::Running,
            parent: None,
        }
    }
}

impl Call {
    pub fn command(&self) -> Option<&str> {
        self.input["command"].as_str().filter(|_| self.kind == ToolKind::Command)
    }

    pub fn add_path(&mut self, path: PathBuf) {
        if !self.paths.contains(&path) {
            self.paths.push(path);
        }
    }

    /// Which of our tools it is. Each agent decorates the name in its own way.
    pub fn our_tool(&self) -> Option<&'static str> {
        static NAME: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^(?:Tool: )?(?:mcp[_.:]+)?(?:goal[_./: -]+)?(goal_loop_[a-z]+)(?:$|[ (:])").unwrap()
        });
        // Ours are marked read-only, so some agents show them as reads. A real read has a path.
        if !matches!(self.kind, ToolKind::Other | ToolKind::Goal | ToolKind::Read) || !self.paths.is_empty() {
            return None;
        }
        let found = NAME.captures(if self.name.is_empty() { &self.title } else { &self.name })?;
        tool::ALL.into_iter().find(|name| *name == &found[1])
    }

    pub fn headline(&self, dir: &Path) -> String {
        let path = |path: &PathBuf| show::path(&path.to_string_lossy(), dir);
        match (self.our_tool().or(self.command()), self.kind) {
            (Some(text), _) => text.into(),
            (None, ToolKind::Read | ToolKind::Edit) if !self.paths.is_empty() => {
                self.paths.iter().map(path).collect::<Vec<_>>().join(", ")
            }
            _ if self.title.is_empty() => self.name.clone(),
            _ => self.title.clone(),
        }
    }

    /// In full, and empty if the agent does not tell them.
    pub fn arguments(&self) -> String {
        match &self.input {
            Value::Null => String::new(),
            Value::Object(fields) if fields.is_empty() => String::new(),
            input => format!("{input:#}"),
        }
    }

    fn signature(&self) -> String {
        let mut input = self.input.clone();
        match input.as_object_mut() {
            Some(fields) if !fields.is_empty() => drop(fields.remove("description")),
            _ => return format!("{} {} {:?} {:?}", self.name, self.title, self.paths, self.diff),
        }
        input.sort_all_objects();
        let untitled = !self.name.is_empty() || self.command().is_some();
        format!("{} {input}", if untitled { &self.name } else { &self.title })
    }

    fn shown(&self, dir: &Path) -> ToolCall {
        let input = self.command().map_or_else(|| self.arguments(), String::from);
        ToolCall {
            status: self.status,
            output: show::bounded(&show::plain(&self.output)),
            diff: self.diff.as_deref().map(show::patch),
            ..show::running(self.kind, &self.headline(dir), &input)
        }
    }
}

/// The text that one agent or subagent is in the middle of.
struct Passage {
    key: String,
    thinking: bool,
    message: Option<String>,
}

pub(super) struct Transcript {
    dir: PathBuf,
    events: Vec<Event>,
    passages: HashMap<Option<String>, Passage>,
    running: HashMap<String, Call>,
    /// In this turn.
    finished: HashSet<String>,
}

impl Transcript {
    pub fn new(dir: PathBuf) -> Self {
        let (passages, running, finished) = Default::default();
        Self { dir, events: Vec::new(), passages, running, finished }
    }

    pub fn emit(&mut self, event: Event) {
        self.events.push(event);
    }

    pub fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }

    pub fn begin_turn(&mut self) {
        self.passages.clear();
        self.finished.clear();
    }

    /// Continues the last text, unless a call, a change of voice or a new message lies between.
    pub fn text(&mut self, parent: Option<String>, thinking: bool, message: Option<String>, text: String) {
        if text.is_empty() {
            return;
        }
        let last = self.passages.remove(&parent);
        let key = match last.filter(|last| last.thinking == thinking && last.message == message) {
            Some(last) => last.key,
            None => uuid::Uuid::new_v4().to_string(),
        };
        self.passages.insert(parent.clone(), Passage { key: key.clone(), thinking, message });
        self.emit(Event::Text { key, parent, thinking, text });
    }

    pub fn running(&self, id: &str) -> Option<&Call> {
        self.running.get(id)
    }

    pub fn main_agent_runs(&self, kind: ToolKind) -> bool {
        self.running.values().any(|call| call.kind == kind && call.parent.is_none())
    }

    /// A new call has this id. Some agents use one id again and again.
    pub fn announce(&mut self, id: &str) {
        self.finished.remove(id);
    }

    /// Records a call as it now stands. News of one that has finished is dropped.
    pub fn call(&mut self, id: &str, mut call: Call) {
        if call.our_tool().is_some() {
            call.kind = ToolKind::Goal;
        }
        if self.finished.contains(id) || self.running.get(id) == Some(&call) {
            return self.emit(Event::Alive);
        }
        if self.running.remove(id).is_none() {
            self.passages.remove(&call.parent);
        }
        let (parent, signature) = (call.parent.clone(), call.signature());
        self.emit(Event::Tool { key: id.into(), parent, call: call.shown(&self.dir), signature });
        if call.status == ToolStatus::Running {
            self.running.insert(id.into(), call);
        } else {
            self.finished.insert(id.into());
        }
    }

    /// Fails the calls that the agent left open.
    pub fn abandon_calls(&mut self) {
        for (id, call) in std::mem::take(&mut self.running) {
            self.call(&id, Call { status: ToolStatus::Failed, ..call });
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn our_tools_are_known_by_name_and_cannot_be_imitated_by_arguments() {
        let titled = |title: &str, kind| Call { title: title.into(), kind, ..Call::default() }.our_tool();
        for title in [
            "goal_goal_loop_wait",
            "mcp__goal__goal_loop_wait",
            "Tool: goal/goal_loop_wait",
            "goal_loop_wait(seconds: 1)",
        ] {
            assert_eq!(titled(title, ToolKind::Other), Some(tool::WAIT), "{title}");
        }
        assert_eq!(titled("goal_loop_wait (goal MCP Server)", ToolKind::Read), Some(tool::WAIT));
        assert_eq!(titled("goal_loop_wait ; touch a", ToolKind::Command), None);
        assert_eq!(titled("deploy(goal_loop_wait)", ToolKind::Other), None);
        assert_eq!(titled("mcp__other__goal_loop_wait", ToolKind::Other), None);
    }

    #[test]
    fn a_reworded_description_is_the_same_call() {
        let call = |input| Call { kind: ToolKind::Command, input, ..Call::default() }.signature();
        let first = call(json!({"command": "ls", "timeout": 1, "description": "List"}));
        assert_eq!(first, call(json!({"description": "Look", "timeout": 1, "command": "ls"})));
        assert_ne!(first, call(json!({"command": "ls -l", "timeout": 1})));
    }

    #[test]
    fn a_call_finishes_once() {
        let mut transcript = Transcript::new(PathBuf::new());
        transcript.call("a", Call::default());
        transcript.abandon_calls();
        transcript.call("a", Call { status: ToolStatus::Done, ..Call::default() });
        let statuses = transcript.take_events().into_iter().filter_map(|event| match event {
            Event::Tool { call, .. } => Some(call.status),
            _ => None,
        });
        assert_eq!(statuses.collect::<Vec<_>>(), [ToolStatus::Running, ToolStatus::Failed]);
    }
}
