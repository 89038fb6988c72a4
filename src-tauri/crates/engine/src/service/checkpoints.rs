//! A session's checkpoint store, shared between its service and the commands that read or restore it.
//! A command that writes to it must hold the service's handle meanwhile, so that there is one writer.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex},
};

use goal_loop_protocol::{ApiError, ApiResult, Diff};
use goal_loop_workspace::{Checkpoints, Snapshot};

use super::Handle;
use crate::{
    context::{Context, lock},
    store::Record,
};

/// Every method but `release` blocks.
#[derive(Clone)]
pub struct SharedCheckpoints {
    store: PathBuf,
    dir: PathBuf,
    writer: Arc<Mutex<Writer>>,
}

#[derive(Default)]
struct Writer {
    /// Kept open between turns for its picture of the folder.
    open: Option<Checkpoints>,
    deleted: bool,
}

impl SharedCheckpoints {
    pub fn new(context: &Context, record: &Record) -> Self {
        let store = context.session_dir(&record.id).join("checkpoints");
        Self { store, dir: record.dir().into(), writer: Arc::default() }
    }

    pub fn reader(&self) -> ApiResult<Checkpoints> {
        Checkpoints::open(&self.store, &self.dir).map_err(ApiError::failed)
    }

    pub fn diff(&self, from: &str, to: &str, checks: &[String], patch_bytes: usize) -> ApiResult<Diff> {
        self.reader()?.diff(from, to, checks, patch_bytes).map_err(ApiError::failed)
    }

    fn write<T>(&self, change: impl FnOnce(&mut Checkpoints) -> ApiResult<T>) -> ApiResult<T> {
        let Writer { open, deleted } = &mut *lock(&self.writer);
        match open {
            _ if *deleted => Err(ApiError::not_found("This session has been deleted.")),
            Some(open) => change(open),
            None => change(open.insert(self.reader()?)),
        }
    }

    pub fn snapshot(&self) -> ApiResult<Snapshot> {
        self.write(|open| open.snapshot().map_err(ApiError::failed))
    }

    /// The folder's tree as it is now.
    pub fn peek(&self) -> ApiResult<String> {
        Ok(self.snapshot()?.tree)
    }

    /// `undo` is the recorded tree that the folder must still match.
    pub fn restore(&self, tree: &str, undo: &str) -> ApiResult<()> {
        self.write(|open| {
            if open.snapshot().map_err(ApiError::failed)?.tree != undo {
                return Err(ApiError::refused(
                    "The folder is being changed, so nothing was restored. Try again.",
                ));
            }
            open.restore(tree).map_err(ApiError::failed)
        })
    }

    pub fn copy_to(&self, other: &Self) -> ApiResult<()> {
        self.write(|open| open.copy_to(&other.store).map_err(ApiError::failed))
    }

    /// Frees the memory, unless it is in use. That writes to the store, so the service is kept from ending,
    /// and from having a successor, until it is done.
    pub fn release(&self, service: Handle) {
        if self.writer.try_lock().is_ok_and(|writer| writer.open.is_some()) {
            let writer = self.writer.clone();
            tokio::task::spawn_blocking(move || {
                lock(&writer).open = None;
                drop(service);
            });
        }
    }

    /// Waits for a running snapshot and refuses later ones, so that the store can be removed.
    pub fn seal(&self) {
        *lock(&self.writer) = Writer { deleted: true, ..Writer::default() };
    }
}
