//! Which folders a session may work in, and holding one still while it is restored or applied to.

use std::{
    io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use goal_loop_platform::{self as platform, Home};
use goal_loop_protocol::{ApiError, ApiResult};

use crate::{
    context::lock,
    store::{Record, Store},
};

/// The canonical form of a folder that a session may work in.
pub fn admit(dir: &str, home: &Home) -> ApiResult<PathBuf> {
    let typed = match (dir.strip_prefix("~/"), platform::user_home()) {
        (Some(rest), Some(user_home)) => user_home.join(rest),
        _ => PathBuf::from(dir),
    };
    if !typed.is_absolute() {
        return Err(ApiError::invalid(format!(
            "{dir:?} is not a full path. Give the project folder's full path."
        )));
    }
    let path = dunce::canonicalize(&typed).map_err(|error| {
        ApiError::invalid(match error.kind() {
            io::ErrorKind::NotFound => {
                format!("The folder {dir} does not exist. Create it, or choose another.")
            }
            _ => format!("The folder {dir} cannot be opened ({error}). Choose another."),
        })
    })?;
    if !path.is_dir() {
        return Err(ApiError::invalid(format!(
            "{dir} is a file, not a folder. Choose the project's folder."
        )));
    }
    if path.to_str().is_none() {
        return Err(ApiError::invalid(format!("The path of {dir} is not valid Unicode. Rename the folder.")));
    }
    let own = [&home.data, &home.config].map(|own| (Some(own.clone()), "Goal Loop's own folder"));
    for (guarded, name) in [(platform::user_home(), "your home folder")].into_iter().chain(own) {
        if guarded
            .and_then(|guarded| dunce::canonicalize(guarded).ok())
            .is_some_and(|guarded| guarded.starts_with(&path))
        {
            return Err(ApiError::invalid(format!(
                "{dir} contains {name}. Choose a project's folder instead."
            )));
        }
    }
    Ok(path)
}

/// A session's folder may have been removed since, even by its own agent.
pub fn require(dir: &Path) -> ApiResult<()> {
    if dir.is_dir() {
        return Ok(());
    }
    let dir = dir.display();
    Err(ApiError::refused(format!(
        "The folder {dir} no longer exists. Restore a checkpoint, or put it back."
    )))
}

/// A session with an open loop in this folder, or in one inside or around it.
pub fn open_loop(dir: &Path, store: &Store) -> ApiResult<Option<String>> {
    let loops_here = |record: &Record| record.state.open_loop().is_some() && overlap(record.dir(), dir);
    Ok(store.pinned()?.into_iter().find(loops_here).map(|record| record.id))
}

pub fn overlap(one: &Path, other: &Path) -> bool {
    one.starts_with(other) || other.starts_with(one)
}

/// The folders in which no work may begin.
#[derive(Default)]
pub struct Holds(Arc<Mutex<Vec<PathBuf>>>);

pub struct Hold {
    holds: Arc<Mutex<Vec<PathBuf>>>,
    dir: PathBuf,
}

impl Holds {
    pub fn take(&self, dir: &Path) -> ApiResult<Hold> {
        let mut held = lock(&self.0);
        refuse_overlap(&held, dir)?;
        held.push(dir.into());
        Ok(Hold { holds: self.0.clone(), dir: dir.into() })
    }

    pub fn require_free(&self, dir: &Path) -> ApiResult<()> {
        refuse_overlap(&lock(&self.0), dir)
    }
}

fn refuse_overlap(held: &[PathBuf], dir: &Path) -> ApiResult<()> {
    if held.iter().any(|held| overlap(held, dir)) {
        return Err(ApiError::refused("Goal Loop is changing this folder's files. Try again in a moment."));
    }
    Ok(())
}

impl Drop for Hold {
    fn drop(&mut self) {
        lock(&self.holds).retain(|held| *held != self.dir);
    }
}
