//! The morning report.

use crate::{ApprovalOutcome, ChangeCount, CheckResult, FileChange, Millis, Reason, SessionView, Verdict};

wire! {
    pub struct IterationReport {
        /// 0 is the baseline.
        pub number: u32,
        pub started_at: Millis,
        /// None while it runs.
        pub verdict: Option<Verdict>,
        pub summary: String,
        pub checks: Vec<CheckResult>,
        /// The reviewer's reason.
        pub review: Option<String>,
        pub checkpoint: Option<String>,
        pub changes: Option<ChangeCount>,
        pub tokens: u64,
        pub time_ms: Millis,
    }

    pub struct WaitReport {
        pub at: Millis,
        pub reason: Reason,
        pub detail: String,
        pub time_ms: Millis,
    }

    pub struct DeniedRequest {
        pub at: Millis,
        pub title: String,
        pub detail: String,
        pub outcome: ApprovalOutcome,
    }

    pub struct Report {
        pub session: SessionView,
        pub iterations: Vec<IterationReport>,
        /// Since checkpoint 0, without patches. None when there are no checkpoints.
        pub changes: Option<Vec<FileChange>>,
        /// A sentence on the work that `changes` lacks, because checkpoints were off.
        pub gap: Option<String>,
        pub waits: Vec<WaitReport>,
        pub denied: Vec<DeniedRequest>,
        /// Hand-overs, restores, fresh contexts and warnings.
        pub notes: Vec<String>,
        /// All of the above.
        pub markdown: String,
    }
}
