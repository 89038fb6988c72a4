//! Permission requests and questions.

use std::path::Path;

use goal_loop_protocol::ToolKind;
use serde_json::{Value, json};

use super::tools;
use crate::json::Json;
use crate::show;
use crate::{Action, Answer, Request};

const QUESTION: &str = "AskUserQuestion";

pub(super) fn describe(id: &str, request: &Value, dir: &Path) -> Request {
    let (name, input) = (request["tool_name"].text(), &request["input"]);
    let (call, file) = (tools::describe(name, input, dir), tools::file(input));
    // The user's own rules, and files such as the agent's settings and git's hooks, ask even inside the folder.
    let guarded =
        matches!(request["decision_reason_type"].text(), "rule" | "hook" | "safetyCheck" | "classifier")
            || request["matched_ask_rule"].is_object();
    let (title, detail, action) = match call.tool {
        _ if name == QUESTION => {
            ("Answer a question".into(), String::new(), Action::Ask(show::questions(&input["questions"])))
        }
        _ if name == "ExitPlanMode" => {
            ("Carry out its plan".into(), input["plan"].text().into(), Action::Other)
        }
        ToolKind::Command => {
            let command = input["command"].text();
            ("Run a command".into(), command.into(), Action::Command(command.into()))
        }
        ToolKind::Read => (format!("Read {}", call.title), file.into(), Action::Read(vec![dir.join(file)])),
        ToolKind::Edit => {
            let change = call.diff.unwrap_or(call.input);
            (
                format!("Edit {}", call.title),
                format!("{file}\n\n{change}"),
                Action::Edit(vec![dir.join(file)]),
            )
        }
        ToolKind::Fetch => (format!("Fetch {}", call.title), format!("{input:#}"), Action::Other),
        ToolKind::Other => (format!("Use {}", call.title), format!("{input:#}"), Action::Other),
        _ => (format!("Use {name}"), format!("{input:#}"), Action::Other),
    };
    let action = match action {
        Action::Read(_) | Action::Edit(_) if guarded => Action::Other,
        action => action,
    };
    Request { id: id.into(), title: show::line(&title), detail, action }
}

pub(super) fn response(mut request: Value, answer: Answer) -> Value {
    let mut input = request["input"].take();
    match answer {
        Answer::Deny { note } => json!({"behavior": "deny", "message": note}),
        Answer::Allow { answers } => {
            if request["tool_name"] == QUESTION && input.is_object() {
                let asked = input["questions"].items().iter().map(|asked| asked["question"].text());
                input["answers"] = asked.zip(answers).collect();
            }
            json!({"behavior": "allow", "updatedInput": input})
        }
    }
}
