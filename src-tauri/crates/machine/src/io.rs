//! What goes into the machine, and what comes out.

use goal_loop_protocol::*;
use serde::{Deserialize, Serialize};

/// What the machine may know of things outside the session.
#[derive(Clone, Copy)]
pub struct World<'a> {
    pub settings: &'a Settings,
    pub app_is_open: bool,
}

#[derive(Clone, Debug)]
pub enum Input {
    User(Command),
    Tool(ToolUse),
    Agent(AgentEvent),
    JobDone {
        ticket: u64,
        outcome: JobOutcome,
    },
    /// `tool_ended` is the fingerprint of a call with its result.
    ReviewerAlive {
        tool_ended: Option<u64>,
    },
    /// By the agent, a subagent or a reviewer.
    Spent(Usage),
    /// What an [`Effect::Watch`] waited for has happened.
    Woken {
        ticket: u64,
        news: String,
    },
    /// A deadline may have passed. `asleep` is how long the machine slept since the last input.
    Tick {
        asleep: Millis,
    },
    /// A checkpoint was taken while the session was idle.
    Saved {
        tree: String,
        label: String,
    },
    Restored {
        tree: String,
        name: String,
    },
    /// The session has another environment, which a running agent lacks.
    EnvironmentChanged,
    /// The `run` command that watched the loop is gone.
    Abandoned,
    /// The engine that ran this session is gone, with its processes. The user is not told of a pause
    /// that a restart is `resuming` from.
    Recover {
        resuming: bool,
    },
}

impl Input {
    /// Frequent, and no loss if a crash forgets it.
    pub fn is_heartbeat(&self) -> bool {
        matches!(self, Self::ReviewerAlive { .. } | Self::Agent(AgentEvent::Alive { .. }))
    }
}

#[derive(Clone, Debug)]
pub enum Command {
    StartLoop { changes: LoopChanges, unattended: bool },
    EditLoop(LoopChanges),
    Say { text: String, now: bool },
    SendNow(u64),
    Withdraw(u64),
    Resend(u64),
    Interrupt,
    Pause,
    Resume,
    Stop,
    RaiseCap(u32),
    Accept,
    Answer { approval: u64, allow: bool, answers: Vec<String> },
    HandOver(String),
    Configure { permissions: Option<Permissions>, model: Option<String>, checkpoints: Option<bool> },
    MarkSeen,
}

#[derive(Clone, Debug, Default)]
pub struct LoopChanges {
    pub options: LoopOptions,
    /// What `options.until` means in the user's time zone.
    pub finish_by: Option<Millis>,
}

#[derive(Clone, Debug)]
pub enum ToolUse {
    Start { goal: String, loop_prompt: String, checks: Vec<String> },
    Complete { outcome: ClaimOutcome, summary: String },
    Wait(WaitSpec),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WaitSpec {
    pub reason: String,
    pub target: WaitTarget,
    pub timeout: Span,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum WaitTarget {
    Time,
    /// `stamp` is how the file stood at the call, so that a change before the turn ends is not missed.
    Path {
        path: String,
        stamp: Option<String>,
    },
    Command(String),
}

#[derive(Clone, Debug)]
pub enum AgentEvent {
    Ready,
    Conversation(String),
    Accepted {
        turn: u64,
    },
    UnaskedTurn,
    /// `last_words` is the end of what the main agent wrote.
    TurnEnded {
        turn: Option<u64>,
        end: TurnEnd,
        last_words: String,
    },
    Alive {
        tool_running: bool,
    },
    /// `novel`: this loop has not seen this call with this result before.
    ToolEnded {
        fingerprint: u64,
        novel: bool,
    },
    Request {
        id: String,
        title: String,
        detail: String,
        questions: Vec<Question>,
    },
    RequestDropped(String),
    Background(bool),
    Compacted,
    Exited(Fault),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Job {
    Checkpoint,
    ListChanges { from: String, to: String },
    Checks { phase: CheckPhase, commands: Vec<String> },
    Review { agent: String },
}

#[derive(Clone, Debug)]
pub enum JobOutcome {
    Checkpoint { tree: String, novel: bool },
    CheckpointFailed(String),
    Changes(String),
    Checks { results: Vec<CheckResult>, novel: bool },
    Verdict { met: bool, reason: String },
    NoVerdict(Fault),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    StartAgent,
    /// Ends the agent's whole process tree. No more of its events may be fed in.
    CloseAgent,
    Prompt {
        turn: u64,
        text: String,
    },
    Interrupt,
    Allow {
        request: String,
        answers: Vec<String>,
    },
    Deny {
        request: String,
        note: String,
    },
    StartJob {
        ticket: u64,
        job: Job,
    },
    CancelJob,
    Watch {
        ticket: u64,
        wait: WaitSpec,
    },
    CancelWatch,
    Notify {
        title: String,
        body: String,
    },
}

#[derive(Debug, Default)]
pub struct Output {
    pub facts: Vec<EntryBody>,
    pub effects: Vec<Effect>,
    /// What a tool call tells the model.
    pub reply: String,
}

impl Output {
    pub(crate) fn notice(&mut self, level: Level, text: impl Into<String>) {
        self.facts.push(EntryBody::Notice { level, text: text.into() });
    }
}
