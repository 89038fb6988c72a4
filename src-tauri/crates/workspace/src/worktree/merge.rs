//! Merges a result into the user's working files, wholly or not at all.

use std::collections::HashSet;
use std::path::Path;

use bstr::ByteSlice;

use super::files::{WorkingFiles, commit};
use crate::error::{Error, Result};
use crate::git::{self, Git};

/// Brings what changed from the commit `base` to the tree `result` into the checkout of `origin`.
pub fn merge_into(origin: &Git, base: &str, result: &str) -> Result<()> {
    let own = WorkingFiles::of_user(origin, Some(base))?;
    let ours = commit(origin, &own.tree, &[base], "Your files")?;
    let theirs = commit(origin, result, &[base], "The agent's files")?;
    let merge = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", &ours, &theirs];
    let output = origin.attempt(&merge, b"")?;
    let mut records = git::records(&output.stdout).map(|record| record.to_str_lossy().into_owned());
    let merged = match (output.status.code(), records.next()) {
        (Some(0), Some(tree)) => tree,
        (Some(1), Some(_)) => {
            return Err(Error::Conflict(records.map(|path| without_side(path, [&ours, &theirs])).collect()));
        }
        _ => return Err(git::failure("merge-tree (of git 2.38 or later)", &output)),
    };

    let paths =
        |filter| origin.records(&["diff-tree", "-r", "-z", "--name-only", filter, &own.tree, &merged]);
    // A change of type is both. Git would put a file in the place of a submodule with all that is in it.
    let removed: HashSet<_> =
        paths("--diff-filter=DT")?.iter().map(|path| origin.dir.join(path.to_path_lossy())).collect();
    let mut added = paths("--diff-filter=AT")?;
    added.retain(|path| is_occupied(&origin.dir, &path.to_path_lossy(), &|path| removed.contains(path)));
    if !added.is_empty() {
        return Err(Error::Conflict(added.iter().map(|path| path.to_str_lossy().into()).collect()));
    }
    own.git.run(&["read-tree", "-m", "-u", &own.tree, &merged]).map(drop)
}

/// Git names a file that clashes with a folder `path~commit`.
fn without_side(path: String, sides: [&str; 2]) -> String {
    path.rsplit_once('~')
        .filter(|(_, side)| sides.contains(side))
        .map_or(path.clone(), |(path, _)| path.into())
}

/// Whether a new file would replace something that is in no tree. Git overwrites ignored files unasked.
fn is_occupied(top: &Path, path: &Path, is_removed: &dyn Fn(&Path) -> bool) -> bool {
    let mut at = top.to_owned();
    for name in path {
        at.push(name);
        match at.symlink_metadata() {
            Ok(metadata) if metadata.is_dir() => {}
            Ok(_) => return !is_removed(&at),
            Err(_) => return false,
        }
    }
    let mut inside = at.read_dir().into_iter().flatten().flatten();
    inside.any(|entry| is_occupied(&at, entry.file_name().as_ref(), is_removed))
}
