//! Turns what an agent reports into bounded text for the transcript.

use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use goal_loop_protocol::{
    Level, PlanStep, Question, StepStatus, ToolCall, ToolKind, ToolStatus, head, one_line, tail,
};
use regex::Regex;
use serde_json::Value;

use crate::json::Json;

const LONGEST_TITLE: usize = 200;
const LONGEST_TEXT: usize = 32_000;

/// A call that has just begun.
pub(crate) fn running(tool: ToolKind, title: &str, input: &str) -> ToolCall {
    let (status, output) = (ToolStatus::Running, String::new());
    ToolCall { tool, title: line(title), status, input: bounded(input), output, diff: None }
}

/// One short line.
pub(crate) fn line(text: &str) -> String {
    one_line(text, LONGEST_TITLE)
}

/// The start and the end of a long text, where commands say what they do and how it went.
pub(crate) fn bounded(text: &str) -> String {
    if text.len() <= LONGEST_TEXT {
        return text.into();
    }
    format!("{}\n{}", head(text, LONGEST_TEXT / 2), tail(text, LONGEST_TEXT / 2 - 1))
}

/// Without a terminal's colour codes.
pub(crate) fn plain(text: &str) -> String {
    static CODES: LazyLock<Regex> = LazyLock::new(|| Regex::new("\x1b\\[[0-9;?]*[A-Za-z]").unwrap());
    CODES.replace_all(text, "").into()
}

/// A path as seen from the session's folder.
pub(crate) fn path(path: &str, dir: &Path) -> String {
    match Path::new(path).strip_prefix(dir) {
        Ok(inside) if inside != Path::new("") => inside.display().to_string(),
        _ => path.into(),
    }
}

/// A unified diff. `old` is None for a new file.
pub(crate) fn diff(path: &str, old: Option<&str>, new: &str) -> String {
    let from = old.map_or("/dev/null".into(), |_| format!("a/{path}"));
    let diff = similar::TextDiff::configure()
        .timeout(Duration::from_millis(100))
        .diff_lines(old.unwrap_or_default(), new);
    patch(&diff.unified_diff().missing_newline_hint(false).header(&from, &format!("b/{path}")).to_string())
}

/// The start of a long diff: cut in the middle, its later hunks would make no sense.
pub(crate) fn patch(diff: &str) -> String {
    head(diff, LONGEST_TEXT)
}

/// A step of a plan, whose words are in the field `text`.
pub(crate) fn step(item: &Value, text: &str) -> PlanStep {
    PlanStep { text: item[text].text().into(), status: step_status(item["status"].text()) }
}

pub(crate) fn step_status(name: &str) -> StepStatus {
    match name {
        "completed" => StepStatus::Completed,
        "in_progress" | "inProgress" => StepStatus::InProgress,
        _ => StepStatus::Pending,
    }
}

/// From a list of `{question, options: [{label}]}`, with either flag for several choices.
pub(crate) fn questions(list: &Value) -> Vec<Question> {
    let read = |item: &Value| Question {
        text: item["question"].text().into(),
        options: item["options"].items().iter().map(|option| option["label"].text().into()).collect(),
        multiple: item["multiSelect"] == true || item["multiple"] == true,
    };
    list.items().iter().map(read).collect()
}

/// A tool's result, which is a string or a list of content blocks.
pub(crate) fn content(content: &Value) -> String {
    let block = |block: &Value| {
        block["text"].as_str().map_or_else(|| format!("[{}]", block["type"].text()), Into::into)
    };
    content
        .as_str()
        .map_or_else(|| content.items().iter().map(block).collect::<Vec<_>>().join("\n"), Into::into)
}

pub(crate) fn declined_form(server: &str, message: &str) -> crate::Event {
    let text = format!(
        "Declined a form from the MCP server {server}, which cannot be shown here: {}",
        line(message)
    );
    crate::Event::Notice { level: Level::Warning, text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_output_keeps_its_start_and_end() {
        let shown = bounded(&format!("start{}end", "é".repeat(LONGEST_TEXT)));
        assert!(shown.starts_with("start") && shown.ends_with("end") && shown.len() <= LONGEST_TEXT);
    }

    #[test]
    fn edits_become_unified_diffs() {
        assert_eq!(diff("a", Some("1\n2\n"), "1\n3\n"), "--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n 1\n-2\n+3\n");
        assert_eq!(diff("a", None, "1"), "--- /dev/null\n+++ b/a\n@@ -0,0 +1 @@\n+1\n");
    }
}
