//! A private git directory of blobs and trees, which `git --git-dir` can read.
//!
//! Files get their names by a rename, so a killed process leaves nothing half written. Every read is
//! checked against its id, so what a power loss cut short is never taken for content.

mod batch;
mod object;
mod pack;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock};

use bstr::ByteSlice;
use flate2::{Compression, bufread::ZlibDecoder, write::ZlibEncoder};
use goal_loop_platform::create_private_dir;

pub use batch::Batch;
pub use object::{Id, Item, Kind, Mode, encode_tree};
use pack::Pack;

use crate::error::{Doing, Error, Result};
use crate::{git, os};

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
    packs: RwLock<BTreeMap<PathBuf, Pack>>,
}

impl Store {
    pub fn new(dir: PathBuf) -> Store {
        Store { dir, packs: RwLock::default() }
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
            .filter_map(|line| Id::parse(line.strip_prefix(start.as_bytes())?.to_str().ok()?))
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
        link_all(&self.dir.join("objects"), &copy.dir.join("objects")).doing("copy checkpoints to", &copy.dir)
    }

    fn loose_path(&self, id: Id) -> PathBuf {
        let hex = id.to_string();
        self.dir.join("objects").join(&hex[..2]).join(&hex[2..])
    }

    fn read_loose(&self, id: Id, kind: Kind) -> Option<Vec<u8>> {
        let compressed = fs::read(self.loose_path(id)).ok()?;
        let mut content = Vec::new();
        ZlibDecoder::new(&compressed[..]).read_to_end(&mut content).ok()?;
        content.drain(..=content.find_byte(0)?);
        (Id::of(kind, &content) == id).then_some(content)
    }

    fn read_packed(&self, id: Id, kind: Kind) -> Option<Vec<u8>> {
        let packs = self.packs.read().unwrap_or_else(PoisonError::into_inner);
        packs.values().filter_map(|pack| pack.read(id)).find(|content| Id::of(kind, content) == id)
    }

    fn find_new_packs(&self) {
        let mut packs = self.packs.write().unwrap_or_else(PoisonError::into_inner);
        for path in
            fs::read_dir(self.dir.join(PACKS)).into_iter().flatten().flatten().map(|entry| entry.path())
        {
            if path.extension().is_some_and(|extension| extension == "idx")
                && !packs.contains_key(&path)
                && let Some(pack) = Pack::open(&path)
            {
                packs.insert(path, pack);
            }
        }
    }
}

fn compress(output: Vec<u8>, parts: &[&[u8]]) -> io::Result<Vec<u8>> {
    let mut encoder = ZlibEncoder::new(output, Compression::fast());
    parts.iter().try_for_each(|part| encoder.write_all(part))?;
    encoder.finish()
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
            os::flush(&to)?;
        }
    }
    Ok(())
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
