//! The session's own agent: starting and closing it, and turning its events into entries and inputs.

use goal_loop_agents::{self as agents, Access, Action, Answer, Event};
use goal_loop_machine::{AgentEvent, Input};
use goal_loop_platform::now;
use goal_loop_protocol::*;
use tokio_util::sync::CancellationToken;

use super::{AgentProcess, GoalLoopService, Setup, novelty, permissions, process::Signal};

/// Streamed text tells the machine that the agent lives, but no more often than this.
const HEARTBEAT: Millis = 200;

#[derive(Default)]
pub struct Slot {
    process: Option<AgentProcess>,
    /// Counts starts, so that a late errand can tell that its agent is gone.
    pub generation: u64,
    /// Cancelled when the old process is gone. Until then it holds the conversation, and can write files.
    pub closing: Option<CancellationToken>,
    wanted: bool,
    last_heartbeat: (Millis, bool),
}

impl Slot {
    pub async fn next(&mut self) -> (u64, Signal) {
        match &mut self.process {
            Some(process) => (self.generation, process.next().await),
            None => std::future::pending().await,
        }
    }

    pub fn is_down(&self) -> bool {
        self.process.is_none() && !self.wanted
    }

    pub fn send(&self, command: agents::Command) {
        if let Some(process) = &self.process {
            process.agent.send(command);
        }
    }

    pub fn answer(&self, request: String, answer: Answer) {
        self.send(agents::Command::Answer { request, answer });
    }
}

impl GoalLoopService {
    pub fn setup(&self, env: Env) -> ApiResult<Setup> {
        let state = &self.record.state;
        Ok(Setup {
            program: self.find_agent(&state.agent, &env)?,
            dir: self.record.dir().into(),
            env,
            model: state.model.clone(),
            conversation: state.conversation.clone(),
            access: Access::Work(state.permissions),
            scratch: self.context.session_dir(&self.record.id).join("agent"),
        })
    }

    pub(super) fn start_agent(&mut self) {
        self.agent.wanted = self.agent.closing.is_some();
        if self.agent.wanted {
            return;
        }
        match self.setup(self.work_env()) {
            Ok(setup) => {
                let process = AgentProcess::start(&self.context, setup);
                self.record.account = process.account;
                self.agent.process = Some(process);
            }
            Err(error) => {
                let (generation, exit) =
                    (self.agent.generation, Event::Exited(Fault::delivery(error.message)));
                self.handle().post(move |service| service.on_signal((generation, Signal::Event(exit))));
            }
        }
    }

    pub(super) fn close_agent(&mut self) {
        self.agent.generation += 1;
        self.agent.wanted = false;
        let Some(process) = self.agent.process.take() else { return };
        // A store fault here shows itself at the next commit.
        let _ = self.transcript.close_open_entries(true);
        let closing = self.agent.closing.insert(CancellationToken::new()).clone();
        let handle = self.handle();
        self.context.errands.spawn(async move {
            process.close().await;
            closing.cancel();
            handle.post(|service| {
                service.agent.closing = None;
                if service.agent.wanted {
                    service.start_agent();
                }
            });
        });
    }

    pub(super) fn prompt(&mut self, turn: u64, text: String) {
        self.agent.last_heartbeat = (now(), false);
        self.agent.send(agents::Command::Prompt { turn, text });
    }

    pub(super) fn on_signal(&mut self, (generation, signal): (u64, Signal)) {
        if generation != self.agent.generation {
            return;
        }
        match signal {
            Signal::Call(call) => self.on_tool_call(call),
            Signal::Event(event) => {
                let input = self.translate(event);
                if let Some(input) = self.or_halt(input) {
                    self.feed(input);
                }
                self.heartbeat();
            }
        }
    }

    /// Handles the events that the driver has already sent.
    pub(super) fn catch_up(&mut self) {
        while let Some(event) =
            self.agent.process.as_mut().and_then(|process| process.agent.events.try_recv().ok())
        {
            self.on_signal((self.agent.generation, Signal::Event(event)));
        }
    }

    fn heartbeat(&mut self) {
        let (last, was_running) = self.agent.last_heartbeat;
        let tool_running = self.transcript.tool_is_running();
        if tool_running != was_running || now() - last >= HEARTBEAT {
            self.agent.last_heartbeat = (now(), tool_running);
            self.feed(Input::Agent(AgentEvent::Alive { tool_running }));
        }
    }

    fn with_remedy(&self, fault: Fault) -> Fault {
        match &self.agent.process {
            Some(process) => process.with_remedy(fault),
            None => fault,
        }
    }

    fn translate(&mut self, event: Event) -> ApiResult<Option<Input>> {
        let event = match event {
            Event::Ready { .. } => AgentEvent::Ready,
            Event::Conversation(handle) => AgentEvent::Conversation(handle),
            Event::Accepted { turn } => AgentEvent::Accepted { turn },
            Event::UnaskedTurn => AgentEvent::UnaskedTurn,
            Event::RequestDropped { request } => AgentEvent::RequestDropped(request),
            Event::Background(running) => AgentEvent::Background(running),
            Event::Exited(fault) => AgentEvent::Exited(self.with_remedy(fault)),
            Event::Compacted => {
                self.notice(Level::Info, "The agent compacted its context.".into());
                AgentEvent::Compacted
            }
            Event::TurnEnded { turn, end } => {
                let last_words = self.transcript.take_last_words();
                self.transcript.close_open_entries(end != TurnEnd::Completed)?;
                let end = match end {
                    TurnEnd::Failed(fault) => TurnEnd::Failed(self.with_remedy(fault)),
                    end => end,
                };
                AgentEvent::TurnEnded { turn, end, last_words }
            }
            Event::Tool { key, parent, call, signature } => {
                let ended = (call.status != ToolStatus::Running).then(|| novelty::of_tool(&signature, &call));
                // Our own tools carry the model's words, and reworded text is never progress.
                let counts = call.tool != ToolKind::Goal;
                self.transcript.tool(key, parent.as_deref(), call)?;
                let Some(fingerprint) = ended else { return Ok(None) };
                AgentEvent::ToolEnded { fingerprint, novel: counts && self.is_novel(fingerprint)? }
            }
            Event::Request(request) => match self.screen(request) {
                Some(event) => event,
                None => return Ok(None),
            },
            Event::Usage(usage) => {
                return Ok(self.agent.process.as_ref().map(|process| Input::Spent(process.billed(usage))));
            }
            Event::Text { key, parent, thinking, text } => {
                return self.transcript.text(key, parent.as_deref(), thinking, text).map(|()| None);
            }
            Event::Plan(steps) => return self.transcript.plan(steps).map(|()| None),
            Event::Notice { level, text } => {
                return self.transcript.add(EntryBody::Notice { level, text }, None).map(|_| None);
            }
            Event::Alive => return Ok(None),
        };
        Ok(Some(Input::Agent(event)))
    }

    /// Allows what the session's permissions allow. The rest needs a person.
    fn screen(&self, agents::Request { id, title, detail, action }: agents::Request) -> Option<AgentEvent> {
        let state = &self.record.state;
        let checks = state.open_loop().map(|goal_loop| goal_loop.check_commands()).unwrap_or_default();
        if permissions::allows(Access::Work(state.permissions), &action, self.record.dir(), &checks) {
            self.agent.answer(id, Answer::Allow { answers: Vec::new() });
            return None;
        }
        let questions = match action {
            Action::Ask(questions) => questions,
            _ => Vec::new(),
        };
        Some(AgentEvent::Request { id, title, detail, questions })
    }

    pub(super) fn is_novel(&self, fingerprint: u64) -> ApiResult<bool> {
        match self.record.state.open_loop() {
            Some(goal_loop) => self.context.store.first_sight(&self.record.id, goal_loop.id, fingerprint),
            None => Ok(false),
        }
    }
}
