//! OpenCode's permission requests and questions. They are answered through its server, which hears
//! those of subagents too, and takes a note with a denial.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Component, Path, PathBuf};

use goal_loop_protocol::ToolKind;
use reqwest::Method;
use serde_json::{Value, json};

use super::parts;
use super::rules::OUTSIDE;
use super::server::Server;
use crate::acp::approvals::{self, Pending};
use crate::acp::session::Session;
use crate::acp::transcript::Call;
use crate::json::Json;
use crate::{Access, Action, Answer, Event, Fault, Request};

#[derive(Default)]
pub(super) struct Requests {
    pub open_folders: Vec<PathBuf>,
    /// A request may come before the arguments of its call, which say what it would do.
    incomplete: Vec<Value>,
    unsettled: HashMap<String, Asked>,
    /// A call that reaches outside the folder asks twice for the same thing.
    allowed: HashSet<String>,
    /// The main session's requests, which ACP repeats one at a time, and the repeat that is open.
    repeated: VecDeque<String>,
    repeat: Option<Value>,
}

struct Asked {
    /// 0 for a permission.
    questions: usize,
    /// The call and its action.
    subject: String,
    reaches_outside: bool,
}

impl Requests {
    pub fn asked(&mut self, news: &Value, is_main: bool) {
        let (id, questions) = (news["id"].text(), news["questions"].items().len());
        if is_main && news["permission"].is_string() {
            self.repeated.push_back(id.into());
        }
        let reaches_outside = news["permission"] == OUTSIDE;
        self.unsettled.insert(id.into(), Asked { questions, reaches_outside, subject: String::new() });
        self.incomplete.push(news.clone());
    }

    pub fn settled(&mut self, request: &str, session: &mut Session) {
        self.unsettled.remove(request);
        if session.requests.remove(request).is_some() {
            session.emit(Event::RequestDropped { request: request.into() });
        }
        self.close_repeat(session);
    }

    pub fn echoed(&mut self, id: Value, session: &Session) {
        self.repeat = Some(id);
        self.close_repeat(session);
    }

    /// Any answer to the repeat would decide a request that is still open, so it waits until none can.
    fn close_repeat(&mut self, session: &Session) {
        if self.repeated.front().is_some_and(|request| !self.unsettled.contains_key(request))
            && let Some(id) = self.repeat.take()
        {
            self.repeated.pop_front();
            approvals::respond(&id, None, Value::Null, session);
        }
    }

    /// A cancel ends requests without a word.
    pub fn forget(&mut self, session: &Session) {
        self.unsettled.clear();
        self.allowed.clear();
        self.close_repeat(session);
    }

    /// Passes on the requests that can now be described.
    pub async fn advance(&mut self, server: &Server, session: &mut Session<'_>) -> Result<(), Fault> {
        for news in std::mem::take(&mut self.incomplete) {
            let id = news["id"].text();
            let Some(asked) = self.unsettled.get_mut(id) else { continue };
            let Some(request) = describe(&news, session) else {
                self.incomplete.push(news);
                continue;
            };
            asked.subject = format!("{} {:?}", news.get("tool").unwrap_or(&news["id"]), request.action);
            if session.launch.access == Access::ReadOnly {
                let note = "A reviewer may only read the folder.".into();
                self.reply(id, Answer::Deny { note }, server).await?;
            } else if self.allowed.contains(&asked.subject) || self.is_open(&news) {
                self.reply(id, Answer::Allow { answers: Vec::new() }, server).await?;
            } else if !session.is_cancelling() {
                session.requests.insert(id.into(), Pending::Aside);
                session.emit(Event::Request(Request { id: id.into(), ..request }));
            }
        }
        Ok(())
    }

    fn is_open(&self, news: &Value) -> bool {
        let is_open = |pattern: &Value| {
            let path = Path::new(pattern.text());
            path.components().all(|part| part != Component::ParentDir)
                && self.open_folders.iter().any(|folder| path.starts_with(folder))
        };
        news["permission"] == OUTSIDE && news["patterns"].items().iter().all(is_open)
    }

    pub async fn answer(
        &mut self,
        request: &str,
        answer: Answer,
        server: &Server,
        session: &mut Session<'_>,
    ) -> Result<(), Fault> {
        if session.requests.remove(request).is_none() {
            return Ok(());
        }
        if let (Answer::Allow { .. }, Some(asked)) = (&answer, self.unsettled.get(request))
            && asked.reaches_outside
        {
            self.allowed.insert(asked.subject.clone());
        }
        self.reply(request, answer, server).await
    }

    async fn reply(&self, request: &str, answer: Answer, server: &Server) -> Result<(), Fault> {
        let questions = self.unsettled.get(request).map_or(0, |asked| asked.questions);
        let (kind, body) = match (answer, questions) {
            (Answer::Allow { .. }, 0) => ("permission", json!({"reply": "once"})),
            (Answer::Deny { note }, 0) => ("permission", json!({"reply": "reject", "message": note})),
            (Answer::Allow { answers }, _) => {
                ("question", json!({"answers": answers.iter().map(|text| [text]).collect::<Vec<_>>()}))
            }
            // Rejecting a question takes no note.
            (Answer::Deny { note }, _) => {
                ("question", json!({"answers": vec![[format!("(No answer.) {note}")]; questions]}))
            }
        };
        server.send(Method::POST, &format!("/{kind}/{request}/reply"), body).await
    }
}

/// None while the call's arguments are still to come.
fn describe(news: &Value, session: &mut Session) -> Option<Request> {
    if news["questions"].is_array() {
        return Some(approvals::questions(&news["questions"]));
    }
    let launch = session.launch;
    let Some(id) = news["tool"]["callID"].as_str() else {
        let input = json!({"patterns": news["patterns"], "details": news["metadata"]});
        let call = Call { name: news["permission"].text().into(), input, ..Call::default() };
        return Some(approvals::describe(&call, launch));
    };
    let mut call = session.transcript.running(id).filter(|call| !call.input.is_null())?.clone();
    if call.kind == ToolKind::Edit {
        parts::add_changes(&mut call, &news["metadata"], &launch.dir);
        session.transcript.call(id, call.clone());
    }
    let mut request = approvals::describe(&call, launch);
    // The files of a patch are told only with the request to edit them.
    if call.name == "apply_patch" && news["permission"] != "edit" {
        request.action = Action::Other;
    }
    Some(request)
}
