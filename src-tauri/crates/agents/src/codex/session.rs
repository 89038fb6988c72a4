//! One thread, with those of its subagents, in a Codex process that is up.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::path::PathBuf;

use goal_loop_protocol::Level;
use serde_json::{Value, json};

use super::failure::{self, Trouble};
use super::requests;
use super::spend::Spend;
use super::transcript::Transcript;
use crate::agent::Link;
use crate::json::Json;
use crate::rpc::{METHOD_NOT_FOUND, Message, Rpc};
use crate::show;
use crate::turns::Turns;
use crate::{Answer, Command, Event, Fault, Launch, TurnEnd};

pub(super) struct Session {
    rpc: Rpc,
    dir: PathBuf,
    thread: String,
    /// Whether the engine knows the thread's id. One that never had a prompt cannot be resumed.
    saved: bool,
    turns: Turns,
    /// Codex's id for the turn that we asked for.
    asked: Option<String>,
    /// The turn of each thread that has one. It is empty from a subagent's birth until its turn starts.
    running: HashMap<String, String>,
    /// Every thread that has had a turn.
    begun: HashSet<String>,
    /// From an interrupt until the next prompt, every turn that starts is interrupted too.
    halted: bool,
    background: bool,
    trouble: Trouble,
    transcript: Transcript,
    spend: Spend,
    /// The id, method and parameters of each unanswered request.
    requests: HashMap<String, (Value, String, Value)>,
    out: Vec<Event>,
}

impl Session {
    pub fn new(rpc: Rpc, launch: &Launch, thread: String) -> Self {
        Self {
            rpc,
            dir: launch.dir.clone(),
            thread,
            saved: false,
            turns: Turns::default(),
            asked: None,
            running: HashMap::new(),
            begun: HashSet::new(),
            halted: false,
            background: false,
            trouble: Trouble::default(),
            transcript: Transcript::new(launch.dir.clone()),
            spend: Spend::default(),
            requests: HashMap::new(),
            out: Vec::new(),
        }
    }

    pub async fn run(mut self, link: &mut Link) -> Result<Infallible, Fault> {
        loop {
            tokio::select! {
                command = link.command() => self.obey(command),
                message = self.rpc.next() => match message? {
                    Message::Notification { method, params } => self.hear(&method, &params).await?,
                    Message::Request { id, method, params } => self.request(id, method, params),
                    Message::Response { .. } => {}
                },
            }
            if let Some((turn, text)) = self.turns.next_prompt() {
                self.prompt(turn, &text).await?;
            }
            let background = self.running.keys().any(|thread| *thread != self.thread);
            if std::mem::replace(&mut self.background, background) != background {
                self.out.push(Event::Background(background));
            }
            for event in self.out.drain(..) {
                link.emit(event).await;
            }
        }
    }

    async fn prompt(&mut self, turn: u64, text: &str) -> Result<(), Fault> {
        self.halted = false;
        let params = json!({"threadId": self.thread, "input": [{"type": "text", "text": text}]});
        match self.rpc.call("turn/start", params).await? {
            Ok(started) => {
                self.asked = Some(started["turn"]["id"].text().into());
                if !std::mem::replace(&mut self.saved, true) {
                    self.out.push(Event::Conversation(self.thread.clone()));
                }
                self.out.push(Event::Accepted { turn });
            }
            Err(refusal) => {
                let fault = failure::refused("turn/start", &refusal.message);
                self.out.extend(self.turns.end(TurnEnd::Failed(fault)));
            }
        }
        Ok(())
    }

    fn obey(&mut self, command: Command) {
        match command {
            Command::Prompt { turn, text } => self.turns.hold(turn, text),
            Command::Interrupt => {
                self.turns.interrupt();
                self.halted = true;
                for thread in self.running.keys().cloned().collect::<Vec<_>>() {
                    self.interrupt(&thread);
                }
            }
            Command::Answer { request, answer } => {
                if let Some((id, method, params)) = self.requests.remove(&request) {
                    if let Some(note) = requests::note(&method, &params, &answer) {
                        self.rpc.request("thread/inject_items", note);
                    }
                    self.rpc.respond(&id, requests::response(&method, &params, answer));
                }
            }
            Command::IsSubagent { meta, reply } => {
                let _ = reply.send(meta["threadId"].as_str().is_some_and(|thread| thread != self.thread));
            }
        }
    }

    fn interrupt(&mut self, thread: &str) {
        if let Some(turn) = self.running.get(thread).filter(|turn| !turn.is_empty()) {
            self.rpc.request("turn/interrupt", json!({"threadId": thread, "turnId": turn}));
        }
    }

    async fn hear(&mut self, method: &str, params: &Value) -> Result<(), Fault> {
        let (thread, key, delta) =
            (params["threadId"].text(), params["itemId"].text(), params["delta"].text());
        let main = thread == self.thread;
        match method {
            "turn/started" => self.turn_started(thread, params["turn"]["id"].text()),
            "turn/completed" => self.turn_completed(thread, &params["turn"]).await?,
            "item/started" => self.item_started(thread, &params["item"]),
            "item/completed" if params["item"]["type"] == "contextCompaction" => {
                self.out.extend(main.then_some(Event::Compacted));
            }
            "item/completed" => self.out.extend(self.transcript.completed(thread, &params["item"])),
            "rawResponseItem/completed" => self.out.extend(self.transcript.raw(thread, &params["item"])),
            "item/agentMessage/delta" | "item/plan/delta" => {
                self.out.push(self.transcript.delta(thread, key, false, delta));
            }
            "item/reasoning/summaryTextDelta" | "item/reasoning/textDelta" => {
                self.out.push(self.transcript.delta(thread, key, true, delta));
            }
            "item/reasoning/summaryPartAdded" if params["summaryIndex"].count() > 0 => {
                self.out.push(self.transcript.delta(thread, key, true, "\n\n"));
            }
            "item/commandExecution/outputDelta" => self.out.extend(self.transcript.output(key, delta)),
            "item/mcpToolCall/progress" | "item/fileChange/patchUpdated" => self.out.push(Event::Alive),
            "turn/plan/updated" if main => self.out.push(Event::Plan(
                params["plan"].items().iter().map(|item| show::step(item, "step")).collect(),
            )),
            "thread/tokenUsage/updated" => {
                let in_turn = self.running.get(thread).is_some_and(|turn| params["turnId"] == *turn);
                if let Some(usage) = self.spend.count(thread, &params["tokenUsage"], in_turn) {
                    self.trouble.model_answered();
                    self.out.push(Event::Usage(usage));
                }
            }
            "account/rateLimits/updated" => self.trouble.rate_limits(&params["rateLimits"]),
            "error" if main && params["willRetry"] == true => self.retry(thread, &params["error"]),
            "serverRequest/resolved" => {
                let dropped = self.requests.remove_entry(&params["requestId"].to_string());
                self.out.extend(dropped.map(|(request, _)| Event::RequestDropped { request }));
            }
            "warning" | "guardianWarning" | "configWarning" => {
                let text = params["message"].as_str().unwrap_or(params["summary"].text()).into();
                self.out.push(Event::Notice { level: Level::Warning, text });
            }
            _ => {}
        }
        Ok(())
    }

    fn retry(&mut self, thread: &str, error: &Value) {
        if self.trouble.retry(error).is_some_and(|fault| self.turns.give_up(fault)) {
            self.interrupt(thread);
        }
    }

    fn item_started(&mut self, thread: &str, item: &Value) {
        // The main turn may end before the subagent's begins.
        if let Some(born) = item["agentThreadId"].as_str().filter(|_| item["kind"] == "started")
            && !self.begun.contains(born)
        {
            self.running.insert(born.into(), String::new());
        }
        self.out.push(self.transcript.started(thread, item).unwrap_or(Event::Alive));
    }

    fn turn_started(&mut self, thread: &str, turn: &str) {
        self.running.insert(thread.into(), turn.into());
        self.begun.insert(thread.into());
        if thread == self.thread {
            self.out.extend(self.turns.working());
        }
        if self.halted {
            if thread == self.thread {
                self.turns.interrupt();
            }
            self.interrupt(thread);
        }
    }

    async fn turn_completed(&mut self, thread: &str, turn: &Value) -> Result<(), Fault> {
        self.running.remove(thread);
        if self.halted {
            self.end_commands(thread).await?;
        }
        if thread != self.thread {
            self.out.extend(self.transcript.subagent_ended(thread, turn, &Trouble::default().end(turn)));
        } else if self.asked.as_ref().is_none_or(|asked| turn["id"] == *asked) {
            self.asked = None;
            let end = std::mem::take(&mut self.trouble).end(turn);
            self.out.extend(self.transcript.calls.finish_turn(None, end == TurnEnd::Completed));
            self.out.extend(self.turns.end(end));
        }
        Ok(())
    }

    /// Commands survive an interrupt. Those of earlier turns, such as a server, are left running.
    async fn end_commands(&mut self, thread: &str) -> Result<(), Fault> {
        let alive = self.rpc.call("thread/backgroundTerminals/list", json!({"threadId": thread})).await?;
        for command in alive.unwrap_or_default()["data"].items() {
            if self.transcript.calls.open(command["itemId"].text()).is_some() {
                let params = json!({"threadId": thread, "processId": command["processId"]});
                self.rpc.request("thread/backgroundTerminals/terminate", params);
            }
        }
        Ok(())
    }

    fn request(&mut self, id: Value, method: String, params: Value) {
        let edit = self.transcript.edits.get(params["itemId"].text());
        if let Some(request) = requests::describe(&id, &method, &params, edit, &self.dir) {
            self.requests.insert(request.id.clone(), (id, method, params));
            self.out.push(Event::Request(request));
        } else if method == requests::FORM {
            self.out.push(show::declined_form(params["serverName"].text(), params["message"].text()));
            self.rpc.respond(&id, requests::response(&method, &params, Answer::Deny { note: String::new() }));
        } else {
            self.rpc.refuse(&id, METHOD_NOT_FOUND, &format!("Goal Loop does not support {method}."));
        }
    }
}
