//! What decides whether an agent may load a project's own configuration.

use std::path::{Path, PathBuf};

use crate::Launch;
use crate::catalogue::home;

/// Whether one of these is in the folder or above it. What is in the home folder is the user's own.
pub(crate) fn holds(launch: &Launch, names: &[&str]) -> bool {
    let home = home(&launch.env).and_then(|home| home.canonicalize().ok());
    let mut folders = launch.dir.ancestors().take_while(|folder| folder.canonicalize().ok() != home);
    folders.any(|folder| names.iter().any(|name| folder.join(name).exists()))
}

/// The top of the checkout that the folder is in.
pub(crate) fn checkout(dir: &Path) -> Option<&Path> {
    dir.ancestors().find(|folder| folder.join(".git").exists())
}

/// The same folder in the main checkout, whose trust a worktree shares.
/// None unless `dir` is in a linked worktree.
pub(crate) fn origin(dir: &Path) -> Option<PathBuf> {
    let root = checkout(dir)?;
    let link = root.join(".git");
    let record = root.join(std::fs::read_to_string(&link).ok()?.strip_prefix("gitdir:")?.trim());
    // Any folder can name a repository, so the repository must name the folder too.
    let named = record.join(std::fs::read_to_string(record.join("gitdir")).ok()?.trim());
    let repository = record.parent().filter(|records| records.ends_with(".git/worktrees"))?.parent()?;
    let inner = dir.strip_prefix(root).ok()?;
    let is_mutual = named.canonicalize().ok()? == link.canonicalize().ok()?;
    is_mutual.then_some(repository.parent()?.iter().chain(inner).collect())
}
