//! What every part of the engine shares.

use std::{
    collections::HashSet,
    path::PathBuf,
    sync::{Mutex, MutexGuard, PoisonError},
};

use goal_loop_platform::Home;
use goal_loop_protocol::{ApiError, ApiResult, Env};
use tokio_util::task::TaskTracker;

use crate::{
    environments::Environments, folders::Holds, hub::Hub, mcp::Grants, settings::SettingsFile, store::Store,
};

/// Set in the environment of everything that an agent runs, to the data folder of its engine.
const AGENT_MARK: &str = "GOAL_LOOP_AGENT_OF";

pub struct Context {
    pub home: Home,
    pub store: Store,
    pub settings: SettingsFile,
    pub hub: Hub,
    pub grants: Grants,
    pub holds: Holds,
    pub environments: Environments,
    /// The files that the user has been told checkpoints leave out, each with its session.
    pub left_out: Mutex<HashSet<(String, String)>>,
    /// Short tasks that a shutdown lets finish.
    pub errands: TaskTracker,
}

impl Context {
    pub fn open(home: Home, port: u16) -> anyhow::Result<Self> {
        Ok(Self {
            store: Store::open(&home.data.join("store"))?,
            settings: SettingsFile::open(&home),
            hub: Hub::new(),
            grants: Grants::new(port),
            holds: Holds::default(),
            environments: Environments::default(),
            left_out: Mutex::default(),
            errands: TaskTracker::new(),
            home,
        })
    }

    /// Everything on disk that belongs to one session, apart from its rows and its worktree.
    pub fn session_dir(&self, id: &str) -> PathBuf {
        self.home.data.join("sessions").join(id)
    }

    pub fn marked(&self, mut env: Env) -> Env {
        env.insert(AGENT_MARK.into(), self.home.data.to_string_lossy().into());
        env
    }

    pub fn is_marked(&self, env: &Env) -> bool {
        env.get(AGENT_MARK).is_some_and(|data| *data == self.home.data.to_string_lossy())
    }
}

pub fn random_token() -> String {
    format!("{}{}", uuid::Uuid::new_v4().simple(), uuid::Uuid::new_v4().simple())
}

/// One session's panic must not take the others down with it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> ApiResult<T> + Send + 'static,
) -> ApiResult<T> {
    tokio::task::spawn_blocking(work).await.map_err(ApiError::failed)?
}
