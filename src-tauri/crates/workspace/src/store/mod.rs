//! A private git directory of blobs and trees, which `git --git-dir` can read.
//!
//! Files get their names by a rename, so a killed process leaves nothing half written. Every read is
//! checked against its id, so what a power loss cut short is never taken for content.

mod batch;
mod compress;
mod object;
mod pack;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock};

use bstr::ByteSlice;
use gix_odb::loose;
use gix_pack::{Bundle, cache::Never};
use goal_loop_platform::{create_private_dir, files};

pub use batch::Batch;
pub use object::{HASH, Id, Item, Kind, Mode, encode_tree, id_of};

use crate::error::{Doing, Error, Result};
use crate::git;

const OBJECTS: &str = "objects";
const PACKS: &str = "objects/pack";
const SCRATCH: &str = "tmp";
/// Lines of a tree's id and the id of a blob that lists what the snapshot left out.
const LEFT_OUT: &str = "left-out";
/// No ref leads to the objects, so `git gc` must be told to keep them. Modes hold all permission bits.
const CONFIG: &str = "[core]\n\trepositoryformatversion = 1\n\tbare = true\n[extensions]\n\tpreciousObjects = true\n\
    [fsck]\n\tbadFilemode = ignore\n";

/// Paths from the top of the folder, with `/` between their parts.
pub type Paths = BTreeSet<Vec<u8>>;

/// A name, and what it stands for in two trees.
pub type Difference = (Vec<u8>, Option<Item>, Option<Item>);

pub struct Store {
    pub dir: PathBuf,
    loose: loose::Store,
    /// By the path of their index.
    packs: RwLock<BTreeMap<PathBuf, Bundle>>,
}

impl Store {
    pub fn new(dir: PathBuf) -> Store {
        Store { loose: loose::Store::at(dir.join(OBJECTS), HASH), dir, packs: RwLock::default() }
    }

    /// Creates what is missing, and clears away what a killed process was writing.
    pub fn prepare(&self) -> Result<()> {
        let _ = fs::remove_dir_all(self.dir.join(SCRATCH));
        for folder in [PACKS, SCRATCH, "refs"] {
            create_private_dir(&self.dir.join(folder)).doing("create", &self.dir)?;
        }
        for (name, content) in [("config", CONFIG), ("HEAD", "ref: refs/heads/main\n")] {
            let path = self.dir.join(name);
            if !fs::read(&path).is_ok_and(|found| found == content.as_bytes()) {
                fs::write(&path, content).doing("write", &path)?;
            }
        }
        Ok(())
    }

    pub fn read(&self, id: Id, kind: Kind) -> Result<Vec<u8>> {
        let found = self.read_packed(id, kind).or_else(|| self.read_loose(id, kind)).or_else(|| {
            self.find_new_packs();
            self.read_packed(id, kind)
        });
        found.ok_or_else(|| Error::Damaged(id.to_string()))
    }

    fn read_tree(&self, id: Option<Id>) -> Result<Vec<(Vec<u8>, Item)>> {
        let Some(id) = id else { return Ok(Vec::new()) };
        object::decode_tree(&self.read(id, Kind::Tree)?).ok_or_else(|| Error::Damaged(id.to_string()))
    }

    /// The names that differ between two trees, in order. None is a tree with nothing in it.
    pub fn compare(&self, old: Option<Id>, new: Option<Id>) -> Result<Vec<Difference>> {
        if old == new {
            return Ok(Vec::new());
        }
        let mut names: BTreeMap<_, _> =
            self.read_tree(old)?.into_iter().map(|(name, item)| (name, (Some(item), None))).collect();
        for (name, item) in self.read_tree(new)? {
            names.entry(name).or_default().1 = Some(item);
        }
        Ok(names
            .into_iter()
            .filter(|(_, (old, new))| old != new)
            .map(|(name, (old, new))| (name, old, new))
            .collect())
    }

    /// The content of the file at `path` in a tree.
    pub fn read_path(&self, tree: Id, path: &str) -> Option<Vec<u8>> {
        let id = path.split('/').try_fold(tree, |tree, part| {
            let entries = self.read_tree(Some(tree)).ok()?;
            entries.into_iter().find(|(name, _)| name == part.as_bytes()).map(|(_, item)| item.id)
        })?;
        self.read(id, Kind::Blob).ok()
    }

    pub fn record_left_out(&self, tree: Id, list: Id) -> Result<()> {
        let path = self.dir.join(LEFT_OUT);
        let file = fs::File::options().create(true).append(true).open(&path);
        // The line end comes first, so that a torn line does not spoil the next.
        file.and_then(|mut file| file.write_all(format!("\n{tree} {list}").as_bytes())).doing("write", &path)
    }

    /// What was in the folder, but not saved, at any time when it gave this tree.
    pub fn left_out(&self, tree: Id) -> Paths {
        let lines = fs::read(self.dir.join(LEFT_OUT)).unwrap_or_default();
        let start = format!("{tree} ");
        let lists: BTreeSet<Id> = lines
            .lines()
            .filter_map(|line| Id::from_hex(line.strip_prefix(start.as_bytes())?).ok())
            .collect();
        let lists: Vec<_> = lists.into_iter().filter_map(|id| self.read(id, Kind::Blob).ok()).collect();
        lists.iter().flat_map(|list| git::records(list)).map(<[u8]>::to_vec).collect()
    }

    /// Objects never change, so the two stores share them by hard links where they can.
    pub fn copy_to(&self, copy: &Store) -> Result<()> {
        copy.prepare()?;
        if !self.dir.exists() {
            return Ok(());
        }
        if self.dir.join(LEFT_OUT).exists() {
            fs::copy(self.dir.join(LEFT_OUT), copy.dir.join(LEFT_OUT))
                .doing("copy checkpoints to", &copy.dir)?;
        }
        link_all(&self.dir.join(OBJECTS), &copy.dir.join(OBJECTS)).doing("copy checkpoints to", &copy.dir)
    }

    fn read_loose(&self, id: Id, kind: Kind) -> Option<Vec<u8>> {
        let mut content = Vec::new();
        self.loose.try_find(&id, &mut content).ok()??;
        (id_of(kind, &content) == Some(id)).then_some(content)
    }

    fn read_packed(&self, id: Id, kind: Kind) -> Option<Vec<u8>> {
        let read = |pack: &Bundle| {
            let (at, mut content) = (pack.index.lookup(id)?, Vec::new());
            pack.get_object_by_index(at, &mut content, &mut gix_zlib::Inflate::default(), &mut Never).ok()?;
            (id_of(kind, &content) == Some(id)).then_some(content)
        };
        self.packs.read().unwrap_or_else(PoisonError::into_inner).values().find_map(read)
    }

    fn close_pack(&self, index: &Path) {
        self.packs.write().unwrap_or_else(PoisonError::into_inner).remove(index);
    }

    fn find_new_packs(&self) {
        let mut packs = self.packs.write().unwrap_or_else(PoisonError::into_inner);
        for path in
            fs::read_dir(self.dir.join(PACKS)).into_iter().flatten().flatten().map(|entry| entry.path())
        {
            if path.extension().is_some_and(|extension| extension == "idx")
                && !packs.contains_key(&path)
                && let Ok(pack) = Bundle::at(&path, HASH)
            {
                packs.insert(path, pack);
            }
        }
    }
}

/// The root cause, such as a full disk, is what the user can act on.
fn io_error(error: gix_error::Error) -> io::Error {
    io::Error::other(error.probable_cause().to_string())
}

fn link_all(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if entry.file_type()?.is_dir() {
            link_all(&from, &to)?;
        } else if !to.exists() && fs::hard_link(&from, &to).is_err() {
            fs::copy(&from, &to)?;
            files::flush(&to)?;
        }
    }
    Ok(())
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
