//! Sessions and loops, as clients see and set them.

use crate::{CheckResult, Dollars, Millis, Span, Tokens};

wire! {
    #[derive(Copy, Eq)]
    pub enum State {
        Active,
        Waiting,
        Paused,
        Ended,
    }

    #[derive(Copy, Eq)]
    pub enum Reason {
        // Waiting.
        Limit,
        Retry,
        Agent,
        Approval,
        // Paused.
        User,
        Cap,
        Budget,
        Error,
        Interrupted,
        Blocked,
        Stalled,
        Review,
        // Ended.
        Done,
        Stopped,
    }

    #[derive(Copy, Eq)]
    pub enum Permissions {
        Ask,
        Edits,
        Auto,
        Full,
    }

    #[derive(Copy, Eq)]
    pub enum ReviewMode {
        Claim,
        #[serde(rename = "every-turn")]
        EveryTurn,
        Off,
    }

    #[derive(Copy, Eq)]
    pub enum Proof {
        Checks,
        Review,
    }

    /// Who pays for an agent's requests.
    #[derive(Copy, Eq)]
    pub enum Account {
        Subscription,
        ApiKey,
        Unknown,
    }

    /// What a session is doing at this moment.
    #[derive(Copy, Eq)]
    pub enum Activity {
        Idle,
        Starting,
        Turn,
        Interrupting,
        Checkpoint,
        Checks,
        Review,
    }

    #[derive(Copy)]
    pub struct Budget {
        pub time_ms: Millis,
        pub tokens: u64,
        pub cost: f64,
        pub finish_by: Option<Millis>,
    }

    #[derive(Copy, Default)]
    pub struct Spend {
        /// Working time. Waiting and sleep are free.
        pub time_ms: Millis,
        /// Cache reads count at a tenth.
        pub tokens: u64,
        /// Dollars, where an API key pays and the agent reports cost.
        pub cost: Option<f64>,
    }

    pub struct Check {
        pub command: String,
        /// The latest result, without its output.
        pub last: Option<CheckResult>,
    }

    pub struct LoopView {
        pub goal: String,
        pub loop_prompt: String,
        pub state: State,
        pub reason: Option<Reason>,
        /// Why it is in this state, and what to do about it.
        pub detail: Option<String>,
        /// When the wait ends at the latest. Set exactly when the state is `waiting`.
        pub until: Option<Millis>,
        pub iteration: u32,
        pub cap: u32,
        /// What Resume adds at the cap: the cap that the loop began with.
        pub original_cap: u32,
        /// Resuming is refused until the cap is raised.
        pub at_cap: bool,
        /// Resuming is refused until a budget is raised.
        pub over_budget: bool,
        /// The agent has claimed the goal done, and the user may accept that as it stands.
        pub can_accept: bool,
        pub budget: Budget,
        pub spend: Spend,
        pub checks: Vec<Check>,
        pub review: ReviewMode,
        pub reviewer: Option<String>,
        pub fallback: Vec<String>,
        pub fresh: bool,
        pub proof: Vec<Proof>,
        /// The agent's own account of the work, from its last claim.
        pub summary: Option<String>,
        pub started_at: Millis,
    }

    #[derive(Copy, Eq)]
    pub enum Delivery {
        /// Goes out when the agent is idle.
        Queued,
        /// Never reached the agent. Resend, Resume or a new message sends it.
        Held,
        /// May have reached the agent. Only Resend sends it again.
        InDoubt,
    }

    /// A message in the outbox. It moves to the transcript when the agent has it.
    pub struct OutboxMessage {
        pub id: u64,
        pub text: String,
        pub delivery: Delivery,
    }

    pub struct Question {
        pub text: String,
        pub options: Vec<String>,
        pub multiple: bool,
    }

    /// Something that waits for a person's yes or no, or for answers when it has questions.
    pub struct Approval {
        pub id: u64,
        pub title: String,
        /// The command, the paths or the arguments, in full.
        pub detail: String,
        pub questions: Vec<Question>,
        /// When it is denied if nobody has answered.
        pub until: Millis,
    }

    #[derive(Copy, Eq)]
    pub enum WorktreeState {
        Open,
        Applied,
        Discarded,
    }

    pub struct Worktree {
        /// The user's own folder, which the result is applied to.
        pub origin: String,
        pub path: String,
        pub branch: String,
        /// The commit that the agent's work starts from.
        pub base: String,
        /// Whether the user's uncommitted changes were copied in.
        pub carried_changes: bool,
        pub state: WorktreeState,
    }

    pub struct SessionView {
        pub id: String,
        pub title: String,
        pub agent: String,
        pub model: Option<String>,
        pub dir: String,
        pub permissions: Permissions,
        pub account: Account,
        pub checkpoints: bool,
        pub worktree: Option<Worktree>,
        pub activity: Activity,
        /// The open loop, or else the last one.
        pub goal_loop: Option<LoopView>,
        pub outbox: Vec<OutboxMessage>,
        pub approvals: Vec<Approval>,
        /// The loop paused or ended by itself, and nobody has looked since.
        pub unseen: bool,
        pub archived: bool,
        pub created_at: Millis,
        pub updated_at: Millis,
    }

    /// How to open a session. What is left out comes from the settings.
    #[derive(Default)]
    #[serde(default)]
    #[ts(optional_fields)]
    pub struct SessionOptions {
        /// An absolute path.
        pub dir: String,
        pub agent: Option<String>,
        pub model: Option<String>,
        pub permissions: Option<Permissions>,
        pub approval_timeout: Option<Span>,
        pub checkpoints: Option<bool>,
        pub worktree: Option<bool>,
    }

    /// How to run a loop. What is left out comes from the settings at a start, and stays as it is in an edit.
    #[derive(Default)]
    #[serde(default)]
    #[ts(optional_fields)]
    pub struct LoopOptions {
        pub goal: Option<String>,
        pub loop_prompt: Option<String>,
        pub cap: Option<u32>,
        pub checks: Option<Vec<String>>,
        pub review: Option<ReviewMode>,
        /// An agent's name; empty for the session's own agent.
        pub reviewer: Option<String>,
        pub max_time: Option<Span>,
        pub max_tokens: Option<Tokens>,
        pub max_cost: Option<Dollars>,
        /// A time of day such as `07:00` or `7am`, or a full timestamp; empty for none.
        pub until: Option<String>,
        pub stall: Option<u32>,
        pub fallback: Option<Vec<String>>,
        pub fresh: Option<bool>,
    }
}

impl State {
    pub fn is_live(self) -> bool {
        matches!(self, Self::Active | Self::Waiting)
    }
}

impl Reason {
    pub fn state(self) -> State {
        match self {
            Self::Limit | Self::Retry | Self::Agent | Self::Approval => State::Waiting,
            Self::Done | Self::Stopped => State::Ended,
            _ => State::Paused,
        }
    }
}

impl SessionView {
    pub fn state(&self) -> Option<State> {
        self.goal_loop.as_ref().map(|goal_loop| goal_loop.state)
    }

    pub fn has_live_loop(&self) -> bool {
        self.state().is_some_and(State::is_live)
    }

    pub fn has_open_loop(&self) -> bool {
        self.state().is_some_and(|state| state != State::Ended)
    }

    /// Whether it has a live loop, running work or a message to deliver.
    pub fn is_working(&self) -> bool {
        self.has_live_loop()
            || self.activity != Activity::Idle
            || self.outbox.iter().any(|message| message.delivery == Delivery::Queued)
    }
}

named!(State, Reason, Permissions, ReviewMode, Proof, Activity);

impl std::fmt::Display for Account {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(match self {
            Self::Subscription => "a subscription",
            Self::ApiKey => "an API key",
            Self::Unknown => "an unknown account",
        })
    }
}

/// Such as "active", "paused (cap)" or "done".
pub fn describe_state(state: State, reason: Option<Reason>) -> String {
    match (state, reason) {
        (State::Ended, Some(reason)) => reason.to_string(),
        (_, Some(reason)) => format!("{state} ({reason})"),
        (_, None) => state.to_string(),
    }
}

/// Such as "proven by checks and review", or "unverified".
pub fn describe_proof(proof: &[Proof]) -> String {
    match proof {
        [] => "unverified".into(),
        _ => format!("proven by {}", proof.iter().map(Proof::to_string).collect::<Vec<_>>().join(" and ")),
    }
}
