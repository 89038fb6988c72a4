//! Permission requests and questions, on their way to the engine and back.

use std::path::{Path, PathBuf};

use agent_client_protocol_schema::v1::{
    PermissionOption, PermissionOptionKind, RequestPermissionOutcome, SelectedPermissionOutcome,
};
use goal_loop_protocol::ToolKind;
use serde::Deserialize;
use serde_json::{Value, json};

use super::session::Session;
use super::transcript::Call;
use crate::catalogue::Kind;
use crate::json::Json;
use crate::show;
use crate::{Access, Action, Answer, Event, Launch, Request};

/// The names that agents give to the folder in which a command runs.
const FOLDER_ARGUMENTS: [&str; 6] = ["cwd", "workdir", "directory", "dir_path", "working_directory", "cd"];

/// A request that waits for the engine.
pub(super) enum Pending {
    Protocol {
        id: Value,
        options: Vec<PermissionOption>,
    },
    /// It came by a side channel, and its preset answers it there.
    Aside,
}

/// What a call would do, for a person and for the engine's policy.
pub(super) fn describe(call: &Call, launch: &Launch) -> Request {
    let dir = &launch.dir;
    let paths = || call.paths.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join("\n");
    let (title, detail, action) = match (call.kind, call.command()) {
        (_, Some(command)) => match other_folder(call, dir) {
            None => ("Run a command".into(), command.into(), Action::Command(command.into())),
            Some(folder) => {
                let folder = folder.display();
                (format!("Run a command in {folder}"), format!("{command}\n\nin {folder}"), Action::Other)
            }
        },
        (ToolKind::Edit, _) if !call.paths.is_empty() => {
            let change = call.diff.clone().unwrap_or_else(|| call.arguments());
            let detail = format!("{}\n\n{}", paths(), show::patch(&change));
            (format!("Edit {}", call.headline(dir)), detail, Action::Edit(call.paths.clone()))
        }
        (ToolKind::Read | ToolKind::Search, _) if !call.paths.is_empty() => {
            // The built-in agents ask about a read inside the folder only when a rule guards it, as for `.env`.
            let is_routine = launch.program.kind == Kind::Acp;
            let action = if is_routine { Action::Read(call.paths.clone()) } else { Action::Other };
            (format!("Read {}", call.headline(dir)), paths(), action)
        }
        _ => {
            let arguments = Some(call.arguments()).filter(|text| !text.is_empty());
            (call.headline(dir), arguments.unwrap_or_else(|| call.title.clone()), Action::Other)
        }
    };
    request(&title, detail.trim_end().into(), action)
}

fn other_folder(call: &Call, dir: &Path) -> Option<PathBuf> {
    let named = FOLDER_ARGUMENTS.iter().filter_map(|name| call.input[name].as_str());
    named.map(|folder| dir.join(folder)).find(|folder| folder != dir)
}

pub(super) fn questions(list: &Value) -> Request {
    let questions = show::questions(list);
    let detail = questions.iter().map(|question| &*question.text).collect::<Vec<_>>().join("\n");
    request("The agent has a question", detail, Action::Ask(questions))
}

pub(super) fn request(title: &str, detail: String, action: Action) -> Request {
    Request { id: uuid::Uuid::new_v4().to_string(), title: show::line(title), detail, action }
}

/// Passes on a `session/request_permission`, unless its answer is already certain.
pub(super) fn ask(id: Value, params: &Value, request: Request, call: &Call, session: &mut Session) {
    if session.is_cancelling() {
        respond(&id, None, Value::Null, session);
    } else if call.our_tool().is_some() {
        settle(&id, params, true, session);
    } else if session.launch.access == Access::ReadOnly {
        settle(&id, params, reads_only(&request.action, &session.launch.dir), session);
    } else {
        session.requests.insert(request.id.clone(), Pending::Protocol { id, options: options(params) });
        session.emit(Event::Request(request));
    }
}

/// Answers a `session/request_permission` without the engine.
pub(super) fn settle(id: &Value, params: &Value, allow: bool, session: &Session) {
    respond(id, pick(&options(params), allow), Value::Null, session);
}

fn options(params: &Value) -> Vec<PermissionOption> {
    params["options"].items().iter().filter_map(|option| PermissionOption::deserialize(option).ok()).collect()
}

/// Whether a reviewer may do it.
fn reads_only(action: &Action, dir: &Path) -> bool {
    let Ok(dir) = dir.canonicalize() else { return false };
    let is_inside = |path: &PathBuf| path.canonicalize().is_ok_and(|path| path.starts_with(&dir));
    matches!(action, Action::Read(paths) if paths.iter().all(is_inside))
}

/// `answers` goes beside the outcome, for an agent that asks questions this way.
pub(super) fn answer(request: &str, answer: &Answer, answers: Value, session: &mut Session) {
    if let Some(Pending::Protocol { id, options }) = session.requests.remove(request) {
        respond(&id, pick(&options, matches!(answer, Answer::Allow { .. })), answers, session);
    }
}

/// A lasting answer could be saved in the user's configuration, so it is the last resort for a yes,
/// and never used for a no.
fn pick(options: &[PermissionOption], allow: bool) -> Option<&PermissionOption> {
    use PermissionOptionKind::*;
    let kinds: &[_] = if allow { &[AllowOnce, AllowAlways] } else { &[RejectOnce] };
    kinds.iter().find_map(|kind| options.iter().find(|option| option.kind == *kind))
}

pub(super) fn respond(id: &Value, option: Option<&PermissionOption>, answers: Value, session: &Session) {
    let outcome = option.map_or(RequestPermissionOutcome::Cancelled, |option| {
        RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(option.option_id.clone()))
    });
    let mut result = json!({"outcome": outcome});
    if !answers.is_null() {
        result["answers"] = answers;
    }
    session.rpc.respond(id, result);
}

pub(super) fn drop_all(session: &mut Session) {
    for (request, pending) in std::mem::take(&mut session.requests) {
        if let Pending::Protocol { id, .. } = pending {
            respond(&id, None, Value::Null, session);
        }
        session.emit(Event::RequestDropped { request });
    }
}
