//! A session's stored state. Renaming or removing a field here needs a store migration.

use goal_loop_protocol::*;
use serde::{Deserialize, Serialize};

use crate::{Job, Loop, WaitSpec};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Session {
    pub agent: String,
    pub model: Option<String>,
    /// The driver's handle for resuming.
    pub conversation: Option<String>,
    pub permissions: Permissions,
    pub approval_timeout: Span,
    pub checkpoints: bool,
    /// The open loop, or else the last one.
    pub goal_loop: Option<Loop>,
    pub outbox: Vec<OutboxMessage>,
    pub unseen: bool,
    /// The folder at the latest checkpoint.
    pub tree: Option<String>,

    pub(crate) work: Work,
    pub(crate) link: Link,
    /// The conversation has had a prompt.
    pub(crate) context_used: bool,
    pub(crate) background: Background,
    pub(crate) requests: Vec<Request>,
    pub(crate) presence: Presence,
    pub(crate) troubles: Troubles,
    pub(crate) checkpoint_due: Option<CheckpointDue>,
    /// The message whose checkpoint has been taken.
    pub(crate) saved_for: Option<u64>,
    /// The loop has ended, and the user has said nothing since.
    pub(crate) hushed: bool,
    /// What the transcript last said of the loop's state.
    pub(crate) recorded: Option<(State, Option<Reason>)>,
    pub(crate) tickets: u64,
    pub(crate) checkpoint_count: u64,
    /// The time of the last input.
    pub(crate) clock: Millis,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Work {
    Idle { since: Millis },
    Turn(Turn),
    Job { ticket: u64, job: Job, last_event: Millis, repeats: Repeats },
}

/// The agent's process.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Link {
    Down,
    Starting {
        until: Millis,
    },
    Up,
    /// It runs with a model, permissions or an environment that have since changed.
    Outdated,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Turn {
    pub ticket: u64,
    pub cause: Cause,
    pub accepted: bool,
    pub last_event: Millis,
    pub tool_running: bool,
    pub interrupt: Option<Interrupt>,
    pub wish: Option<Wish>,
    pub repeats: Repeats,
    /// The loop was live during this turn, so its budgets bind it.
    pub metered: bool,
    /// The goal has changed since the prompt, so a claim in this turn is about another goal.
    pub outdated: bool,
    /// The context was compacted after the prompt was written.
    pub compacted: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Cause {
    Iteration,
    Message { id: u64, text: String, answers_block: bool },
    Agent,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Interrupt {
    pub why: Why,
    /// When the process tree is ended if the agent has not obeyed.
    pub until: Millis,
}

/// Why a turn is cut short. A later variant overrides an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Why {
    Repeats,
    Silence,
    HandOver,
    Budget,
    User,
    Stop,
}

/// What the agent asked for, to take effect when the turn ends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Wish {
    Claim { outcome: ClaimOutcome, summary: String },
    Wait(WaitSpec),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Repeats {
    pub fingerprint: u64,
    pub count: u32,
    pub at: Millis,
}

impl Repeats {
    pub const LIMIT: u32 = 20;
    const WINDOW: Span = Span::seconds(10);

    /// Notes a tool call with its result, and says whether it has come too often in a row.
    pub fn note(&mut self, fingerprint: u64, now: Millis) -> bool {
        let again = self.fingerprint == fingerprint && now - self.at < Self::WINDOW.0;
        *self = Self { fingerprint, count: if again { self.count + 1 } else { 1 }, at: now };
        self.count >= Self::LIMIT
    }
}

/// The agent's own background subagents.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Background {
    None,
    Awaited {
        until: Millis,
    },
    /// Still running, but the loop has stopped waiting for them.
    Overdue,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Request {
    pub approval: Approval,
    pub subject: Subject,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Subject {
    /// The driver's id for it.
    Agent(String),
    Checks(Vec<String>),
    WaitCommand,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Presence {
    Here,
    /// A request went unanswered, and the user has done nothing since.
    Away,
    /// Started from a script: only an open app can answer.
    NoTerminal,
}

/// Failures since the agent last got something done.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Troubles {
    pub failed_deliveries: u32,
    pub retries: u32,
    pub limits: u32,
    /// Turns that the agent began when it should have rested.
    pub unwanted_turns: u32,
    pub failing_since: Option<Millis>,
    pub backoff: Option<Backoff>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Backoff {
    pub reason: Reason,
    pub until: Millis,
    pub detail: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CheckpointDue {
    pub iteration: Option<u32>,
    pub label: String,
    pub after: After,
}

/// What a checkpoint follows, and so what a change in it means. A later variant overrides an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum After {
    /// Their own output is neither progress nor a reason to run them again.
    Checks,
    /// A change voids what has passed, but the quick checks must not delay the waking.
    Waiting,
    Work,
}

impl CheckpointDue {
    pub fn new(iteration: Option<u32>, label: impl Into<String>) -> Self {
        Self { iteration, label: label.into(), after: After::Work }
    }
}

impl Session {
    pub fn new(agent: String, options: &SessionOptions, settings: &Settings, now: Millis) -> Self {
        Self {
            agent,
            model: options.model.clone().filter(|model| !model.is_empty()),
            conversation: None,
            permissions: options.permissions.unwrap_or(settings.permissions),
            approval_timeout: options.approval_timeout.unwrap_or(settings.approval_timeout),
            checkpoints: options.checkpoints.unwrap_or(settings.checkpoints),
            goal_loop: None,
            outbox: Vec::new(),
            unseen: false,
            tree: None,
            work: Work::Idle { since: now },
            link: Link::Down,
            context_used: false,
            background: Background::None,
            requests: Vec::new(),
            presence: Presence::Here,
            troubles: Troubles::default(),
            checkpoint_due: None,
            saved_for: None,
            hushed: false,
            recorded: None,
            tickets: 0,
            checkpoint_count: 0,
            clock: now,
        }
    }

    pub fn open_loop(&self) -> Option<&Loop> {
        self.goal_loop.as_ref().filter(|goal_loop| goal_loop.is_open())
    }

    pub(crate) fn open_loop_mut(&mut self) -> Option<&mut Loop> {
        self.goal_loop.as_mut().filter(|goal_loop| goal_loop.is_open())
    }

    pub fn is_live(&self) -> bool {
        self.goal_loop.as_ref().is_some_and(Loop::is_live)
    }

    /// Whether a restart would change what the user sees.
    pub fn needs_recovery(&self) -> bool {
        self.is_live()
            || self.activity() != Activity::Idle
            || self.next_message().is_some()
            || !self.requests.is_empty()
    }

    /// Whether it counts on anything that ends with the engine.
    pub fn has_leftovers(&self) -> bool {
        self.needs_recovery() || self.link != Link::Down || self.running_wait().is_some()
    }

    pub fn is_running_job(&self, ticket: u64) -> bool {
        matches!(self.work, Work::Job { ticket: running, .. } if running == ticket)
    }

    pub(crate) fn turn(&self) -> Option<&Turn> {
        match &self.work {
            Work::Turn(turn) => Some(turn),
            _ => None,
        }
    }

    pub(crate) fn turn_mut(&mut self) -> Option<&mut Turn> {
        match &mut self.work {
            Work::Turn(turn) => Some(turn),
            _ => None,
        }
    }

    pub(crate) fn job(&self) -> Option<&Job> {
        match &self.work {
            Work::Job { job, .. } => Some(job),
            _ => None,
        }
    }

    pub(crate) fn is_idle(&self) -> bool {
        matches!(self.work, Work::Idle { .. })
    }

    /// The agent is held up by a request of its own.
    pub(crate) fn agent_is_asking(&self) -> bool {
        self.requests.iter().any(|request| matches!(request.subject, Subject::Agent(_)))
    }

    /// A checkpoint that is due already serves for this one too.
    pub(crate) fn want_checkpoint(&mut self, after: After, label: &str) {
        if self.checkpoints && self.checkpoint_due.as_ref().is_none_or(|due| due.after < after) {
            self.checkpoint_due = Some(CheckpointDue { iteration: None, label: label.into(), after });
        }
    }

    pub(crate) fn next_ticket(&mut self) -> u64 {
        self.tickets += 1;
        self.tickets
    }
}
