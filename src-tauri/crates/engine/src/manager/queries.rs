//! Reading sessions and folders.

use std::{collections::HashSet, path::Path, thread};

use goal_loop_protocol::*;
use goal_loop_workspace::{Checkpoints, checks, worktree};

use super::{Caller, SessionManager};
use crate::{context::blocking, folders, service::GoalLoopService, store::Record};

const RECENT_FOLDERS: usize = 10;

fn newest(archived: Option<bool>) -> call::ListSessions {
    call::ListSessions { before: None, limit: None, archived, query: None }
}

impl SessionManager {
    pub fn view(&self, id: &str) -> ApiResult<SessionView> {
        let id = self.context.store.resolve(id)?;
        self.context.hub.view(&id).map_or_else(|| Ok(self.context.store.load(&id)?.view()), Ok)
    }

    pub async fn list(&self, page: call::ListSessions) -> ApiResult<Vec<SessionView>> {
        let context = self.context.clone();
        blocking(move || {
            let view = |record: &Record| {
                let present = context.hub.view(&record.id).unwrap_or_else(|| record.view());
                // The stored time is the page's cursor.
                SessionView { updated_at: record.updated_at, ..present }
            };
            Ok(context.store.list(&page)?.iter().map(view).collect())
        })
        .await
    }

    pub fn for_snapshot(&self, only: Option<&str>) -> ApiResult<Vec<Record>> {
        let store = &self.context.store;
        if let Some(id) = only {
            return Ok(vec![store.load(id)?]);
        }
        let mut records = store.pinned()?;
        records.extend(store.list(&newest(Some(false)))?);
        let mut ids = HashSet::new();
        records.retain(|record| ids.insert(record.id.clone()));
        records.sort_by_key(|record| -record.updated_at);
        Ok(records)
    }

    pub async fn transcript(&self, page: call::Transcript) -> ApiResult<Vec<Entry>> {
        let (context, id) = (self.context.clone(), self.context.store.resolve(&page.id)?);
        if let Some(service) = self.running_service(&id) {
            let flush = |service: &mut GoalLoopService| {
                service.flush_transcript();
                Ok(())
            };
            service.ask(flush).await?;
        }
        blocking(move || context.store.page(&id, &page)).await
    }

    pub fn recent_folders(&self) -> ApiResult<Vec<String>> {
        let data = dunce::canonicalize(&self.context.home.data).map_err(ApiError::failed)?;
        let mut seen = HashSet::new();
        let records = self.context.store.list(&newest(None))?.into_iter();
        let dirs = records.map(|record| record.worktree.map_or(record.dir, |worktree| worktree.origin));
        let usable = |dir: &String| {
            seen.insert(dir.clone()) && Path::new(dir).is_dir() && !Path::new(dir).starts_with(&data)
        };
        Ok(dirs.filter(usable).take(RECENT_FOLDERS).collect())
    }

    pub async fn inspect_folder(&self, dir: String, caller: &Caller) -> ApiResult<FolderInfo> {
        let (context, env) = (self.context.clone(), caller.env.clone());
        blocking(move || {
            let dir = folders::admit(&dir, &context.home)?;
            // Each walks the whole folder.
            let (repository, measured) = thread::scope(|scope| {
                let repository = scope.spawn(|| worktree::inspect(&dir, &env));
                let measured = Checkpoints::measure(&dir);
                (repository.join(), measured)
            });
            let repository = repository.map_err(|_| ApiError::failed("The repository could not be read."))?;
            Ok(FolderInfo {
                suggested_checks: checks::suggest(&dir),
                is_git: repository.is_git,
                has_uncommitted_changes: repository.has_uncommitted_changes,
                open_loop: folders::open_loop(&dir, &context.store)?,
                too_large: measured.err().map(|error| error.to_string()),
                dir: dir.to_string_lossy().into(),
            })
        })
        .await
    }
}
