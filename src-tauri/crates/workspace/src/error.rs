//! Every way in which this crate fails, in words for the user.

use std::io;
use std::path::{Path, PathBuf};

use crate::{MAX_FOLDER_BYTES, MAX_FOLDER_FILES};

const SHRINK: &str =
    "Add what need not be saved to .gitignore, choose a smaller folder, or use --no-checkpoints.";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Could not {action} {}: {cause}.", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    #[error("{} is not a folder. Choose one that exists.", .0.display())]
    NotAFolder(PathBuf),
    #[error("{} contains your home folder. Choose a project's folder.", .0.display())]
    ContainsHome(PathBuf),
    #[error("{} contains Goal Loop's own data. Choose a project's folder.", .0.display())]
    ContainsStore(PathBuf),
    #[error(
        "{} holds more than {} GB in files that are not ignored, which is the limit for checkpoints. {SHRINK}",
        .0.display(), MAX_FOLDER_BYTES / 1_000_000_000
    )]
    TooManyBytes(PathBuf),
    #[error(
        "{} holds more than {MAX_FOLDER_FILES} files and folders that are not ignored, which is the limit for \
         checkpoints. {SHRINK}",
        .0.display()
    )]
    TooManyFiles(PathBuf),
    #[error("{0:?} is not the id of a checkpoint's content.")]
    NotATree(String),
    #[error(
        "Part of that checkpoint (object {0}) is missing or damaged, as can happen after a power loss. \
         Nothing was changed. Choose another checkpoint."
    )]
    Damaged(String),
    #[error("Something is still changing the folder, so nothing was restored. Stop it, and restore again.")]
    FolderChanged,
    #[error(
        "Nothing was restored, because it would destroy what no checkpoint holds (ignored, too large, \
         unreadable or a repository's .git): {}. Move that out of the way, and restore again.",
        some_of(.0)
    )]
    Unsaved(Vec<String>),
    #[error("{0} The folder is partly restored, and nothing is lost. Mend that, and restore again.")]
    PartlyRestored(Box<Error>),

    #[error("Worktrees need git, which could not be started: {0}. Install git 2.38 or later.")]
    NoGit(io::Error),
    #[error("git {command} failed: {message}")]
    Git { command: String, message: String },
    #[error("{} is not in a git repository. Run `git init` and commit, or leave out --worktree.", .0.display())]
    NoRepository(PathBuf),
    #[error("The repository of {} has no commit yet. Make one, or leave out --worktree.", .0.display())]
    NoCommit(PathBuf),
    #[error("{} is ignored by its repository, so a worktree would not hold it. Leave out --worktree.", .0.display())]
    IgnoredOrigin(PathBuf),
    #[error("The worktree {path} is gone. What was committed there is on the branch {branch}.")]
    WorktreeGone { path: String, branch: String },
    #[error("This worktree has been discarded.")]
    Discarded,
    #[error(
        "Nothing was applied, because the result conflicts with your own files: {}. Make the two sides agree \
         there, and apply again.",
        some_of(.0)
    )]
    Conflict(Vec<String>),
    #[error(
        "Nothing was applied, because part of the result is in a submodule or nested repository: {}. Move \
         that out of the worktree, or remove its .git, and apply again.",
        some_of(.0)
    )]
    NestedWork(Vec<String>),
}

pub(crate) fn some_of(paths: &[String]) -> String {
    const SHOWN: usize = 20;
    let shown = paths[..paths.len().min(SHOWN)].join(", ");
    match paths.len().saturating_sub(SHOWN) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

pub(crate) trait Doing<T> {
    /// Names what failed, as in `doing("read", path)`.
    fn doing(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T> Doing<T> for io::Result<T> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { action, path: path.to_owned(), cause })
    }
}
