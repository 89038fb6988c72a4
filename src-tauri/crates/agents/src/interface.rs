//! The one seam between the engine and every agent.

use std::path::PathBuf;

use goal_loop_protocol::{Env, Level, ModelInfo, Permissions, PlanStep, Question, ToolCall};
pub use goal_loop_protocol::{Fault, FaultKind, TurnEnd, Usage};

/// Everything needed to start one agent process for one conversation.
#[derive(Clone)]
pub struct Launch {
    pub program: crate::Program,
    pub dir: PathBuf,
    /// The whole environment: nothing is inherited from the engine.
    pub env: Env,
    pub model: Option<String>,
    /// What an earlier [`Event::Conversation`] or [`crate::fork`] gave. None begins a new one.
    pub conversation: Option<String>,
    pub access: Access,
    pub tools: ToolHost,
    /// A private folder that lasts as long as the session, for files that the driver must write.
    pub scratch: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Work(Permissions),
    /// A reviewer: it can read the folder, and nothing that it does can change anything.
    ReadOnly,
}

/// Goal Loop's MCP host, as one session reaches it.
#[derive(Clone)]
pub struct ToolHost {
    pub url: String,
    /// Sent as `Authorization: Bearer …`.
    pub token: String,
    /// Turns true when the host has listed its tools for this token.
    pub listed: tokio::sync::watch::Receiver<bool>,
}

#[derive(Debug)]
pub enum Command {
    /// Sent only after [`Event::Ready`], and never while an earlier prompt is unfinished.
    /// The text is data: it must never run as one of the agent's slash commands.
    Prompt {
        turn: u64,
        text: String,
    },
    /// Ends the running turn and its commands, asked for or not.
    Interrupt,
    Answer {
        request: String,
        answer: Answer,
    },
    /// Asks whether the MCP call with this `_meta` came from a subagent. False where the agent cannot tell.
    IsSubagent {
        meta: serde_json::Value,
        reply: tokio::sync::oneshot::Sender<bool>,
    },
}

#[derive(Debug)]
pub enum Answer {
    /// One text for each question, if there were any.
    Allow { answers: Vec<String> },
    /// The note is for the model, where the agent can pass one on.
    Deny { note: String },
}

/// What an agent does. Turns never overlap: what the agent begins by itself during a prompted turn is
/// part of that turn, and a prompt that meets an unasked turn is held until that turn has ended.
#[derive(Debug)]
pub enum Event {
    /// The agent is up, with its conversation loaded and our tools connected.
    Ready {
        models: Vec<ModelInfo>,
    },
    /// The conversation can now be resumed with this opaque text.
    Conversation(String),
    /// The agent has the prompt.
    Accepted {
        turn: u64,
    },
    /// The main agent began a turn by itself. It ends with a [`Event::TurnEnded`] that names no turn.
    UnaskedTurn,
    /// Exactly one for each turn of the main agent, unless [`Event::Exited`] comes first.
    TurnEnded {
        turn: Option<u64>,
        end: TurnEnd,
    },
    /// More of the text that has this key. `parent` is the key of a subagent's tool call.
    Text {
        key: String,
        parent: Option<String>,
        thinking: bool,
        text: String,
    },
    /// A tool call as it now stands. It is reported as finished exactly once.
    Tool {
        key: String,
        parent: Option<String>,
        call: ToolCall,
        /// The tool and its arguments, without ids and without the model's own description of the call.
        signature: String,
    },
    Plan(Vec<PlanStep>),
    /// Spend since the last such event, subagents included, as soon as the agent tells it.
    Usage(Usage),
    Request(Request),
    /// The agent no longer waits for an answer to this request.
    RequestDropped {
        request: String,
    },
    /// Whether the agent's own background subagents are at work, or about to report back.
    /// Background shells do not count: a server may never exit.
    Background(bool),
    /// The agent has summarised its context.
    Compacted,
    /// Something for the transcript, such as a line that is not protocol.
    Notice {
        level: Level,
        text: String,
    },
    /// A sign of life with nothing to show.
    Alive,
    /// The last event. The process tree is gone. The fault says why, with the end of its stderr.
    Exited(Fault),
}

/// A permission request or a question, which holds the turn until it is answered.
#[derive(Debug)]
pub struct Request {
    pub id: String,
    pub title: String,
    /// The command, the paths or the arguments, in full.
    pub detail: String,
    pub action: Action,
}

/// What a request would do, as far as the engine's policy needs to know.
#[derive(Debug)]
pub enum Action {
    /// Every path that it reads.
    Read(Vec<PathBuf>),
    /// Every path that it writes, moves or deletes.
    Edit(Vec<PathBuf>),
    /// The command line as the model wrote it, without the agent's shell wrapper. Only for a command
    /// that runs in the session's folder; any other is [`Action::Other`].
    Command(String),
    Ask(Vec<Question>),
    Other,
}
