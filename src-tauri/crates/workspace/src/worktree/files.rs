//! A checkout's working files as a git tree, made with a scratch index so that the real one is untouched.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

use bstr::ByteSlice;
use tempfile::TempDir;

use crate::error::{Doing, Result};
use crate::git::Git;

pub struct WorkingFiles {
    /// Uses the scratch index, which holds `tree`.
    pub git: Git,
    pub tree: String,
    /// Untracked repositories, which no tree can hold.
    untracked_repositories: Vec<Vec<u8>>,
    _scratch: TempDir,
}

impl WorkingFiles {
    /// `git` is at the top of a checkout.
    pub fn read(git: &Git) -> Result<WorkingFiles> {
        let scratch = TempDir::new().doing("create a folder in", &std::env::temp_dir())?;
        let (index, copy) =
            (git.dir.join(git.run(&["rev-parse", "--git-path", "index"])?), scratch.path().join("index"));
        copy_index(&index, &copy).doing("copy", &index)?;
        let git = git.clone().with("GIT_INDEX_FILE", &copy.to_string_lossy());
        git.run(&["add", "--update"])?;
        let untracked = git.records(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        let (untracked_repositories, files): (Vec<_>, _) =
            untracked.into_iter().partition(|path| path.ends_with(b"/"));
        let files: Vec<u8> = files.iter().flat_map(|path| path.iter().chain(b"\0")).copied().collect();
        git.feed(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], &files)?;
        let tree = git.run(&["write-tree"])?;
        Ok(WorkingFiles { git, tree, untracked_repositories, _scratch: scratch })
    }

    /// The nested repositories and submodules that hold work done since `base`.
    pub fn nested_work(&self, base: &str) -> Result<Vec<String>> {
        const SUBMODULE: &str = "160000 ";
        let changes = self.git.records(&["diff-index", "-z", "--raw", "--ignore-submodules=none", base])?;
        let is_submodule =
            |modes: &[u8]| modes.get(8..).is_some_and(|new| new.starts_with(SUBMODULE.as_bytes()));
        let submodules =
            changes.chunks_exact(2).filter(|change| is_submodule(&change[0])).map(|change| &change[1]);
        Ok(submodules.chain(&self.untracked_repositories).map(|path| path.to_str_lossy().into()).collect())
    }
}

/// Git tells by the index's own time which of its entries to distrust, so the copy keeps it.
fn copy_index(index: &Path, copy: &Path) -> io::Result<()> {
    let modified = match index.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        metadata => metadata?.modified()?,
    };
    fs::copy(index, copy)?;
    File::options().write(true).open(copy)?.set_modified(modified)
}

/// A commit that needs neither the user's identity nor their signing key.
pub fn commit(git: &Git, tree: &str, parents: &[&str], message: &str) -> Result<String> {
    let mut git = git.clone();
    for role in ["AUTHOR", "COMMITTER"] {
        git = git
            .with(&format!("GIT_{role}_NAME"), "Goal Loop")
            .with(&format!("GIT_{role}_EMAIL"), "goal-loop@localhost");
    }
    let mut args = vec!["commit-tree", "--no-gpg-sign", "-m", message, tree];
    args.extend(parents.iter().flat_map(|parent| ["-p", parent]));
    git.run(&args)
}
