//! The parts of OpenCode's messages: text, tool calls and the spend of each request.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use goal_loop_protocol::{ToolKind, ToolStatus};
use serde_json::Value;

use crate::acp::session::Session;
use crate::acp::transcript::Call;
use crate::json::Json;
use crate::show;
use crate::{Event, Usage};

#[derive(Default)]
pub(super) struct Parts {
    /// For each subagent's session, the call that runs it, once that is known.
    subagents: HashMap<String, Option<String>>,
    /// Messages that summarise the context, which are not for the transcript.
    summaries: HashSet<String>,
    thoughts: HashSet<String>,
}

impl Parts {
    pub fn note_session(&mut self, info: &Value, session: &Session) {
        if info["parentID"] == session.id || self.is_subagent(info["parentID"].text()) {
            self.subagents.entry(info["id"].text().into()).or_default();
        }
    }

    pub fn note_message(&mut self, info: &Value) {
        if info["summary"] == true {
            self.summaries.insert(info["id"].text().into());
        }
    }

    pub fn is_subagent(&self, session: &str) -> bool {
        self.subagents.contains_key(session)
    }

    pub fn is_summary(&self, part: &Value) -> bool {
        self.summaries.contains(part["messageID"].text())
    }

    pub fn forget(&mut self) {
        *self = Self::default();
    }

    fn parent(&self, part: &Value) -> Option<String> {
        self.subagents.get(part["sessionID"].text()).cloned().flatten()
    }

    pub fn delta(&self, delta: &Value, session: &mut Session) {
        if self.is_summary(delta) || delta["field"] != "text" {
            return session.emit(Event::Alive);
        }
        let (part, text) = (delta["partID"].text(), delta["delta"].text().into());
        session.transcript.text(self.parent(delta), self.thoughts.contains(part), Some(part.into()), text);
    }

    pub fn update(&mut self, part: &Value, session: &mut Session) {
        match part["type"].text() {
            "reasoning" => drop(self.thoughts.insert(part["id"].text().into())),
            "tool" => self.tool(part, session),
            "step-finish" => {
                let tokens = &part["tokens"];
                let fresh =
                    [&tokens["input"], &tokens["output"], &tokens["reasoning"], &tokens["cache"]["write"]];
                session.emit(Event::Usage(Usage {
                    tokens: fresh.into_iter().map(Json::count).sum(),
                    cache_reads: tokens["cache"]["read"].count(),
                    cost: part["cost"].as_f64(),
                }));
            }
            _ => {}
        }
    }

    fn tool(&mut self, part: &Value, session: &mut Session) {
        let (id, state) = (part["callID"].text(), &part["state"]);
        let known = session.transcript.running(id);
        // Old calls are sent again when their output is pruned.
        if known.is_none() && !matches!(state["status"].text(), "pending" | "running") {
            return;
        }
        if let Some(subagent) = state["metadata"]["sessionId"].as_str().filter(|_| part["tool"] == "task") {
            self.subagents.insert(subagent.into(), Some(id.into()));
        }
        let mut call = read_call(part["tool"].text(), state, &session.launch.dir);
        call.parent = self.parent(part);
        call.diff = call.diff.or(known.and_then(|known| known.diff.clone()));
        if state["status"] == "pending" {
            call.input = Value::Null;
            session.transcript.announce(id);
        }
        session.transcript.call(id, call);
    }
}

fn read_call(name: &str, state: &Value, dir: &Path) -> Call {
    let (input, metadata) = (&state["input"], &state["metadata"]);
    let (kind, title) = match name {
        "bash" => (ToolKind::Command, ""),
        "read" => (ToolKind::Read, ""),
        "edit" | "write" | "apply_patch" => (ToolKind::Edit, ""),
        "grep" | "glob" => (ToolKind::Search, input["pattern"].text()),
        "webfetch" => (ToolKind::Fetch, input["url"].text()),
        "websearch" => (ToolKind::Fetch, input["query"].text()),
        "task" => (ToolKind::Subagent, input["description"].text()),
        _ => (ToolKind::Other, ""),
    };
    // A command that was ended has a null exit status.
    let has_failed = kind == ToolKind::Command && metadata["exit"] != 0;
    let (status, output) = match state["status"].text() {
        "completed" => (if has_failed { ToolStatus::Failed } else { ToolStatus::Done }, &state["output"]),
        "error" => (ToolStatus::Failed, &state["error"]),
        _ => (ToolStatus::Running, &metadata["output"]),
    };
    let (name, title, output) = (name.into(), title.into(), output.text().into());
    let mut call = Call { name, kind, title, input: input.clone(), output, status, ..Call::default() };
    match kind {
        ToolKind::Search => call.add_path(dir.join(input["path"].text())),
        ToolKind::Read | ToolKind::Edit => {
            call.paths.extend(input["filePath"].as_str().map(|path| dir.join(path)));
            add_changes(&mut call, metadata, dir);
        }
        _ => {}
    }
    // The result of a write has no diff.
    if call.name == "write" && metadata["exists"] == false {
        call.diff = Some(show::diff(&call.headline(dir), None, input["content"].text()));
    }
    call
}

/// Adds the files and the diff that the metadata of an edit, or of a request for one, tells.
pub(super) fn add_changes(call: &mut Call, metadata: &Value, dir: &Path) {
    let files = metadata["files"].items();
    let mut diff = String::new();
    for file in files {
        let from = file["filePath"].text();
        let to = file["movePath"].as_str().unwrap_or(from);
        call.add_path(dir.join(from));
        call.add_path(dir.join(to));
        diff += &relative_patch(file["patch"].text(), from, to, dir);
    }
    if files.is_empty() {
        if let Some(path) = metadata["filepath"].as_str() {
            call.add_path(dir.join(path));
        }
        let path = call.paths.first().map(|path| path.to_string_lossy()).unwrap_or_default();
        diff = relative_patch(metadata["diff"].text(), &path, &path, dir);
    }
    if !diff.is_empty() {
        call.diff = Some(diff);
    }
}

/// Its patches begin with an index line and absolute paths.
fn relative_patch(patch: &str, from: &str, to: &str, dir: &Path) -> String {
    let Some(start) = patch.find("\n@@ ") else { return String::new() };
    format!("--- a/{}\n+++ b/{}{}", show::path(from, dir), show::path(to, dir), &patch[start..])
}
