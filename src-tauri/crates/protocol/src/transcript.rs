//! What happened in a session, in order. The report is built from the same entries.

use crate::{Millis, Proof, Reason, State};

wire! {
    pub struct Entry {
        /// Rises within a session. An entry that changes is sent again under the same id.
        pub id: u64,
        pub at: Millis,
        /// The tool entry of the subagent that this belongs to.
        pub parent: Option<u64>,
        pub body: EntryBody,
    }

    #[serde(tag = "kind")]
    pub enum EntryBody {
        User { text: String },
        /// Markdown.
        Assistant { text: String },
        Thinking { text: String },
        Tool(ToolCall),
        Plan { steps: Vec<PlanStep> },
        LoopStarted { goal: String, by_agent: bool },
        GoalEdited { goal: String, checks: Vec<String> },
        /// A prompt that the loop sent. A retry has the same number.
        Iteration { number: u32, cap: u32, retry: bool, prompt: String },
        Claim { outcome: ClaimOutcome, summary: String },
        Checks { iteration: u32, phase: CheckPhase, results: Vec<CheckResult> },
        Review { iteration: u32, reviewer: String, met: bool, reason: String },
        /// How an iteration came out.
        Verdict { iteration: u32, verdict: Verdict, summary: String, tokens: u64, time_ms: Millis },
        Checkpoint(Checkpoint),
        Approval { title: String, detail: String, outcome: ApprovalOutcome },
        /// The loop changed state.
        State {
            state: State,
            reason: Option<Reason>,
            detail: Option<String>,
            until: Option<Millis>,
            proof: Vec<Proof>,
        },
        Notice { level: Level, text: String },
    }

    #[derive(Copy, Eq)]
    pub enum Level {
        Info,
        Warning,
        Error,
    }

    #[derive(Copy, Eq)]
    pub enum ToolKind {
        Command,
        Read,
        Edit,
        Search,
        Fetch,
        Subagent,
        /// One of Goal Loop's own tools.
        Goal,
        Other,
    }

    #[derive(Copy, Eq)]
    pub enum ToolStatus {
        Running,
        Done,
        Failed,
    }

    pub struct ToolCall {
        pub tool: ToolKind,
        /// One line: the command, the path or the tool's name.
        pub title: String,
        pub status: ToolStatus,
        /// The full command or arguments.
        pub input: String,
        pub output: String,
        /// A unified diff, for an edit.
        pub diff: Option<String>,
    }

    #[derive(Copy, Eq)]
    pub enum StepStatus {
        Pending,
        InProgress,
        Completed,
    }

    pub struct PlanStep {
        pub text: String,
        pub status: StepStatus,
    }

    #[derive(Copy, Eq)]
    pub enum ClaimOutcome {
        Done,
        Blocked,
    }

    #[derive(Copy, Eq)]
    pub enum CheckPhase {
        Baseline,
        Quick,
        Claim,
    }

    #[derive(Copy, Eq)]
    pub enum CheckOutcome {
        Passed,
        Failed,
        TimedOut,
        NotFound,
    }

    pub struct CheckResult {
        pub command: String,
        pub outcome: CheckOutcome,
        pub exit_code: Option<i32>,
        pub time_ms: Millis,
        /// The end of what it printed.
        pub output: String,
    }

    #[derive(Copy, Eq)]
    pub enum Verdict {
        Progress,
        NothingNew,
        ChecksFailed,
        Rejected,
        Waited,
        Blocked,
        Interrupted,
        Unjudged,
        Done,
    }

    pub struct Checkpoint {
        /// Such as `c12`.
        pub id: String,
        /// The number that also names it: 0 before the loop, N at the end of iteration N.
        pub iteration: Option<u32>,
        pub label: String,
        pub tree: String,
    }

    #[derive(Copy, Eq)]
    pub enum ApprovalOutcome {
        Allowed,
        Denied,
        /// Denied because nobody answered.
        Unanswered,
    }
}

impl CheckResult {
    pub fn passed(&self) -> bool {
        self.outcome == CheckOutcome::Passed
    }

    /// Such as "failed (exit 1)".
    pub fn describe(&self) -> String {
        match (self.outcome, self.exit_code) {
            (CheckOutcome::Passed, _) => "passed".into(),
            (CheckOutcome::Failed, Some(code)) => format!("failed (exit {code})"),
            (CheckOutcome::Failed, None) => "failed (ended by a signal)".into(),
            (CheckOutcome::TimedOut, _) => "timed out".into(),
            (CheckOutcome::NotFound, _) => "could not be found".into(),
        }
    }
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(match self {
            Self::Progress => "progress",
            Self::NothingNew => "nothing new",
            Self::ChecksFailed => "claim failed the checks",
            Self::Rejected => "rejected by the reviewer",
            Self::Waited => "waited",
            Self::Blocked => "blocked",
            Self::Interrupted => "interrupted",
            Self::Unjudged => "claim not judged",
            Self::Done => "done",
        })
    }
}
