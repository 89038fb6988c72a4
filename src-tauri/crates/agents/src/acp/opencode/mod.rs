//! OpenCode. ACP opens the conversation and carries prompts, but leaves out subagents, questions,
//! retries and the spend of each request. So all that happens in a turn is read from the event stream
//! of the HTTP server that OpenCode runs beside it, which keeps it in one order.

mod account;
mod hidden;
mod parts;
mod requests;
mod rules;
mod server;

use std::collections::HashMap;

use futures::StreamExt;
use goal_loop_platform::now;
use goal_loop_platform::process::Spec;
use goal_loop_protocol::{Millis, PlanStep, tool};
use reqwest::Method;
use serde_json::{Value, json};

pub(super) use self::account::account;
use self::parts::Parts;
use self::requests::Requests;
use self::server::{Events, Server};
use super::desk;
use super::faults::{self, Retry};
use super::handshake::Offer;
use super::preset::Preset;
use super::session::Session;
use super::updates::{PERMISSION, UPDATE};
use crate::fault::classify;
use crate::json::Json;
use crate::rpc::{Message, Reply};
use crate::show;
use crate::{Access, Answer, Event, Fault, FaultKind, Launch, TurnEnd};

pub(super) struct OpenCode {
    server: Server,
    events: Events,
    parts: Parts,
    requests: Requests,
    turn: Progress,
    /// The sessions of background subagents, and whether each has finished.
    background: HashMap<String, bool>,
}

/// The running turn, as far as the event stream has told it.
#[derive(Default)]
struct Progress {
    has_started: bool,
    is_idle: bool,
    error: Option<Fault>,
    /// Since the model last answered.
    overflows: u32,
    /// The prompt's response, which may overtake the turn's last events.
    reply: Option<Reply>,
}

impl Preset for OpenCode {
    async fn start(launch: &Launch) -> Result<(Self, Spec), Fault> {
        let mut spec = launch.program.spec(&["acp"], &launch.dir, &launch.env);
        if launch.access == Access::ReadOnly {
            // `OPENCODE_DISABLE_PROJECT_CONFIG` would still run the project's plugins.
            spec.dir = desk::prepare(launch, "opencode.json", &json!({"lsp": false, "snapshot": false}))?;
        }
        let server = Server::reserve(&mut spec)?;
        rules::configure(&mut spec.env, launch.access)?;
        let (parts, requests, turn, background) = Default::default();
        let events = futures::stream::pending().boxed();
        Ok((Self { server, events, parts, requests, turn, background }, spec))
    }

    async fn prepare(&mut self, session: &mut Session<'_>, _: &Offer) -> Result<(), Fault> {
        let path = format!("/session/{}", session.id);
        let (stored, agents) = tokio::try_join!(self.server.get(&path), self.server.get("/agent"))?;
        let agent = agents.items().iter().find(|agent| agent["name"] == stored["agent"]);
        let agent_rules = agent.map_or(&[][..], |agent| agent["permission"].items());
        self.requests.open_folders = rules::open_folders(agent_rules);

        let mut changes = json!({});
        let wanted = rules::for_session(session.launch, stored["agent"].text(), agent_rules);
        if !stored["permission"].items().ends_with(&wanted) {
            changes["permission"] = json!(wanted);
        }
        // Without a title it asks the model for one, and never reports that spend.
        if session.launch.conversation.is_none() {
            changes["title"] = json!("Goal Loop");
        }
        self.server.send(Method::PATCH, &path, changes).await?;
        self.events = self.server.subscribe().await?;
        self.check_tools().await
    }

    async fn check_tools(&mut self) -> Result<(), Fault> {
        let status = &self.server.get("/mcp").await?[tool::SERVER];
        if status["status"] == "connected" {
            return Ok(());
        }
        let why = status["error"].as_str().unwrap_or("it gives no reason");
        Err(Fault::delivery(format!("OpenCode could not connect to Goal Loop's tools: {why}")))
    }

    fn subagents_have_our_tools(&self) -> bool {
        false
    }

    async fn news(&mut self) -> Result<Value, Fault> {
        self.events.next().await.ok_or_else(|| Fault::delivery("OpenCode closed its event stream."))
    }

    async fn hear(&mut self, event: Value, session: &mut Session<'_>) -> Result<(), Fault> {
        let news = &event["properties"];
        let is_main = news["sessionID"] == session.id;
        match event["type"].text() {
            "session.created" => self.parts.note_session(&news["info"], session),
            // Should the stream never call the turn over, its response is believed after all.
            "server.heartbeat" if self.turn.reply.is_some() => self.end_turn(session),
            _ if !is_main && !self.parts.is_subagent(news["sessionID"].text()) => {}
            "message.updated" => self.parts.note_message(&news["info"]),
            "message.part.delta" => self.parts.delta(news, session),
            "message.part.updated" => self.part(&news["part"], is_main, session),
            "session.status" => self.status(news, is_main, session),
            "session.error" if is_main => self.error(&news["error"], session),
            "session.compacted" if is_main => session.emit(Event::Compacted),
            "todo.updated" if is_main => session.emit(Event::Plan(plan(&news["todos"]))),
            "permission.asked" | "question.asked" => self.requests.asked(news, is_main),
            "permission.replied" | "question.replied" | "question.rejected" => {
                self.requests.settled(news["requestID"].text(), session);
            }
            _ => {}
        }
        self.requests.advance(&self.server, session).await
    }

    fn intercept(&mut self, message: Message, session: &mut Session) -> Option<Message> {
        match message {
            Message::Notification { method, .. } if method == UPDATE => None,
            Message::Request { id, method, .. } if method == PERMISSION => {
                self.requests.echoed(id, session);
                None
            }
            other => Some(other),
        }
    }

    async fn answer(
        &mut self,
        request: &str,
        answer: Answer,
        session: &mut Session<'_>,
    ) -> Result<(), Fault> {
        self.requests.answer(request, answer, &self.server, session).await
    }

    /// A cancel also ends the background subagents, which then never report.
    fn interrupt(&mut self, session: &mut Session) {
        if !self.background.is_empty() && !session.in_turn() {
            session.send_cancel();
            session.transcript.abandon_calls();
        }
        self.background.clear();
        session.set_background(false);
    }

    fn finish(&mut self, reply: Reply, session: &mut Session) {
        let never_ran = matches!(&reply, Err(refusal) if refusal.data["errorName"].is_null());
        self.turn.reply = Some(reply);
        if self.turn.is_idle || (never_ran && !self.turn.has_started) {
            self.end_turn(session);
        }
    }
}

impl OpenCode {
    fn part(&mut self, part: &Value, is_main: bool, session: &mut Session) {
        if is_main && part["type"] == "step-finish" && !self.parts.is_summary(part) {
            (self.turn.overflows, self.turn.error) = (0, None);
        }
        let task = &part["state"]["metadata"];
        if task["background"] == true && session.transcript.running(part["callID"].text()).is_some() {
            self.background.entry(task["sessionId"].text().into()).or_insert(false);
            session.set_background(true);
        }
        self.parts.update(part, session);
    }

    fn status(&mut self, news: &Value, is_main: bool, session: &mut Session) {
        let status = &news["status"];
        match status["type"].text() {
            "retry" => retry(status).judge(session),
            "busy" if is_main => {
                session.begin_unasked_turn();
                session.at_work();
                (self.turn.has_started, self.turn.is_idle) = (true, false);
                // Those that have finished are being heard now.
                self.background.retain(|_, finished| !*finished);
                session.set_background(!self.background.is_empty());
                session.emit(Event::Alive);
            }
            "idle" if is_main && self.turn.has_started => {
                self.turn.is_idle = true;
                if self.turn.reply.is_some() || session.in_unasked_turn() {
                    self.end_turn(session);
                }
            }
            "idle" => {
                if let Some(finished) = self.background.get_mut(news["sessionID"].text()) {
                    *finished = true;
                }
            }
            _ => session.emit(Event::Alive),
        }
    }

    fn error(&mut self, error: &Value, session: &mut Session) {
        let message = error["data"]["message"].as_str().unwrap_or(error["name"].text());
        let mut fault = classify(error["data"]["statusCode"].as_u64(), message);
        match error["name"].text() {
            _ if !session.in_turn() => return,
            "MessageAbortedError" | "MessageOutputLengthError" => return,
            "ProviderAuthError" => fault.kind = FaultKind::SignIn,
            "ContextOverflowError" => {
                fault.kind = FaultKind::Overflow;
                // It summarises and tries again, without end if that does not help.
                self.turn.overflows += 1;
                if self.turn.overflows > 1 {
                    session.cut_short(fault.clone());
                }
            }
            _ => {}
        }
        self.turn.error = Some(fault);
    }

    fn end_turn(&mut self, session: &mut Session) {
        let Progress { error, reply, .. } = std::mem::take(&mut self.turn);
        let reported = reply.as_ref().map_or(TurnEnd::Completed, faults::outcome);
        if session.is_cancelling() {
            self.interrupt(session);
        }
        if self.background.is_empty() {
            self.parts.forget();
            self.requests.forget(session);
        }
        // The stream's error has the provider's status, which the response lacks.
        session.end_turn(error.map_or(reported, TurnEnd::Failed));
    }
}

/// It tells only when it will try again. A wait longer than its own back-off was named by the provider.
fn retry(status: &Value) -> Retry {
    let (attempt, at) = (status["attempt"].count(), status["next"].count() as Millis);
    let message = status["message"].text().to_string();
    let longest_back_off = 2500 << attempt.saturating_sub(1).min(10);
    let lower = message.to_lowercase();
    let is_limit = status["action"].is_object()
        || ["limit", "quota", "too many", "429"].iter().any(|word| lower.contains(word));
    Retry { message, attempt, at, is_reset: is_limit && at - now() > longest_back_off }
}

fn plan(todos: &Value) -> Vec<PlanStep> {
    todos
        .items()
        .iter()
        .filter(|todo| todo["status"] != "cancelled")
        .map(|todo| show::step(todo, "content"))
        .collect()
}
