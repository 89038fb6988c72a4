use std::path::Path;

use goal_loop_machine::Session;
use goal_loop_protocol::{Account, Millis, SessionView, Worktree};
use serde::{Deserialize, Serialize};

/// All that is stored of a session, apart from its transcript. Renaming or removing a field needs a migration.
#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub id: String,
    /// Empty until the first goal or message names it.
    pub title: String,
    pub dir: String,
    pub account: Account,
    pub worktree: Option<Worktree>,
    pub archived: bool,
    pub created_at: Millis,
    pub updated_at: Millis,
    pub state: Session,
}

impl Record {
    pub fn dir(&self) -> &Path {
        Path::new(&self.dir)
    }

    pub fn view(&self) -> SessionView {
        let state = &self.state;
        SessionView {
            id: self.id.clone(),
            title: if self.title.is_empty() { "New session".into() } else { self.title.clone() },
            agent: state.agent.clone(),
            model: state.model.clone(),
            dir: self.dir.clone(),
            permissions: state.permissions,
            account: self.account,
            checkpoints: state.checkpoints,
            worktree: self.worktree.clone(),
            activity: state.activity(),
            goal_loop: state.loop_view(),
            outbox: state.outbox.clone(),
            approvals: state.approvals(),
            unseen: state.unseen,
            archived: self.archived,
            created_at: self.created_at,
            updated_at: self.updated_at,
        }
    }
}
