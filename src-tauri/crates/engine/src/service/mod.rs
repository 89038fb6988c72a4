//! One task for each session. It takes commands, agent events, tool calls and timers in order, feeds
//! them to the loop machine, records the result, acts on it and announces it. It lives only while
//! there is something to do.

mod agent;
mod checkpoints;
mod commands;
mod handle;
mod jobs;
mod novelty;
mod permissions;
mod process;
mod review;
mod tools;
mod transcript;
mod waits;

use std::{sync::Arc, time::Duration};

use goal_loop_machine::{Effect, Input, Output, Session, World};
use goal_loop_platform::now;
use goal_loop_protocol::*;
use tokio_util::task::AbortOnDropHandle;

use crate::{
    alerts,
    context::Context,
    store::{Durability, Fork, Record},
};
pub use checkpoints::SharedCheckpoints;
use handle::{Errand, Queue};
pub use handle::{Handle, WeakHandle};
pub use process::{AgentProcess, Setup};
use transcript::Transcript;
pub use waits::PathWatch;

/// While work runs, the machine is told the time this often. A much later tick means that we slept.
const WORKING_TICK: Millis = 2000;
/// Timers stand still while the computer sleeps, so a long wait looks at the wall clock this often.
const WAITING_TICK: Millis = 30_000;
const SLEEP_THRESHOLD: Millis = 3000;
const TITLE_BYTES: usize = 80;
const INTERNAL_ERROR: &str = "Goal Loop hit an internal error. Resume to carry on, and please report it.";

pub struct GoalLoopService {
    context: Arc<Context>,
    handle: WeakHandle,
    pub record: Record,
    pub checkpoints: SharedCheckpoints,
    transcript: Transcript,
    agent: agent::Slot,
    job: Option<AbortOnDropHandle<()>>,
    watch: Option<AbortOnDropHandle<()>>,
    next_tick: Option<Millis>,
    /// The record is newer than the store, which could not be written.
    unsaved: bool,
    retired: bool,
}

impl GoalLoopService {
    pub fn spawn(context: Arc<Context>, record: Record) -> ApiResult<Handle> {
        let (handle, queue) = Handle::new();
        let service = Self {
            transcript: Transcript::open(context.clone(), record.id.clone())?,
            checkpoints: SharedCheckpoints::new(&context, &record),
            handle: handle.downgrade(),
            context,
            record,
            agent: agent::Slot::default(),
            job: None,
            watch: None,
            next_tick: None,
            unsaved: false,
            retired: false,
        };
        tokio::spawn(service.run(handle.clone(), queue));
        Ok(handle)
    }

    async fn run(mut self, handle: Handle, mut queue: Queue) {
        let mut own_handle = Some(handle);
        if self.record.state.has_leftovers() {
            self.close_leftovers();
            self.feed(Input::Recover { resuming: self.context.settings.get().values.resume_after_restart });
        }
        while !self.retired {
            if let Some(handle) = own_handle.take_if(|_| self.is_at_rest()) {
                self.context.hub.forget(&self.record.id);
                self.checkpoints.release(handle);
            }
            let tick = self.next_tick.map(|at| Duration::from_millis((at - now()).max(0).unsigned_abs()));
            let errand: Errand = tokio::select! {
                posted = queue.recv() => {
                    let Some((handle, errand)) = posted else { return };
                    own_handle = Some(handle);
                    errand
                }
                signal = self.agent.next() => Box::new(|service| service.on_signal(signal)),
                () = tokio::time::sleep(tick.unwrap_or_default()), if tick.is_some() => Box::new(|_| {}),
            };
            // A bug in one step must pause the loop with a reason, not leave it looking active.
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                self.tick_if_due();
                errand(&mut self);
            }));
            if outcome.is_err() {
                self.halt(INTERNAL_ERROR);
            }
        }
    }

    /// Nothing runs or is due, and a service made from the store would be the same as this one.
    fn is_at_rest(&self) -> bool {
        !self.record.state.has_leftovers()
            && self.agent.is_down()
            && self.next_tick.is_none()
            && !self.unsaved
    }

    fn handle(&self) -> Handle {
        self.handle.upgrade().expect("a service holds a handle while it acts")
    }

    fn tick_if_due(&mut self) {
        let Some(late) = self.next_tick.map(|due| now() - due).filter(|late| *late >= 0) else { return };
        self.next_tick = None;
        self.flush_transcript();
        self.feed(Input::Tick { asleep: if late > SLEEP_THRESHOLD { late } else { 0 } });
    }

    /// For inputs that nobody waits on. They cannot be refused, and a store fault halts the session.
    pub fn feed(&mut self, input: Input) {
        let _ = self.step(input);
    }

    /// Record, then act, then announce. Returns what a tool call tells the model.
    pub fn step(&mut self, input: Input) -> ApiResult<String> {
        let is_heartbeat = input.is_heartbeat();
        let from_user = matches!(input, Input::User(_));
        let (state, output) = self.next_state(input)?;

        let before = std::mem::replace(&mut self.record.state, state);
        if before.agent != self.record.state.agent {
            self.record.account = self.present_account();
        }
        if !(is_heartbeat && output.facts.is_empty() && output.effects.is_empty()) {
            let sends_prompt = output.effects.iter().any(|effect| matches!(effect, Effect::Prompt { .. }));
            let changes_state = output.facts.iter().any(|fact| matches!(fact, EntryBody::State { .. }));
            let durability = if from_user || sends_prompt || changes_state {
                Durability::PowerLoss
            } else {
                Durability::Crash
            };
            let entries = self.commit(output.facts, durability).inspect_err(|error| {
                self.record.state = before;
                self.halt(&error.message);
            })?;
            output.effects.into_iter().for_each(|effect| self.act(effect));
            entries.into_iter().for_each(|entry| self.transcript.announce(entry));
            self.announce();
        }
        self.schedule_tick();
        Ok(output.reply)
    }

    fn next_state(&self, input: Input) -> ApiResult<(Session, Output)> {
        let settings = self.context.settings.get();
        let world = World { settings: &settings.values, app_is_open: self.context.hub.app_is_open() };
        self.record.state.step(input, now(), world)
    }

    fn commit(&mut self, facts: Vec<EntryBody>, durability: Durability) -> ApiResult<Vec<Entry>> {
        for fact in &facts {
            match fact {
                EntryBody::User { text } | EntryBody::LoopStarted { goal: text, .. }
                    if self.record.title.is_empty() =>
                {
                    self.record.title = title_from(text);
                }
                EntryBody::State { state, reason, .. } => {
                    tracing::info!(session = self.record.id, %state, ?reason, "loop");
                }
                _ => {}
            }
        }
        if !facts.is_empty() {
            self.record.updated_at = self.context.store.stamp();
            self.transcript.flush()?;
        }
        let entries: Vec<_> = facts.into_iter().map(|fact| self.transcript.number(fact, None)).collect();
        self.context.store.commit(&self.record, &entries, durability)?;
        self.unsaved = false;
        Ok(entries)
    }

    /// Stores and announces a change to what the machine does not own.
    pub fn amend(&mut self, change: impl FnOnce(&mut Record)) -> ApiResult<SessionView> {
        let mut record = self.record.clone();
        change(&mut record);
        self.context.store.commit(&record, &[], Durability::PowerLoss)?;
        self.record = record;
        self.announce();
        Ok(self.record.view())
    }

    fn announce(&self) {
        self.context.hub.announce(Event::Session { session: Box::new(self.record.view()) });
    }

    fn act(&mut self, effect: Effect) {
        match effect {
            Effect::StartAgent => self.start_agent(),
            Effect::CloseAgent => self.close_agent(),
            Effect::Prompt { turn, text } => self.prompt(turn, text),
            Effect::Interrupt => self.agent.send(goal_loop_agents::Command::Interrupt),
            Effect::Allow { request, answers } => {
                self.agent.answer(request, goal_loop_agents::Answer::Allow { answers })
            }
            Effect::Deny { request, note } => {
                self.agent.answer(request, goal_loop_agents::Answer::Deny { note })
            }
            Effect::StartJob { ticket, job } => self.job = Some(self.start_job(ticket, job)),
            Effect::CancelJob => self.job = None,
            Effect::Watch { ticket, wait } => self.watch = Some(self.start_watch(ticket, wait)),
            Effect::CancelWatch => self.watch = None,
            Effect::Notify { title, body } => self.alert(title, body),
        }
    }

    pub fn alert(&self, title: String, body: String) {
        let sent = alerts::send(self.context.clone(), self.record.view(), title, body);
        let handle = self.handle();
        self.context.errands.spawn(async move {
            if let Err(cause) = sent.await {
                handle.notice(Level::Warning, format!("The webhook failed: {cause}"));
            }
        });
    }

    fn schedule_tick(&mut self) {
        let state = &self.record.state;
        let pulse = match state.activity() {
            Activity::Idle => state.is_live().then_some(WAITING_TICK),
            _ => Some(WORKING_TICK),
        };
        let pulse = pulse.map(|pulse| (now() + pulse).min(self.next_tick.unwrap_or(Millis::MAX)));
        self.next_tick = pulse.into_iter().chain(state.deadline(&self.context.settings.get().values)).min();
    }

    /// Nothing may run that cannot be recorded, so everything stops and the pause is held in memory.
    fn halt(&mut self, cause: &str) {
        let was_working = self.record.view().is_working();
        let settings = self.context.settings.get();
        let world = World { settings: &settings.values, app_is_open: false };
        self.record.state = self.record.state.halted_by(cause, now(), world);
        self.unsaved = true;
        (self.job, self.watch, self.next_tick) = (None, None, None);
        self.close_agent();
        if was_working {
            self.alert("Stopped by an error".into(), cause.into());
        }
        self.announce();
    }

    fn or_halt<T: Default>(&mut self, result: ApiResult<T>) -> T {
        result.inspect_err(|error| self.halt(&error.message)).unwrap_or_default()
    }

    pub fn notice(&mut self, level: Level, text: String) {
        let added = self.transcript.add(EntryBody::Notice { level, text }, None).map(drop);
        self.or_halt(added);
    }

    /// Brings the store up to date with streamed text.
    pub fn flush_transcript(&mut self) {
        let flushed = self.transcript.flush();
        self.or_halt(flushed);
    }

    pub fn fork_transcript(&mut self) -> Fork {
        self.flush_transcript();
        self.transcript.fork()
    }

    /// Marks the tool calls that will never report back, after a restart or in a new branch.
    pub fn close_leftovers(&self) {
        self.transcript.close_leftovers();
    }

    /// Ends all processes and the task. A live loop is left `paused(interrupted)`.
    pub fn retire(&mut self, record_it: bool) {
        (self.job, self.watch) = (None, None);
        self.close_agent();
        self.retired = true;
        if record_it && self.record.state.has_leftovers() {
            self.feed(Input::Recover { resuming: false });
        }
    }
}

fn title_from(text: &str) -> String {
    let mut lines = text.lines().map(|line| line.trim_start_matches('#').trim());
    head(lines.find(|line| !line.is_empty()).unwrap_or_default(), TITLE_BYTES)
}
