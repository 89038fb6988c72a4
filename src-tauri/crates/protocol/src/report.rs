//! What changed in the folder, the morning report, and the bedtime check.

use crate::{Account, ApprovalOutcome, CheckResult, Millis, Reason, SessionView, Verdict};

wire! {
    #[derive(Copy, Eq)]
    pub enum ChangeKind {
        Added,
        Modified,
        Deleted,
    }

    /// Why an edit could weaken the proof.
    #[derive(Copy, Eq)]
    pub enum ProofEdit {
        /// A test that existed before.
        Test,
        /// A script or configuration that the checks run.
        Check,
    }

    pub struct FileChange {
        pub path: String,
        pub kind: ChangeKind,
        pub added: u64,
        pub removed: u64,
        pub binary: bool,
        pub proof_edit: Option<ProofEdit>,
        /// This file's part of a unified diff, headers included. Empty when it was left out for size.
        pub patch: String,
    }

    /// Edits that could weaken the proof come first.
    #[derive(Default)]
    pub struct Diff {
        pub files: Vec<FileChange>,
        /// Some patches were cut or left out for size.
        pub truncated: bool,
    }

    #[derive(Copy, Default)]
    pub struct ChangeCount {
        pub files: u64,
        pub added: u64,
        pub removed: u64,
    }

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
        pub waits: Vec<WaitReport>,
        pub denied: Vec<DeniedRequest>,
        /// Hand-overs, restores, fresh contexts and warnings.
        pub notes: Vec<String>,
        /// All of the above.
        pub markdown: String,
    }

    pub struct AgentInfo {
        pub name: String,
        pub title: String,
        /// Where it was found. None when it is not installed.
        pub path: Option<String>,
        pub account: Account,
        pub install_command: Option<String>,
        pub sign_in_command: Option<String>,
    }

    pub struct ModelInfo {
        pub id: String,
        pub title: String,
    }

    pub struct FolderInfo {
        /// The canonical path.
        pub dir: String,
        pub suggested_checks: Vec<String>,
        pub is_git: bool,
        pub has_uncommitted_changes: bool,
        /// A session with an open loop in this folder.
        pub open_loop: Option<String>,
        /// Why checkpoints cannot be taken here.
        pub too_large: Option<String>,
    }

    #[derive(Copy, Eq)]
    pub enum Health {
        Ok,
        Warning,
        Problem,
    }

    /// One line of the bedtime check.
    pub struct Finding {
        pub topic: String,
        pub health: Health,
        pub text: String,
    }
}

impl std::fmt::Display for FileChange {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} ({})", self.path, self.describe())
    }
}

impl FileChange {
    /// Such as "modified, +3 -1".
    pub fn describe(&self) -> String {
        let kind = match self.kind {
            ChangeKind::Added => "added",
            ChangeKind::Modified => "modified",
            ChangeKind::Deleted => "deleted",
        };
        if self.binary {
            format!("{kind}, binary")
        } else {
            format!("{kind}, +{} -{}", self.added, self.removed)
        }
    }
}
