//! A checkout's working files as a git tree, made with a scratch index so that the real one is untouched.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

use bstr::ByteSlice;
use tempfile::TempDir;

use crate::error::{Doing, Result};
use crate::git::Git;

const SUBMODULE: &[u8] = b"160000 ";

pub struct WorkingFiles {
    /// Uses the scratch index, which holds `tree`.
    pub git: Git,
    pub tree: String,
    /// Untracked repositories, and submodules with stray files. No tree can hold either.
    nested: Vec<Vec<u8>>,
    _scratch: TempDir,
}

impl WorkingFiles {
    /// The user's files. `git` is at the top of a checkout.
    ///
    /// A file of `base` that is still there stays in the tree though it has since been untracked and
    /// ignored. To count it as deleted would delete the other side's copy.
    pub fn of_user(git: &Git, base: Option<&str>) -> Result<WorkingFiles> {
        let (git, scratch) = with_scratch_index(git)?;
        WorkingFiles::read(git, scratch, base, Vec::new())
    }

    /// The same for the agent's files, of which none may go unseen, since a discard removes them all.
    pub fn of_agent(git: &Git, base: &str) -> Result<WorkingFiles> {
        let (git, scratch) = with_scratch_index(git)?;
        let (mut assumed, mut skipped, mut nested) = (Vec::new(), Vec::new(), Vec::new());
        for entry in git.records(&["ls-files", "-z", "-v", "--stage"])? {
            let Some(([tag, b' ', mode @ ..], path)) = entry.split_once_str("\t") else { continue };
            if tag.is_ascii_lowercase() {
                assumed.push(path.to_vec());
            }
            if tag.eq_ignore_ascii_case(&b's') && is_file_in(&git.dir, path) {
                skipped.push(path.to_vec());
            }
            if mode.starts_with(SUBMODULE) && has_stray_files(&git.dir.join(path.to_path_lossy())) {
                nested.push(path.to_vec());
            }
        }
        update_index(&git, &["--no-assume-unchanged"], &assumed)?;
        update_index(&git, &["--no-skip-worktree"], &skipped)?;
        WorkingFiles::read(git, scratch, Some(base), nested)
    }

    fn read(
        git: Git,
        scratch: TempDir,
        base: Option<&str>,
        mut nested: Vec<Vec<u8>>,
    ) -> Result<WorkingFiles> {
        const ADD: [&str; 3] = ["--add", "--remove", "--replace"];
        git.run(&["add", "--update"])?;
        let untracked = git.records(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        let (repositories, files): (Vec<_>, Vec<_>) =
            untracked.into_iter().partition(|path| path.ends_with(b"/"));
        nested.extend(repositories);
        update_index(&git, &ADD, &files)?;
        if let Some(base) = base {
            update_index(&git, &ADD, &ignored_since(&git, base)?)?;
        }
        let tree = git.run(&["write-tree"])?;
        Ok(WorkingFiles { git, tree, nested, _scratch: scratch })
    }

    /// The nested repositories and submodules that hold work done since `base`.
    pub fn nested_work(&self, base: &str) -> Result<Vec<String>> {
        let changes = self.git.records(&["diff-index", "-z", "--raw", "--ignore-submodules=none", base])?;
        let is_submodule = |modes: &[u8]| modes.get(8..).is_some_and(|new| new.starts_with(SUBMODULE));
        let submodules =
            changes.chunks_exact(2).filter(|change| is_submodule(&change[0])).map(|change| &change[1]);
        Ok(submodules.chain(&self.nested).map(|path| path.to_str_lossy().into()).collect())
    }
}

fn with_scratch_index(git: &Git) -> Result<(Git, TempDir)> {
    let scratch = TempDir::new().doing("create a folder in", &std::env::temp_dir())?;
    let (index, copy) =
        (git.dir.join(git.run(&["rev-parse", "--git-path", "index"])?), scratch.path().join("index"));
    copy_index(&index, &copy).doing("copy", &index)?;
    Ok((git.clone().with("GIT_INDEX_FILE", &copy.to_string_lossy()), scratch))
}

fn update_index(git: &Git, options: &[&str], paths: &[Vec<u8>]) -> Result<()> {
    if paths.is_empty() {
        return Ok(());
    }
    git.feed(&[&["update-index"], options, &["-z", "--stdin"]].concat(), &bstr::join("\0", paths)).map(drop)
}

/// The files of `base` that the index lacks only because they are ignored.
fn ignored_since(git: &Git, base: &str) -> Result<Vec<Vec<u8>>> {
    let mut lacking =
        git.records(&["diff-index", "--cached", "-z", "--name-only", "--diff-filter=D", base])?;
    lacking.retain(|path| is_file_in(&git.dir, path));
    if !lacking.is_empty() {
        // Where case does not count, a file that was renamed is also still there.
        let ignored =
            git.records(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])?;
        let covers = |ignored: &[u8], path: &[u8]| {
            ignored == path || ignored.ends_with(b"/") && path.starts_with(ignored)
        };
        lacking.retain(|path| ignored.iter().any(|ignored| covers(ignored, path)));
    }
    Ok(lacking)
}

/// Whether a file or a link is at the path, with no link on the way to it.
fn is_file_in(top: &Path, path: &[u8]) -> bool {
    let path = path.to_path_lossy();
    top.join(&path).symlink_metadata().is_ok_and(|metadata| !metadata.is_dir())
        && !path.ancestors().skip(1).any(|folder| top.join(folder).is_symlink())
}

/// Git does not look into the folder of a submodule that was never fetched.
fn has_stray_files(submodule: &Path) -> bool {
    !submodule.join(".git").exists() && submodule.read_dir().is_ok_and(|mut entries| entries.next().is_some())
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
