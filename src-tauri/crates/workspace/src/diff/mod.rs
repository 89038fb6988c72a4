//! What changed between two checkpoints, with the edits that could weaken the proof first.

mod budget;
mod check_files;
mod counts;
mod patch;
mod test_files;

use std::path::Path;

use bstr::ByteSlice;
use goal_loop_protocol::{ChangeKind, Diff, FileChange, ProofEdit};

use self::check_files::CheckFiles;
pub use self::counts::counts;
use self::patch::Comparison;
use crate::error::Result;
use crate::store::{Id, Item, Kind, Store};

/// A file or a link that differs. A folder is never a change of its own.
#[derive(Clone)]
struct Change {
    path: String,
    old: Option<Item>,
    new: Option<Item>,
}

impl Change {
    fn contents(&self, store: &Store) -> Result<[Vec<u8>; 2]> {
        let read = |item: Option<Item>| item.map_or(Ok(Vec::new()), |item| store.read(item.id, Kind::Blob));
        Ok([read(self.old)?, read(self.new)?])
    }

    fn kind(&self) -> ChangeKind {
        match (self.old, self.new) {
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Deleted,
            _ => ChangeKind::Modified,
        }
    }
}

fn changes(store: &Store, from: Id, to: Id) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    let mut folders = vec![(String::new(), Some(from), Some(to))];
    while let Some((parent, old, new)) = folders.pop() {
        for (name, old, new) in store.compare(old, new)? {
            let path = format!("{parent}{}", name.to_str_lossy());
            folders.push((format!("{path}/"), old.and_then(Item::tree), new.and_then(Item::tree)));
            let [old, new] = [old, new].map(|item| item.filter(|item| !item.mode.is_folder()));
            if old != new {
                changes.push(Change { path, old, new });
            }
        }
    }
    changes.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(changes)
}

pub fn diff(
    store: &Store,
    dir: &Path,
    from: Id,
    to: Id,
    checks: &[String],
    patch_bytes: usize,
) -> Result<Diff> {
    let check_files = CheckFiles::find(checks, dir, &|path| {
        [from, to].iter().filter_map(|tree| store.read_path(*tree, path)).collect()
    });
    let mut files = Vec::new();
    let mut patches = 0;
    for change in changes(store, from, to)? {
        let [old, new] = change.contents(store)?;
        let was_test = change.old.is_some()
            && (test_files::is_test(&change.path)
                || test_files::inline_tests_changed(&change.path, &old, &new));
        let proof_edit = match (was_test, check_files.contains(&change.path)) {
            (true, _) => Some(ProofEdit::Test),
            (_, true) => Some(ProofEdit::Check),
            _ => None,
        };
        let comparison = Comparison::new(&old, &new);
        let (added, removed) = comparison.line_counts();
        // No budget has room for more patches than this, so the others are never written.
        let may_fit = patch_bytes > 0 && (proof_edit.is_some() || patches <= patch_bytes / patch::SHORTEST);
        let patch = if may_fit { comparison.patch(&change, patch_bytes) } else { String::new() };
        patches += usize::from(may_fit);
        let (kind, binary) = (change.kind(), comparison.is_binary());
        files.push(FileChange { path: change.path, kind, added, removed, binary, proof_edit, patch });
    }
    files.sort_by_key(|file| match file.proof_edit {
        Some(ProofEdit::Check) => 0,
        Some(ProofEdit::Test) => 1,
        None => 2,
    });
    let truncated = patch_bytes > 0 && budget::fit(&mut files, patch_bytes);
    Ok(Diff { files, truncated, gap: None })
}
