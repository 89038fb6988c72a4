//! Qwen Code.

mod account;
mod hidden;
mod launch;

use std::collections::HashSet;

use goal_loop_platform::process::Spec;
use goal_loop_protocol::{Level, Millis, Permissions, ToolKind};
use serde_json::{Value, json};

pub(super) use self::account::{account, signed_in};
use super::approvals;
use super::faults::{self, Retry};
use super::handshake::{self, Abilities, Offer};
use super::preset::Preset;
use super::session::Session;
use super::spend::{Ledger, Tokens};
use super::telemetry::{self, Telemetry};
use super::transcript::Call;
use super::updates::{PERMISSION, UPDATE};
use crate::fault::classify;
use crate::json::Json;
use crate::rpc::{Message, Reply, Rpc};
use crate::{Access, Action, Answer, Event, Fault, Launch, TurnEnd};

pub(crate) const AUTO_ASKS_FOR: &str = "Little: Qwen Code's own classifier allows or blocks each command, and asks \
                                        only when it cannot decide or keeps blocking.";

const UNASKED_ERROR: &str = "[notification error] ";

pub(super) struct Qwen {
    telemetry: Telemetry,
    ledger: Ledger,
    background_agents: Vec<String>,
    /// After a cancel, it keeps the reports of background work for the next prompt.
    withholds_reports: bool,
    questions: HashSet<String>,
    /// A denial ends its turn, so the turn is carried on with this note.
    denial: Option<String>,
    /// A turn of its own that fails is still reported as finished.
    unasked_fault: Option<Fault>,
}

impl Preset for Qwen {
    async fn start(launch: &Launch) -> Result<(Self, Spec), Fault> {
        let mut spec = launch::spec(launch).await?;
        let telemetry = Telemetry::listen().await?;
        telemetry.attach("QWEN", &mut spec.env);
        let qwen = Self {
            telemetry,
            ledger: Ledger::default(),
            background_agents: Vec::new(),
            withholds_reports: false,
            questions: HashSet::new(),
            denial: None,
            unasked_fault: None,
        };
        Ok((qwen, spec))
    }

    /// Asks to be told of background work.
    fn greeting(&self) -> Value {
        json!({"qwen.daemon.activeWorkHeartbeat": {"v": 1, "intervalMs": 60_000}})
    }

    async fn prepare(&mut self, session: &mut Session<'_>, offer: &Offer) -> Result<(), Fault> {
        Telemetry::admit_diversion("QWEN", &account::user_settings(&session.launch.env), session);
        if session.launch.conversation.is_some() {
            // The user may have given this conversation a goal in Qwen Code itself.
            let _ =
                session.rpc.call("qwen/control/session/goal/clear", json!({"sessionId": session.id})).await?;
        }
        let mode = match session.launch.access {
            Access::Work(Permissions::Auto) => "auto",
            Access::Work(Permissions::Full) => "yolo",
            _ => "default",
        };
        if let Err(refusal) = offer.modes().select(mode, session).await? {
            let why = faults::read(&refusal).message;
            session.notice(Level::Warning, format!("Qwen Code refused its {mode} mode, and will ask: {why}"));
        }
        let remedy = "Check that `mcp.allowed` and `mcp.excluded` in its settings admit \"goal\", and \
                      that it trusts this folder if its folder trust is on.";
        handshake::expect_tools(session.launch, remedy).await
    }

    async fn news(&mut self) -> Result<Value, Fault> {
        self.telemetry.next().await
    }

    async fn hear(&mut self, record: Value, session: &mut Session<'_>) -> Result<(), Fault> {
        let is_aside = record["prompt_id"].text().starts_with("side-query");
        if record["event"] == "api_response" {
            let tokens = telemetry::tokens(&record);
            let usage = if is_aside { self.ledger.add(tokens) } else { self.ledger.confirm(tokens) };
            session.emit(usage.map_or(Event::Alive, Event::Usage));
        } else if record["session.id"] != session.id {
            // A copy of Qwen Code that one of the agent's commands has started.
        } else if record["event"] == "api_retry" && !is_aside {
            let delay = record["retry_delay_ms"].as_f64().unwrap_or_default();
            let retry = Retry {
                message: record["error_message"].text().into(),
                attempt: record["attempt_number"].count(),
                at: record["at"].count() as Millis + delay as Millis,
                // Its own delays are random, and so never whole.
                is_reset: record["status_code"] == 429 && delay.fract() == 0.0,
            };
            retry.judge(session);
        } else if telemetry::is_compaction(&record) {
            session.emit(Event::Compacted);
        }
        Ok(())
    }

    fn intercept(&mut self, message: Message, session: &mut Session) -> Option<Message> {
        match &message {
            Message::Request { id, method, .. } if method == "_qwencode/start_turn" => {
                session.rpc.respond(id, json!({"accepted": !session.in_turn()}));
                session.begin_unasked_turn();
            }
            Message::Request { id, method, params }
                if method == PERMISSION && params["toolCall"]["_meta"]["qwenQuestions"].is_array() =>
            {
                let request = approvals::questions(&params["toolCall"]["_meta"]["qwenQuestions"]);
                self.questions.insert(request.id.clone());
                approvals::ask(id.clone(), params, request, &Call::default(), session);
            }
            // Its subagents edit any file unasked, whatever the rules say, so starting one is the request.
            Message::Request { id, method, params }
                if method == PERMISSION && params["toolCall"]["_meta"]["toolName"] == "agent" =>
            {
                let task = params["toolCall"]["rawInput"]["prompt"].text().into();
                let title = "Start a subagent, which may edit any file without asking";
                let request = approvals::request(title, task, Action::Other);
                approvals::ask(id.clone(), params, request, &Call::default(), session);
            }
            Message::Notification { method, params } => match &**method {
                "_qwencode/end_turn" if session.in_unasked_turn() => {
                    let end = self.unasked_fault.take().map_or(TurnEnd::Completed, TurnEnd::Failed);
                    self.end_turn(end, session);
                }
                "qwen/notify/channel/active-work" => self.note_background(params, session),
                UPDATE if session.has_begun() => {
                    return self.note_update(&params["update"], session).then_some(message);
                }
                _ => return Some(message),
            },
            _ => return Some(message),
        }
        None
    }

    fn parent(&self, update: &Value) -> Option<String> {
        update["_meta"]["parentToolCallId"].as_str().map(String::from)
    }

    fn complete_call(&self, call: &mut Call, update: &Value, _: &Launch) {
        if let Some(name) = update["_meta"]["toolName"].as_str() {
            call.name = name.into();
        }
        if call.name == "agent" {
            call.kind = ToolKind::Subagent;
        }
        // The text for the model holds a process id, which would make every result look new.
        let result = &update["rawOutput"];
        if result["type"] == "shell_result" && result["exitCode"].is_number() {
            call.output = result["output"].text().into();
        }
    }

    async fn answer(
        &mut self,
        request: &str,
        answer: Answer,
        session: &mut Session<'_>,
    ) -> Result<(), Fault> {
        let mut by_index = Value::Null;
        match (&answer, self.questions.remove(request)) {
            (Answer::Allow { answers }, true) => {
                by_index =
                    answers.iter().enumerate().map(|(index, text)| (index.to_string(), &**text)).collect();
            }
            (Answer::Deny { note }, _) if session.in_turn() && session.requests.contains_key(request) => {
                self.denial = Some(note.clone());
            }
            _ => {}
        }
        approvals::answer(request, &answer, by_index, session);
        Ok(())
    }

    fn interrupt(&mut self, session: &mut Session) {
        for agent in self.background_agents.drain(..) {
            let params = json!({"sessionId": session.id, "taskId": agent, "taskKind": "agent"});
            session.rpc.request("qwen/control/session/task/cancel", params);
        }
    }

    fn finish(&mut self, reply: Reply, session: &mut Session) {
        self.end_turn(faults::outcome_or_overflow(&reply), session);
    }

    async fn fork(rpc: &mut Rpc, abilities: &Abilities, launch: &Launch) -> Option<String> {
        handshake::reopen(rpc, abilities, launch, json!([])).await.ok()?;
        let branch = rpc.call("qwen/control/session/branch", json!({"sessionId": launch.conversation}));
        branch.await.ok()?.ok()?["newSessionId"].as_str().map(String::from)
    }
}

impl Qwen {
    fn end_turn(&mut self, end: TurnEnd, session: &mut Session) {
        self.withholds_reports = session.is_cancelling();
        if self.withholds_reports {
            session.set_background(!self.background_agents.is_empty());
        }
        match self.denial.take() {
            Some(note) if end == TurnEnd::Completed && !session.is_cancelling() => session.send(&format!(
                "<system-reminder>\nYour last request was denied. {note}\n</system-reminder>"
            )),
            _ => session.end_turn(end),
        }
    }

    fn note_background(&mut self, params: &Value, session: &mut Session) {
        let holds: Vec<_> =
            params["sessions"].items().iter().flat_map(|work| work["holds"].items()).collect();
        let agents = holds.iter().filter(|hold| hold["category"] == "agent");
        self.background_agents = agents.map(|hold| hold["id"].text().into()).collect();
        let will_report = !holds.is_empty() && (session.in_turn() || !self.withholds_reports);
        session.set_background(will_report || !self.background_agents.is_empty());
    }

    /// Returns whether the update also belongs in the transcript as it is.
    fn note_update(&mut self, update: &Value, session: &mut Session) -> bool {
        let meta = &update["_meta"];
        if let Some(usage) = meta.get("usage") {
            let tokens =
                Tokens::read(usage, "inputTokens", "cachedReadTokens", "outputTokens", "totalTokens");
            session.emit(self.ledger.announce(tokens).map_or(Event::Alive, Event::Usage));
        }
        let text = update["content"]["text"].text();
        let is_main_message =
            update["sessionUpdate"] == "agent_message_chunk" && self.parent(update).is_none();
        match meta["source"].text() {
            // The model's own words in such a turn always have a source.
            "" if session.in_unasked_turn() && is_main_message && text.starts_with(UNASKED_ERROR) => {
                self.unasked_fault = Some(classify(None, &text[UNASKED_ERROR.len()..]));
                false
            }
            // Not the model's words. The telemetry tells of this compaction, and of those that this does not.
            "" if is_main_message
                && text.starts_with("IMPORTANT: This conversation")
                && text.contains("(compressed from:") =>
            {
                false
            }
            "background_task_completed" => {
                session.notice(Level::Info, text);
                false
            }
            // It repeats that notice.
            "background_notification" => false,
            _ => true,
        }
    }
}
