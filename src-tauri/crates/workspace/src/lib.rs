//! Checks, checkpoints and worktrees in the folder that an agent works in. It knows nothing of loops
//! or sessions. Everything here blocks, except [`checks::run`].

mod checkpoints;
pub mod checks;
mod diff;
mod error;
mod git;
mod shell;
mod store;
pub mod worktree;

pub use checkpoints::{Checkpoints, MAX_FILE_BYTES, MAX_FOLDER_BYTES, MAX_FOLDER_FILES, Snapshot};
pub use error::Error;
