//! Permission requests and questions.

use std::path::Path;

use serde_json::{Value, json};

use super::items;
use crate::json::Json;
use crate::show;
use crate::{Action, Answer, Request};

const COMMAND: &str = "item/commandExecution/requestApproval";
const EDIT: &str = "item/fileChange/requestApproval";
const WIDEN: &str = "item/permissions/requestApproval";
const QUESTION: &str = "item/tool/requestUserInput";
pub(super) const FORM: &str = "mcpServer/elicitation/request";

/// None for a request that cannot be put to the user. `edit` is the item that an edit's request names.
pub(super) fn describe(
    id: &Value,
    method: &str,
    params: &Value,
    edit: Option<&Value>,
    dir: &Path,
) -> Option<Request> {
    let (title, detail, action) = match method {
        COMMAND => command(params, dir),
        EDIT => match edit.and_then(|edit| Some((items::paths(edit), items::describe(edit, dir)?.0))) {
            Some((paths, call)) => {
                let paths =
                    paths.iter().copied().chain(params["grantRoot"].as_str()).map(|path| dir.join(path));
                let paths: Vec<_> = paths.collect();
                let guarded = paths.is_empty() || paths.iter().any(|path| is_guarded(path, dir));
                let action = if guarded { Action::Other } else { Action::Edit(paths) };
                let detail = format!("{}\n\n{}", call.input, call.diff.unwrap_or_default());
                (format!("Edit {}", call.title), detail, action)
            }
            None => ("Edit files".into(), params["reason"].text().into(), Action::Other),
        },
        WIDEN => {
            let detail = format!("{}\n{:#}", params["reason"].text(), params["permissions"]);
            ("Widen its sandbox for this turn".into(), detail.trim().into(), Action::Other)
        }
        QUESTION => {
            ("Answer a question".into(), String::new(), Action::Ask(show::questions(&params["questions"])))
        }
        // Codex asks leave to call an MCP tool with a form that has no fields.
        FORM if params["requestedSchema"]["properties"]
            .as_object()
            .is_some_and(|fields| fields.is_empty()) =>
        {
            let arguments = params["_meta"].get("tool_params").map(|arguments| format!("{arguments:#}"));
            let detail = format!("{}\n{}", params["message"].text(), arguments.unwrap_or_default());
            (format!("Use {}", params["serverName"].text()), detail.trim().into(), Action::Other)
        }
        _ => return None,
    };
    Some(Request { id: id.to_string(), title: show::line(&title), detail, action })
}

/// Codex's sandbox keeps these read-only inside the folder, since what is in them runs outside it.
fn is_guarded(path: &Path, dir: &Path) -> bool {
    let mut parts = path.strip_prefix(dir).unwrap_or(path).iter();
    parts.any(|part| [".git", ".codex", ".agents"].iter().any(|name| part.eq_ignore_ascii_case(name)))
}

fn command(params: &Value, dir: &Path) -> (String, String, Action) {
    let command = items::script(params["command"].text());
    let (cwd, extra) = (params["cwd"].text(), &params["additionalPermissions"]);
    if let Some(host) = params["networkApprovalContext"]["host"].as_str() {
        (format!("Connect to {host}"), command, Action::Other)
    } else if params["kind"].as_str().is_some_and(|kind| kind != "command") {
        ("Send input to a command".into(), command, Action::Other)
    } else if !extra.is_null() {
        ("Run a command in a wider sandbox".into(), format!("{command}\n\n{extra:#}"), Action::Other)
    } else if Path::new(cwd) != dir {
        (format!("Run a command in {}", show::path(cwd, dir)), command, Action::Other)
    } else {
        ("Run a command".into(), command.clone(), Action::Command(command))
    }
}

/// A denial has no room for a note, so the note goes into the thread as a message.
pub(super) fn note(method: &str, params: &Value, answer: &Answer) -> Option<Value> {
    let Answer::Deny { note } = answer else { return None };
    let message =
        json!({"type": "message", "role": "developer", "content": [{"type": "input_text", "text": note}]});
    (method != QUESTION && !note.is_empty())
        .then(|| json!({"threadId": params["threadId"], "items": [message]}))
}

pub(super) fn response(method: &str, params: &Value, answer: Answer) -> Value {
    let allowed = matches!(answer, Answer::Allow { .. });
    let decision = if allowed { "accept" } else { "decline" };
    match method {
        QUESTION => {
            let questions = params["questions"].items();
            let answers = match answer {
                Answer::Allow { answers } => answers,
                Answer::Deny { note } => vec![note; questions.len()],
            };
            let answers = questions
                .iter()
                .zip(answers)
                .map(|(asked, text)| (asked["id"].text(), json!({"answers": [text]})));
            json!({"answers": answers.collect::<Value>()})
        }
        WIDEN if allowed => json!({"permissions": params["permissions"], "scope": "turn"}),
        WIDEN => json!({"permissions": {}, "scope": "turn"}),
        FORM => json!({"action": decision, "content": allowed.then(|| json!({}))}),
        _ => json!({"decision": decision}),
    }
}
