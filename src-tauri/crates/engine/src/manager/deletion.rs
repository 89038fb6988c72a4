//! Deleting a session at once, and giving its space back afterwards.

use std::{fs, sync::Arc};

use goal_loop_protocol::*;

use super::{Caller, SessionManager};
use crate::{
    context::{blocking, lock},
    service::GoalLoopService,
    store::Record,
};

fn require_rest(record: &Record) -> ApiResult<()> {
    if record.view().is_working() {
        return Err(ApiError::refused("This session is at work. Stop it before deleting it."));
    }
    Ok(())
}

impl SessionManager {
    pub async fn delete(&self, id: &str, caller: &Caller) -> ApiResult<()> {
        let record = self.record(id).await?;
        require_rest(&record)?;
        if record.worktree.as_ref().is_some_and(|worktree| worktree.state != WorktreeState::Discarded) {
            self.discard_worktree(id, caller).await?;
        }
        let retire = |service: &mut GoalLoopService| {
            require_rest(&service.record)?;
            service.retire(false);
            Ok(service.checkpoints.clone())
        };
        // Held to the end, so that no command meanwhile gets the session another service.
        let service = self.service(id)?;
        let checkpoints = service.ask(retire).await?;
        let (context, id) = (self.context.clone(), record.id.clone());
        let deleted = blocking(move || {
            context.store.delete(&id)?;
            context.environments.forget(&id);
            context.hub.announce(Event::Deleted { session: id.clone() });
            checkpoints.seal();
            // A session that never ran has no folder.
            let _ = fs::remove_dir_all(context.session_dir(&id));
            Ok(())
        })
        .await;
        lock(&self.services).remove(&record.id);
        self.deletions.notify_one();
        deleted
    }

    /// Begins with what the last engine left. A store fault is logged, and the rest waits for the next time.
    pub async fn sweep(self: Arc<Self>) {
        let context = self.context.clone();
        let remove_folders = move || {
            let ids = context.store.deleted()?;
            ids.iter().for_each(|id| drop(fs::remove_dir_all(context.session_dir(id))));
            Ok(())
        };
        let _ = blocking(remove_folders).await;
        loop {
            // Keeps a background engine up, and ends with one that is closing.
            while let Some(_visit) = self.context.hub.visit(false) {
                let context = self.context.clone();
                if blocking(move || context.store.sweep()).await != Ok(true) {
                    break;
                }
            }
            self.deletions.notified().await;
        }
    }
}
