//! Shows failed calls for which Codex makes no item: a patch that does not apply, or a command that the
//! sandbox stops. They are read from the raw items, which only a thread that was not resumed gives.

use std::collections::HashMap;

use goal_loop_protocol::{ToolCall, ToolKind, ToolStatus};
use serde_json::Value;

use crate::json::Json;
use crate::show;

/// Each thread's running script, for as long as it has made no item.
#[derive(Default)]
pub(super) struct Scripts(HashMap<String, Value>);

impl Scripts {
    pub fn made_item(&mut self, thread: &str) {
        self.0.remove(thread);
    }

    pub fn failure(&mut self, thread: &str, raw: &Value) -> Option<ToolCall> {
        if raw["type"] == "custom_tool_call" && raw["name"] == "exec" {
            self.0.insert(thread.into(), raw.clone());
        }
        if raw["type"] != "custom_tool_call_output" {
            return None;
        }
        let script = self.0.remove(thread).filter(|script| script["call_id"] == raw["call_id"])?;
        let (status, printed) = raw["output"].items().split_first()?;
        let output = if status["text"].text().starts_with("Script failed") {
            show::content(&printed.into())
        } else {
            printed.iter().find_map(|block| failed_command(block["text"].text()))?
        };
        let source = script["input"].text();
        let title = source.lines().find(|line| !line.starts_with("//")).unwrap_or(source);
        let call = show::running(ToolKind::Other, title, source);
        Some(ToolCall { status: ToolStatus::Failed, output: show::bounded(&output), ..call })
    }
}

fn failed_command(result: &str) -> Option<String> {
    let result: Value = serde_json::from_str(result).ok()?;
    let code = result["exit_code"].as_i64().filter(|code| *code != 0)?;
    Some(format!("Exit code {code}\n{}", result["output"].text()))
}
