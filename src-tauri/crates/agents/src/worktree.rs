//! A git worktree is trusted as far as the checkout that it was made from.

use std::path::{Path, PathBuf};

/// The same folder in the main checkout. None unless `dir` is in a linked worktree.
pub(crate) fn origin(dir: &Path) -> Option<PathBuf> {
    let root = dir.ancestors().find(|folder| folder.join(".git").exists())?;
    let link = root.join(".git");
    let record = root.join(std::fs::read_to_string(&link).ok()?.strip_prefix("gitdir:")?.trim());
    // Any folder can name a repository, so the repository must name the folder too.
    let named = record.join(std::fs::read_to_string(record.join("gitdir")).ok()?.trim());
    let repository = record.parent().filter(|records| records.ends_with(".git/worktrees"))?.parent()?;
    let inner = dir.strip_prefix(root).ok()?;
    let is_mutual = named.canonicalize().ok()? == link.canonicalize().ok()?;
    is_mutual.then_some(repository.parent()?.iter().chain(inner).collect())
}
