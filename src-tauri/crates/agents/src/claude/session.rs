//! One conversation with a Claude Code process that is up.

use std::collections::HashMap;
use std::convert::Infallible;
use std::path::PathBuf;

use goal_loop_protocol::Level;
use serde_json::{Value, json};

use super::control::Control;
use super::failure::Trouble;
use super::requests;
use super::spend::{self, Spend};
use super::subagents::Background;
use super::transcript::Transcript;
use crate::agent::Link;
use crate::json::Json;
use crate::turns::Turns;
use crate::{Command, Event, Fault, Launch, TurnEnd};

pub(super) struct Session {
    control: Control,
    dir: PathBuf,
    /// The conversation's id, until the agent has saved something under it.
    unsaved: Option<String>,
    turns: Turns,
    /// The id of the running turn's prompt, and whether the agent has begun on it.
    prompt: Option<(String, bool)>,
    trouble: Trouble,
    transcript: Transcript,
    background: Background,
    spend: Spend,
    requests: HashMap<String, Value>,
    out: Vec<Event>,
}

impl Session {
    pub fn new(control: Control, launch: &Launch, id: String, earlier_spend: Option<Value>) -> Self {
        Self {
            control,
            dir: launch.dir.clone(),
            unsaved: Some(id),
            turns: Turns::default(),
            prompt: None,
            trouble: Trouble::default(),
            transcript: Transcript::new(launch.dir.clone()),
            background: Background::default(),
            spend: Spend::new(earlier_spend),
            requests: HashMap::new(),
            out: Vec::new(),
        }
    }

    pub async fn run(mut self, link: &mut Link) -> Result<Infallible, Fault> {
        loop {
            tokio::select! {
                command = link.command() => self.obey(command),
                message = self.control.next() => self.hear(message?),
            }
            if let Some((_, text)) = self.turns.next_prompt() {
                self.prompt = Some((self.control.prompt(&text), false));
            }
            for event in self.out.drain(..) {
                link.emit(event).await;
            }
        }
    }

    fn obey(&mut self, command: Command) {
        match command {
            Command::Prompt { turn, text } => self.turns.hold(turn, text),
            Command::Interrupt => {
                self.turns.interrupt();
                self.control.interrupt();
                // An interrupt spares shells in the background.
                for task in self.background.begun_this_turn() {
                    self.control.request(json!({"subtype": "stop_task", "task_id": task}));
                }
            }
            Command::Answer { request: id, answer } => {
                if let Some(request) = self.requests.remove(&id) {
                    self.control.respond(&id, requests::response(request, answer));
                }
            }
            Command::IsSubagent { meta, reply } => self.transcript.callers.ask(&meta, reply),
        }
    }

    fn hear(&mut self, message: Value) {
        match message["type"].text() {
            "stream_event" if message["parent_tool_use_id"].is_null() => self.stream(&message["event"]),
            "assistant" => self.assistant(&message),
            "user" => {
                self.transcript.results(&message, &mut self.out);
                if message["parent_tool_use_id"].is_string() {
                    self.poll_spend();
                }
            }
            "result" => self.result(&message),
            "system" => self.system(&message),
            "command_lifecycle" => self.lifecycle(message["command_uuid"].text(), message["state"].text()),
            "rate_limit_event" => self.trouble.rate_limit(&message["rate_limit_info"]),
            "control_request" => self.request(message["request_id"].text(), &message["request"]),
            "control_response" => self.out.extend(self.spend.polled(&message["response"]["response"])),
            "control_cancel_request" => {
                let dropped = self.requests.remove_entry(message["request_id"].text());
                self.out.extend(dropped.map(|(request, _)| Event::RequestDropped { request }));
            }
            _ => {}
        }
    }

    fn stream(&mut self, event: &Value) {
        match event["type"].text() {
            "message_start" => {
                self.out.extend(self.turns.working());
                self.transcript.streaming = event["message"]["id"].text().into();
            }
            "content_block_delta" => self.out.push(self.transcript.delta(event)),
            "message_delta" => {
                self.out.extend(self.spend.streamed(&self.transcript.streaming, &event["usage"]))
            }
            "message_stop" => self.poll_spend(),
            _ => {}
        }
    }

    fn assistant(&mut self, message: &Value) {
        let (parent, reply) = (message["parent_tool_use_id"].as_str(), &message["message"]);
        // Such a message is the agent's wording of a failure, which the result repeats.
        if let Some(error) = message["error"].as_str() {
            if parent.is_none() {
                self.trouble.error(error);
            }
            return;
        }
        self.transcript.assistant(message, &mut self.out);
        self.out.extend(self.spend.blocks(parent, reply));
    }

    fn poll_spend(&self) {
        if self.spend.is_polled() {
            self.control.request(spend::request());
        }
    }

    fn system(&mut self, message: &Value) {
        match message["subtype"].text() {
            "status" if matches!(message["status"].text(), "requesting" | "compacting") => {
                self.out.push(self.turns.working().unwrap_or(Event::Alive));
            }
            "thinking_tokens" => self.out.push(Event::Alive),
            "task_progress" => {
                self.out.push(Event::Alive);
                self.poll_spend();
            }
            "task_notification" => self.transcript.task_ended(message, &mut self.out),
            "background_tasks_changed" => {
                self.out.extend(self.background.tasks_changed(message["tasks"].items()))
            }
            "session_state_changed" => {
                self.out.extend(self.background.state_changed(message["state"].text()))
            }
            "compact_boundary" if message["parent_tool_use_id"].is_null() => self.out.push(Event::Compacted),
            "api_retry" => self.retry(message),
            "informational" if message["level"] == "warning" => {
                self.out
                    .push(Event::Notice { level: Level::Warning, text: message["content"].text().into() });
            }
            _ => {}
        }
    }

    fn retry(&mut self, retry: &Value) {
        if self.trouble.retry(retry).is_some_and(|fault| self.turns.give_up(fault)) {
            self.control.interrupt();
        }
    }

    fn lifecycle(&mut self, id: &str, state: &str) {
        let Some((_, started)) = self.prompt.as_mut().filter(|(ours, started)| ours == id && !started) else {
            return;
        };
        match state {
            "started" => {
                *started = true;
                self.out.extend(self.unsaved.take().map(Event::Conversation));
                self.out.extend(self.turns.asked().map(|turn| Event::Accepted { turn }));
            }
            // No result follows for a prompt that never left the agent's queue.
            "cancelled" => self.end_turn(TurnEnd::Interrupted),
            "discarded" | "refused" => {
                self.end_turn(TurnEnd::Failed(Fault::delivery("The agent refused the prompt.")))
            }
            _ => {}
        }
    }

    fn result(&mut self, result: &Value) {
        self.out.extend(self.spend.result(result, !self.background.has_agents()));
        let end = std::mem::take(&mut self.trouble).end(result);
        // A result from before it began on our prompt ends work of its own, which counts as part of our turn.
        let answers =
            |id: &String| result["user_message_uuids"].items().iter().any(|answered| answered == id);
        if self.prompt.as_ref().is_none_or(|(id, started)| *started || answers(id)) {
            self.end_turn(end);
        }
    }

    fn end_turn(&mut self, end: TurnEnd) {
        self.prompt = None;
        self.background.turn_ended();
        self.out.extend(self.transcript.calls.finish_turn(None, end == TurnEnd::Completed));
        self.out.extend(self.turns.end(end));
    }

    fn request(&mut self, id: &str, request: &Value) {
        match request["subtype"].text() {
            "can_use_tool" => {
                self.out.push(Event::Request(requests::describe(id, request, &self.dir)));
                self.requests.insert(id.into(), request.clone());
            }
            "elicitation" => {
                self.out.push(crate::show::declined_form(
                    request["mcp_server_name"].text(),
                    request["message"].text(),
                ));
                self.control.respond(id, json!({"action": "decline"}));
            }
            other => self.control.refuse(id, &format!("Goal Loop does not support {other}.")),
        }
    }
}
