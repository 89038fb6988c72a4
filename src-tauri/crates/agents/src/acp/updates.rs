//! Reads the messages of the plain protocol.

use agent_client_protocol_schema::v1 as acp;
use goal_loop_protocol::{Level, ToolKind, ToolStatus};
use serde::Deserialize;
use serde_json::Value;

use super::approvals;
use super::preset::Preset;
use super::session::Session;
use super::transcript::Call;
use crate::json::Json;
use crate::rpc::{METHOD_NOT_FOUND, Message};
use crate::show;
use crate::{Access, Event, Fault};

pub(super) const UPDATE: &str = "session/update";
pub(super) const PERMISSION: &str = "session/request_permission";

pub(super) fn receive(message: Message, session: &mut Session, preset: &mut impl Preset) {
    if shows_work(&message, session) {
        session.at_work();
    }
    match preset.intercept(message, session) {
        Some(Message::Response { id, reply }) if session.awaits(id) => preset.finish(reply, session),
        Some(Message::Notification { method, params }) if method == UPDATE && session.has_begun() => {
            if params["sessionId"] == session.id {
                update(&params["update"], session, preset);
            } else {
                session.emit(Event::Alive);
            }
        }
        Some(Message::Request { id, method, params }) if method == PERMISSION => {
            let call = merged(&params["toolCall"], session, preset);
            // Some agents tell a call's arguments only here.
            let call_id = params["toolCall"]["toolCallId"].text();
            if session.transcript.running(call_id).is_some() {
                session.transcript.call(call_id, call.clone());
            }
            approvals::ask(id, &params, approvals::describe(&call, session.launch), &call, session);
        }
        Some(Message::Request { id, method, .. }) => {
            session.rpc.refuse(&id, METHOD_NOT_FOUND, &format!("Method not found: {method}"));
        }
        _ => {}
    }
}

fn shows_work(message: &Message, session: &Session) -> bool {
    match message {
        Message::Response { id, reply } => session.awaits(*id) && reply.is_ok(),
        Message::Request { method, .. } => method == PERMISSION,
        Message::Notification { method, params } => {
            let kind = params["update"]["sessionUpdate"].text();
            method == UPDATE && (kind.ends_with("_chunk") || kind == "tool_call" || kind == "plan")
        }
    }
}

fn update(raw: &Value, session: &mut Session, preset: &impl Preset) {
    use acp::SessionUpdate::*;
    match acp::SessionUpdate::deserialize(raw) {
        Ok(AgentMessageChunk(chunk)) => text(chunk, false, preset.parent(raw), session),
        Ok(AgentThoughtChunk(chunk)) => text(chunk, true, preset.parent(raw), session),
        Ok(ToolCall(call)) => {
            session.transcript.announce(&call.tool_call_id.0);
            tool(raw, session, preset);
        }
        Ok(ToolCallUpdate(_)) => tool(raw, session, preset),
        Ok(Plan(_)) => {
            let steps = raw["entries"].items().iter().map(|entry| show::step(entry, "content"));
            session.emit(Event::Plan(steps.collect()));
        }
        Ok(CompactionUpdate(update)) if update.status == acp::CompactionStatus::Completed => {
            session.emit(Event::Compacted);
        }
        Ok(Notice(notice)) => {
            let level = match notice.severity {
                acp::NoticeSeverity::Error => Level::Error,
                acp::NoticeSeverity::Warning => Level::Warning,
                _ => Level::Info,
            };
            let text = format!("{}\n{}", notice.title, notice.description.unwrap_or_default());
            session.notice(level, show::bounded(text.trim()));
        }
        _ => session.emit(Event::Alive),
    }
}

fn text(chunk: acp::ContentChunk, thinking: bool, parent: Option<String>, session: &mut Session) {
    if let acp::ContentBlock::Text(content) = chunk.content {
        let message = chunk.message_id.map(|id| id.to_string());
        session.transcript.text(parent, thinking, message, content.text);
    }
}

fn tool(raw: &Value, session: &mut Session, preset: &impl Preset) {
    let call = merged(raw, session, preset);
    let has_edited = call.kind == ToolKind::Edit && call.status == ToolStatus::Done;
    if has_edited && session.launch.access == Access::ReadOnly {
        session.cut_short(Fault::delivery(format!(
            "{} changed {} without asking, so it cannot review. Choose another reviewer.",
            session.launch.program.title,
            show::line(&call.headline(&session.launch.dir))
        )));
    }
    session.transcript.call(raw["toolCallId"].text(), call);
}

/// What was known of a call, with the fields of this update laid over it.
fn merged(raw: &Value, session: &Session, preset: &impl Preset) -> Call {
    let known = session.transcript.running(raw["toolCallId"].text()).cloned();
    let mut call = known.unwrap_or_else(|| Call { parent: preset.parent(raw), ..Call::default() });
    let fields = acp::ToolCallUpdateFields::deserialize(raw).unwrap_or_default();
    let dir = &session.launch.dir;

    call.name = fields.name.unwrap_or(call.name);
    call.title = fields.title.unwrap_or(call.title);
    call.input = fields.raw_input.unwrap_or(call.input);
    call.kind = fields.kind.map_or(call.kind, kind);
    call.status = match fields.status {
        Some(acp::ToolCallStatus::Completed) => ToolStatus::Done,
        Some(acp::ToolCallStatus::Failed) => ToolStatus::Failed,
        _ => ToolStatus::Running,
    };
    for location in fields.locations.unwrap_or_default() {
        call.add_path(dir.join(location.path));
    }

    let (mut texts, mut diffs) = (Vec::new(), Vec::new());
    for content in fields.content.unwrap_or_default() {
        match content {
            acp::ToolCallContent::Content(acp::Content {
                content: acp::ContentBlock::Text(text), ..
            }) => {
                texts.push(text.text);
            }
            acp::ToolCallContent::Diff(diff) => {
                let path = show::path(&diff.path.to_string_lossy(), dir);
                let old = diff.old_text.as_deref().filter(|old| !old.is_empty());
                diffs.push(show::diff(&path, old, &diff.new_text));
                call.add_path(dir.join(diff.path));
            }
            _ => {}
        }
    }
    if !diffs.is_empty() {
        call.diff = Some(diffs.concat());
    }
    match fields.raw_output {
        _ if !texts.is_empty() => call.output = texts.join("\n"),
        Some(Value::String(text)) => call.output = text,
        Some(output) if call.diff.is_none() && !output.is_null() => call.output = format!("{output:#}"),
        _ => {}
    }
    preset.complete_call(&mut call, raw, session.launch);
    call
}

fn kind(kind: acp::ToolKind) -> ToolKind {
    match kind {
        acp::ToolKind::Execute => ToolKind::Command,
        acp::ToolKind::Read => ToolKind::Read,
        acp::ToolKind::Edit | acp::ToolKind::Delete | acp::ToolKind::Move => ToolKind::Edit,
        acp::ToolKind::Search => ToolKind::Search,
        acp::ToolKind::Fetch => ToolKind::Fetch,
        _ => ToolKind::Other,
    }
}
