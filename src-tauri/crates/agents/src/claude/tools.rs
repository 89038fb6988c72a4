//! How Claude Code's tools are shown.

use std::fmt::Write;
use std::path::Path;

use goal_loop_protocol::{ToolCall, ToolKind, tool};
use serde_json::Value;

use crate::json::Json;
use crate::show;

pub(super) fn file(input: &Value) -> &str {
    input["file_path"].as_str().unwrap_or(input["notebook_path"].text())
}

pub(super) fn describe(name: &str, input: &Value, dir: &Path) -> ToolCall {
    let path = show::path(file(input), dir);
    let arguments = || format!("{input:#}");
    let mut call = match name {
        "Bash" | "PowerShell" => {
            show::running(ToolKind::Command, input["command"].text(), input["command"].text())
        }
        "Read" => show::running(ToolKind::Read, &path, file(input)),
        "Edit" | "Write" => show::running(ToolKind::Edit, &path, file(input)),
        "NotebookEdit" => show::running(ToolKind::Edit, &path, &arguments()),
        "Grep" | "Glob" => show::running(ToolKind::Search, input["pattern"].text(), &arguments()),
        "WebSearch" => show::running(ToolKind::Search, input["query"].text(), &arguments()),
        "WebFetch" => show::running(ToolKind::Fetch, input["url"].text(), &arguments()),
        "Agent" | "Task" => {
            show::running(ToolKind::Subagent, input["description"].text(), input["prompt"].text())
        }
        _ => match name.strip_prefix("mcp__").and_then(|name| name.split_once("__")) {
            Some((tool::SERVER, name)) => show::running(ToolKind::Goal, name, &arguments()),
            Some((server, name)) => {
                show::running(ToolKind::Other, &format!("{server}: {name}"), &arguments())
            }
            None => show::running(ToolKind::Other, name, &arguments()),
        },
    };
    call.diff = match name {
        "Edit" => Some(show::diff(&path, Some(input["old_string"].text()), input["new_string"].text())),
        "Write" => Some(show::diff(&path, None, input["content"].text())),
        _ => None,
    };
    call
}

pub(super) fn signature(name: &str, input: &Value) -> String {
    let mut input = input.clone();
    if let Some(fields) = input.as_object_mut().filter(|_| !name.starts_with("mcp__")) {
        fields.remove("description");
    }
    format!("{name} {input}")
}

/// The edit as it was made, with its line numbers and context.
pub(super) fn applied_diff(path: &str, result: &Value) -> Option<String> {
    let hunks = result["structuredPatch"].as_array().filter(|hunks| !hunks.is_empty())?;
    let mut diff = format!("--- a/{path}\n+++ b/{path}\n");
    for hunk in hunks {
        let [from, removed, to, added] =
            ["oldStart", "oldLines", "newStart", "newLines"].map(|key| hunk[key].count());
        writeln!(diff, "@@ -{from},{removed} +{to},{added} @@").ok()?;
        diff.extend(hunk["lines"].items().iter().flat_map(|line| [line.text(), "\n"]));
    }
    Some(show::patch(&diff))
}
