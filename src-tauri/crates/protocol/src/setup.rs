//! What is known before a loop starts: the agents, the folder and the bedtime check.

use crate::Account;

wire! {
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
