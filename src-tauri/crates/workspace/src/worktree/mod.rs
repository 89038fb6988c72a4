//! A git worktree and branch for one loop. The user's index, branch and stash are never changed.
//!
//! `Worktree::base` is what the user's folder already has of the worktree's files: at first the commit
//! where the agent starts, and after an apply one with all that was applied.

mod files;
mod merge;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use goal_loop_protocol::{Env, Worktree, WorktreeState};

use self::files::{WorkingFiles, commit};
use crate::error::{Doing, Error, Result};
use crate::git::Git;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Repository {
    pub is_git: bool,
    /// Anywhere in the repository, untracked files included.
    pub has_uncommitted_changes: bool,
}

/// Quick, since it does not look at the files.
pub fn is_repository(dir: &Path, env: &Env) -> bool {
    Git::new(dir, env).run(&["rev-parse", "--is-inside-work-tree"]).is_ok_and(|answer| answer == "true")
}

pub fn inspect(dir: &Path, env: &Env) -> Repository {
    let status = Git::new(dir, env).run(&["status", "--porcelain", "--untracked-files=normal"]);
    Repository {
        is_git: status.is_ok(),
        has_uncommitted_changes: status.is_ok_and(|lines| !lines.is_empty()),
    }
}

/// Checks out the repository of `origin` at `path`, on a new branch, and returns the folder that
/// matches `origin` there. Uncommitted and untracked changes come along as the branch's first commit.
/// Ignored files, and the content of submodules and nested repositories, do not.
pub fn create(origin: &Path, path: &Path, branch: &str, env: &Env) -> Result<(Worktree, PathBuf)> {
    let origin = dunce::canonicalize(origin).map_err(|_| Error::NotAFolder(origin.to_owned()))?;
    let path = std::path::absolute(path).doing("find", path)?;
    let git = top_of(&origin, env)?;
    let head = resolve(&git, "HEAD")?.ok_or_else(|| Error::NoCommit(origin.clone()))?;
    let inside = Git::new(&origin, env);
    let prefix = inside.run(&["rev-parse", "--show-prefix"])?;
    if !prefix.is_empty()
        && git.holds(&["check-ignore", "--quiet", &format!("./{}", prefix.trim_end_matches('/'))])?
    {
        return Err(Error::IgnoredOrigin(origin));
    }

    let tree = WorkingFiles::of_user(&git, None)?.tree;
    let carried_changes = tree != tree_of(&git, &head)?;
    let base =
        if carried_changes { commit(&git, &tree, &[&head], "Carry over uncommitted changes")? } else { head };
    let [origin, path] = [origin, path].map(|path| path.to_string_lossy().into_owned());
    let worktree =
        Worktree { origin, path, branch: branch.into(), base, carried_changes, state: WorktreeState::Open };

    git.run(&["branch", "--no-track", "--", branch, &worktree.base])?;
    if let Err(error) = git.run(&["worktree", "add", "--quiet", "--", &worktree.path, branch]) {
        let _ = git.run(&["update-ref", "-d", &branch_ref(&worktree)]);
        return Err(error);
    }
    git.run(&["update-ref", &base_ref(&worktree), &worktree.base])?;
    let dir: PathBuf = Path::new(&worktree.path).join(prefix).components().collect();
    fs::create_dir_all(&dir).doing("create", &dir)?;
    Ok((worktree, dir))
}

/// Whether discarding would lose anything but ignored files.
pub fn has_unapplied_work(worktree: &Worktree, env: &Env) -> Result<bool> {
    if worktree.state == WorktreeState::Discarded {
        return Ok(false);
    }
    let git = match checkout(worktree, env) {
        Ok(git) => git,
        Err(_) if Path::new(&worktree.path).exists() => return Ok(true),
        Err(_) => {
            return has_commits_outside(&top_of(worktree.origin.as_ref(), env)?, worktree, &[&worktree.base]);
        }
    };
    let files = WorkingFiles::of_agent(&git, &worktree.base)?;
    Ok(files.tree != tree_of(&git, &worktree.base)?
        || !files.nested_work(&worktree.base)?.is_empty()
        || has_commits_outside(&git, worktree, &[&worktree.base, "HEAD"])?)
}

/// Merges the agent's work, committed or not, into the user's working files. A conflict changes nothing.
/// It moves `base`, so the caller stores the worktree again.
pub fn apply(worktree: &mut Worktree, env: &Env) -> Result<()> {
    let git = checkout(worktree, env)?;
    let result = WorkingFiles::of_agent(&git, &worktree.base)?;
    let nested = result.nested_work(&worktree.base)?;
    if !nested.is_empty() {
        return Err(Error::NestedWork(nested));
    }
    let head = resolve(&git, "HEAD")?.filter(|head| *head != worktree.base);
    let parents: Vec<&str> = [&worktree.base].into_iter().chain(&head).map(String::as_str).collect();
    let applied = commit(&git, &result.tree, &parents, "Apply the agent's work")?;
    // The new base has the old as a parent, so the ref keeps both even if the merge fails.
    git.run(&["update-ref", &base_ref(worktree), &applied])?;
    merge::merge_into(&top_of(worktree.origin.as_ref(), env)?, &worktree.base, &result.tree)?;
    worktree.base = applied;
    worktree.state = WorktreeState::Applied;
    Ok(())
}

/// Removes the worktree and its branch, whatever they hold. The caller asks first.
pub fn discard(worktree: &mut Worktree, env: &Env) -> Result<()> {
    if worktree.state == WorktreeState::Discarded {
        return Ok(());
    }
    let path = Path::new(&worktree.path);
    if path.exists() {
        let remove = || fs::remove_dir_all(path);
        remove().or_else(|_| unlock(path).and_then(|()| remove())).doing("remove", path)?;
    }
    match top_of(worktree.origin.as_ref(), env) {
        Ok(git) => {
            // This fails when git has already forgotten the worktree.
            let _ = git.run(&["worktree", "remove", "--force", "--force", "--", &worktree.path]);
            git.run(&["update-ref", "-d", &base_ref(worktree)])?;
            if resolve(&git, &branch_ref(worktree))?.is_some() {
                git.run(&["branch", "--delete", "--force", "--", &worktree.branch])?;
            }
        }
        Err(Error::NotAFolder(_) | Error::NoRepository(_)) => {}
        Err(error) => return Err(error),
    }
    worktree.state = WorktreeState::Discarded;
    Ok(())
}

/// Tools such as Go leave folders that even their owner cannot empty.
fn unlock(path: &Path) -> io::Result<()> {
    if !path.symlink_metadata()?.is_dir() {
        return Ok(());
    }
    goal_loop_platform::files::set_permissions(path, 0o700)?;
    fs::read_dir(path)?.try_for_each(|entry| unlock(&entry?.path()))
}

fn top_of(dir: &Path, env: &Env) -> Result<Git> {
    match Git::new(dir, env).run(&["rev-parse", "--show-toplevel"]) {
        Err(Error::Git { message, .. }) if message.contains("not a git repository") => {
            Err(Error::NoRepository(dir.to_owned()))
        }
        top => Ok(Git::new(top?.as_ref(), env)),
    }
}

fn checkout(worktree: &Worktree, env: &Env) -> Result<Git> {
    let path = Path::new(&worktree.path);
    if worktree.state == WorktreeState::Discarded {
        Err(Error::Discarded)
    } else if path.join(".git").is_file() {
        Ok(Git::new(path, env))
    } else {
        Err(Error::WorktreeGone { path: worktree.path.clone(), branch: worktree.branch.clone() })
    }
}

fn resolve(git: &Git, name: &str) -> Result<Option<String>> {
    let output = git.attempt(&["rev-parse", "--verify", "--quiet", &format!("{name}^{{commit}}")], b"")?;
    Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned()))
}

fn tree_of(git: &Git, commit: &str) -> Result<String> {
    git.run(&["rev-parse", &format!("{commit}^{{tree}}")])
}

/// Whether the branch has a commit that none of `known` leads to.
fn has_commits_outside(git: &Git, worktree: &Worktree, known: &[&str]) -> Result<bool> {
    let Some(tip) = resolve(git, &branch_ref(worktree))? else { return Ok(false) };
    Ok(!git.run(&[&["rev-list", "--max-count=1", &tip, "--not"], known, &["--"]].concat())?.is_empty())
}

fn branch_ref(worktree: &Worktree) -> String {
    format!("refs/heads/{}", worktree.branch)
}

/// Keeps the base from `git gc`, whatever the agent does to the branch.
fn base_ref(worktree: &Worktree) -> String {
    format!("refs/goal-loop/{}", worktree.branch)
}
