//! Applying and discarding a session's worktree.

use std::path::Path;

use goal_loop_machine::Command;
use goal_loop_protocol::*;
use goal_loop_workspace::worktree;

use super::{Caller, SessionManager};
use crate::{context::blocking, service::GoalLoopService};

impl SessionManager {
    async fn worktree(&self, id: &str) -> ApiResult<Worktree> {
        match self.record(id).await?.worktree {
            Some(worktree) if worktree.state != WorktreeState::Discarded => Ok(worktree),
            Some(_) => Err(ApiError::refused("This session's worktree has been discarded.")),
            None => Err(ApiError::refused("This session has no worktree: it works in the folder itself.")),
        }
    }

    async fn record_worktree(&self, id: &str, worktree: Worktree, text: String) -> ApiResult<SessionView> {
        let amend = |service: &mut GoalLoopService| {
            service.notice(Level::Info, text);
            service.amend(|record| record.worktree = Some(worktree))
        };
        self.service(id)?.ask(amend).await
    }

    pub async fn apply_worktree(&self, id: &str, caller: &Caller) -> ApiResult<SessionView> {
        let (mut worktree, env) = (self.worktree(id).await?, caller.env.clone());
        let _source = self.hold_still(&canonical(&worktree.path), "apply").await?;
        let _target = self.hold_still(&canonical(&worktree.origin), "apply").await?;
        let worktree = blocking(move || {
            worktree::apply(&mut worktree, &env).map_err(|error| ApiError::refused(error.to_string()))?;
            Ok(worktree)
        })
        .await?;
        let text = format!("The work was applied to {}.", worktree.origin);
        self.record_worktree(id, worktree, text).await
    }

    pub async fn discard_worktree(&self, id: &str, caller: &Caller) -> ApiResult<SessionView> {
        let (mut worktree, Caller { env, confirmed }) = (self.worktree(id).await?, caller.clone());
        let _hold = self.hold_still(&canonical(&worktree.path), "discard it").await?;
        let worktree = blocking(move || {
            if !confirmed && worktree::has_unapplied_work(&worktree, &env).unwrap_or(true) {
                let message = format!(
                    "The worktree {} holds work that has not been applied. It would be lost.",
                    worktree.path
                );
                return Err(ApiError::new(ErrorCode::NeedsConfirmation, message));
            }
            worktree::discard(&mut worktree, &env).map_err(ApiError::failed)?;
            Ok(worktree)
        })
        .await?;
        if self.view(id)?.has_open_loop() {
            self.command(id, Command::Stop, caller).await?;
        }
        self.record_worktree(id, worktree, "The worktree was discarded.".into()).await
    }
}

fn canonical(path: &str) -> std::path::PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| Path::new(path).into())
}
