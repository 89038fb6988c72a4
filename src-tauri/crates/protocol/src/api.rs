//! `POST /call`: an [`Envelope`] in; the call's reply, or an `ApiError` with a 4xx or 5xx status, out.
//!
//! Every `id` of a session may be a unique prefix.

use serde::{Serialize, de::DeserializeOwned};

use crate::*;

/// A request, tied to the type of its reply.
pub trait Call: Into<Request> {
    type Reply: Serialize + DeserializeOwned;
}

macro_rules! calls {
    ($($(#[$doc:meta])* $name:ident { $($fields:tt)* } -> $reply:ty;)*) => {
        /// One type for each request.
        pub mod call {
            use super::*;
            wire! { $($(#[$doc])* #[ts(optional_fields)] pub struct $name { $($fields)* })* }
        }

        wire! {
            #[serde(tag = "type")]
            pub enum Request { $($name(Box<call::$name>),)* }

            /// Pairs each request's `type` with its reply, for TypeScript.
            #[serde(tag = "type", content = "reply")]
            pub enum Reply { $($name(Box<$reply>),)* }
        }

        $(
            impl Call for call::$name {
                type Reply = $reply;
            }

            impl From<call::$name> for Request {
                fn from(call: call::$name) -> Self {
                    Self::$name(Box::new(call))
                }
            }
        )*
    };
}

calls! {
    /// Opens a session, and starts a loop in it when one is given. Bad input opens nothing.
    Open {
        pub session: SessionOptions,
        pub goal_loop: Option<LoopOptions>,
        /// See [`Subscription::tether`].
        pub tether: Option<String>,
        /// Nobody is at a terminal, so requests are denied at once unless an app is open.
        pub unattended: Option<bool>,
    } -> SessionView;
    /// Opens a scratch folder and runs a loop on the built-in scripted agent.
    Demo { pub tether: Option<String> } -> SessionView;
    StartLoop { pub id: String, pub goal_loop: LoopOptions } -> SessionView;
    /// Changes an open loop. A new goal or new checks void earlier proof. A raised cap or budget
    /// resumes a loop that paused for it.
    EditLoop { pub id: String, pub changes: LoopOptions } -> SessionView;
    Say { pub id: String, pub text: String, pub now: Option<bool> } -> SessionView;
    /// Interrupts the turn to deliver a queued message.
    SendNow { pub id: String, pub message: u64 } -> SessionView;
    Withdraw { pub id: String, pub message: u64 } -> SessionView;
    Resend { pub id: String, pub message: u64 } -> SessionView;
    /// Interrupts the turn, and pauses the loop until the next message.
    Interrupt { pub id: String } -> SessionView;
    Pause { pub id: String } -> SessionView;
    Resume { pub id: String } -> SessionView;
    Stop { pub id: String } -> SessionView;
    /// Sets a higher cap, and resumes a loop that the cap was holding.
    RaiseCap { pub id: String, pub cap: u32 } -> SessionView;
    /// Ends a paused loop as done on the agent's claim, without the reviewer's proof.
    Accept { pub id: String } -> SessionView;
    /// `answers` has one text for each of the approval's questions.
    Answer { pub id: String, pub approval: u64, pub allow: bool, pub answers: Option<Vec<String>> } -> SessionView;
    Configure {
        pub id: String,
        pub title: Option<String>,
        pub archived: Option<bool>,
        pub permissions: Option<Permissions>,
        /// Empty for the agent's default.
        pub model: Option<String>,
        pub checkpoints: Option<bool>,
    } -> SessionView;
    MarkSeen { pub id: String } -> SessionView;
    /// Needs confirmation when a worktree holds unapplied work.
    Delete { pub id: String } -> ();
    /// Replies with the new session.
    Branch { pub id: String } -> SessionView;
    HandOver { pub id: String, pub agent: String } -> SessionView;
    /// Copies the worktree's result into the user's folder. A conflict changes nothing.
    ApplyWorktree { pub id: String } -> SessionView;
    /// Needs confirmation when it holds unapplied work.
    DiscardWorktree { pub id: String } -> SessionView;

    GetSession { pub id: String } -> SessionView;
    /// Newest first. `before` is the `updated_at` of the last one of the page before. Without
    /// `archived`, both kinds are listed.
    ListSessions {
        pub before: Option<Millis>,
        pub limit: Option<u32>,
        pub archived: Option<bool>,
        pub query: Option<String>,
    } -> Vec<SessionView>;
    /// Oldest first: the entries just after `after`, or else the last ones before `before`.
    /// With `query`, only those that hold that text.
    Transcript {
        pub id: String,
        pub before: Option<u64>,
        pub after: Option<u64>,
        pub limit: Option<u32>,
        pub query: Option<String>,
    } -> Vec<Entry>;
    /// What one checkpoint (a number or an id) changed. Without one, all changes since checkpoint 0.
    GetDiff { pub id: String, pub checkpoint: Option<String> } -> Diff;
    /// Replies with the checkpoint that undoes it.
    Restore { pub id: String, pub checkpoint: String } -> Checkpoint;
    GetReport { pub id: String } -> Report;

    ListAgents {} -> Vec<AgentInfo>;
    /// Starts the agent to ask it. Spends no tokens.
    ListModels { pub agent: String } -> Vec<ModelInfo>;
    InspectFolder { pub dir: String } -> FolderInfo;
    RecentFolders {} -> Vec<String>;
    /// The bedtime check. Spends no tokens.
    Doctor { pub session: SessionOptions, pub goal_loop: Option<LoopOptions> } -> Vec<Finding>;
    /// Writes one value to `settings.toml`, keeping its comments. `key` is dotted, as in
    /// `timing.silence`, and null removes it.
    SetSetting { pub key: String, #[ts(type = "unknown")] pub value: serde_json::Value } -> SettingsView;
}

wire! {
    pub struct Envelope {
        pub request: Request,
        /// The client's environment. The engine holds it in memory and never stores it.
        #[serde(default)]
        pub env: Env,
        /// The user has agreed to what a `needs_confirmation` error asked.
        #[serde(default)]
        pub confirmed: bool,
    }
}

impl Request {
    /// It changes nothing, so it may be sent again, and an agent may send it.
    pub fn only_reads(&self) -> bool {
        self.only_reads_the_store()
            || matches!(
                self,
                Self::GetDiff(_)
                    | Self::GetReport(_)
                    | Self::ListAgents(_)
                    | Self::InspectFolder(_)
                    | Self::RecentFolders(_)
            )
    }

    /// Its reply depends on neither the settings nor the client's environment.
    pub fn only_reads_the_store(&self) -> bool {
        matches!(self, Self::GetSession(_) | Self::ListSessions(_) | Self::Transcript(_))
    }
}
