//! How Codex's tool calls are shown.

use std::path::Path;

use goal_loop_protocol::{ToolCall, ToolKind, tool};
use serde_json::Value;

use crate::json::Json;
use crate::show;

/// The call and its signature. None for an item that is no tool call.
pub(super) fn describe(item: &Value, dir: &Path) -> Option<(ToolCall, String)> {
    let (call, arguments) = match item["type"].text() {
        "commandExecution" => {
            let command = script(item["command"].text());
            let (kind, title) = match item["commandActions"].items() {
                [action] if action["type"] == "read" => {
                    (ToolKind::Read, show::path(action["path"].text(), dir))
                }
                [action] if action["type"] == "search" => (ToolKind::Search, command.clone()),
                _ => (ToolKind::Command, command.clone()),
            };
            (show::running(kind, &title, &command), format!("{} {command}", item["cwd"]))
        }
        "fileChange" => {
            let paths = paths(item);
            let title = paths.iter().map(|path| show::path(path, dir)).collect::<Vec<_>>().join(", ");
            let mut call = show::running(ToolKind::Edit, &title, &paths.join("\n"));
            let diff: String = item["changes"].items().iter().map(|change| diff(change, dir)).collect();
            call.diff = Some(show::patch(&diff));
            (call, item["changes"].to_string())
        }
        "mcpToolCall" => {
            let (name, arguments) = (item["tool"].text(), format!("{:#}", item["arguments"]));
            let call = match item["server"].text() {
                tool::SERVER => show::running(ToolKind::Goal, name, &arguments),
                server => show::running(ToolKind::Other, &format!("{server}: {name}"), &arguments),
            };
            (call, arguments)
        }
        "collabAgentToolCall" => {
            let (name, prompt) = (item["tool"].text(), item["prompt"].text());
            let call = match name {
                "spawnAgent" => show::running(ToolKind::Subagent, prompt, prompt),
                _ => show::running(ToolKind::Other, &format!("Subagents: {name}"), prompt),
            };
            (call, prompt.into())
        }
        "webSearch" => {
            (show::running(ToolKind::Search, item["query"].text(), ""), item["action"].to_string())
        }
        "imageView" => {
            (show::running(ToolKind::Read, &show::path(item["path"].text(), dir), ""), String::new())
        }
        "imageGeneration" => (show::running(ToolKind::Other, "Generate an image", ""), String::new()),
        "sleep" => (show::running(ToolKind::Other, "Sleep", ""), String::new()),
        _ => return None,
    };
    let signature = format!("{} {} {arguments}", item["type"].text(), call.title);
    Some((call, signature))
}

/// Whether it succeeded, and its output.
pub(super) fn outcome(item: &Value) -> (bool, String) {
    let printed = item["aggregatedOutput"].as_str().or(item["error"]["message"].as_str());
    let output = printed.map_or_else(|| show::content(&item["result"]["content"]), show::plain);
    match (item["status"].text(), item["exitCode"].as_i64()) {
        ("declined", _) => (false, "Denied.".into()),
        (_, Some(code)) if code != 0 => (false, format!("Exit code {code}\n{output}")),
        (status, _) => (status != "failed", output),
    }
}

/// Every path that a change writes, moves or deletes.
pub(super) fn paths(item: &Value) -> Vec<&str> {
    let named =
        item["changes"].items().iter().flat_map(|change| [&change["path"], &change["kind"]["move_path"]]);
    named.filter_map(Value::as_str).collect()
}

/// Codex gives the content of an added or deleted file, and bare hunks for an edited one.
fn diff(change: &Value, dir: &Path) -> String {
    let (path, text) = (show::path(change["path"].text(), dir), change["diff"].text());
    match (change["kind"]["type"].text(), change["kind"]["move_path"].as_str()) {
        ("add", _) => show::diff(&path, None, text),
        ("delete", _) => show::diff(&path, Some(text), ""),
        (_, None) => format!("--- a/{path}\n+++ b/{path}\n{text}"),
        (_, Some(moved)) => {
            let hunks = text.rsplit_once("\n\nMoved to: ").map_or(text, |(hunks, _)| hunks);
            format!("--- a/{path}\n+++ b/{}\n{hunks}", show::path(moved, dir))
        }
    }
}

/// The command as the model wrote it. The model may name the shell, so only a system's own is seen through.
pub(super) fn script(command: &str) -> String {
    const FOLDERS: [&str; 5] =
        ["/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin", "/run/current-system/sw/bin"];
    let is_shell = |path: &str| {
        path.rsplit_once('/')
            .is_some_and(|(folder, name)| FOLDERS.contains(&folder) && matches!(name, "sh" | "bash" | "zsh"))
    };
    match shlex::split(command).as_deref() {
        Some([shell, flag, script]) if is_shell(shell) && matches!(flag.as_str(), "-c" | "-lc") => {
            script.clone()
        }
        _ => command.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_system_shell_is_seen_through() {
        assert_eq!(script(r#"/bin/bash -lc 'echo "a b"'"#), r#"echo "a b""#);
        for command in ["/project/bash -c 'npm test'", "/bin/bash -c 'npm test' more", "/bin/bash -c 'open"] {
            assert_eq!(script(command), command);
        }
    }
}
