//! Snapshots of a folder, kept in a private store. The folder's own repository is only ever read.

mod cache;
mod ignore;
mod repository;
mod restore;
mod save;
mod scan;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use bstr::ByteSlice;
use goal_loop_platform::files;
use goal_loop_protocol::{ChangeCount, Diff};

use self::cache::{Cache, Entry};
use self::repository::Configs;
use self::restore::Plan;
use self::save::Save;
use self::scan::{LeftOut, Scanned};
use crate::diff;
use crate::error::{Doing, Error, Result};
use crate::store::{Batch, HASH, Id, Kind, Store};

/// The most that the saved files of a folder may hold together.
pub const MAX_FOLDER_BYTES: u64 = 2_000_000_000;
/// The most files and folders that a checkpoint may hold.
pub const MAX_FOLDER_FILES: u64 = 200_000;
/// A larger file is not saved, and a restore leaves it alone.
pub const MAX_FILE_BYTES: u64 = 50_000_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    /// The id of a git tree. Equal content gives an equal id.
    pub tree: String,
    /// Paths that are too large or unreadable.
    pub skipped: Vec<String>,
}

impl Snapshot {
    /// Tells the user what was skipped, if anything was.
    pub fn warning(&self) -> Option<String> {
        let (paths, limit) = (crate::error::some_of(&self.skipped), MAX_FILE_BYTES / 1_000_000);
        (!self.skipped.is_empty()).then(|| {
            format!("Checkpoints leave out what is over {limit} MB or unreadable, so it cannot be restored: {paths}.")
        })
    }
}

/// Keep one for as long as its folder is worked in: it holds the cache that makes snapshots quick.
/// Dropping it waits until that cache is on disk.
pub struct Checkpoints {
    dir: PathBuf,
    store: Store,
    cache: Cache,
    configs: Configs,
    /// The latest tree, and its list of what was left out.
    latest: Option<(Id, Id)>,
    /// The tree that the caller has, and that would undo a restore.
    undo: Option<Id>,
}

impl Checkpoints {
    /// Refuses a folder that cannot have checkpoints. It reads no content, and stops at the limit.
    pub fn measure(dir: &Path) -> Result<()> {
        let dir = resolve(dir)?;
        if !dir.is_dir() {
            return Err(Error::NotAFolder(dir));
        }
        if goal_loop_platform::user_home()
            .is_some_and(|home| resolve(&home).is_ok_and(|h| h.starts_with(&dir)))
        {
            return Err(Error::ContainsHome(dir));
        }
        in_parallel(&dir, || scan::scan(&dir, &mut Entry::empty_top(), &Configs::default()).map(drop))
    }

    /// Writes nothing, and `dir` need not exist. Any number may read a store while one takes snapshots.
    pub fn open(store: &Path, dir: &Path) -> Result<Self> {
        let (store, dir) = (resolve(store)?, resolve(dir)?);
        if store.starts_with(&dir) {
            return Err(Error::ContainsStore(dir));
        }
        let cache = Cache::new(&store);
        Ok(Self {
            dir,
            store: Store::new(store),
            cache,
            configs: Configs::default(),
            latest: None,
            undo: None,
        })
    }

    pub fn snapshot(&mut self) -> Result<Snapshot> {
        let (tree, left_out) = in_parallel(&self.dir.clone(), || self.save())?;
        self.undo = Some(tree);
        let skipped = left_out.skipped.iter().map(|path| path.to_str_lossy().into()).collect();
        Ok(Snapshot { tree: tree.to_string(), skipped })
    }

    /// The patches hold at most `patch_bytes` together. `checks` are the commands whose files come first.
    pub fn diff(&self, from: &str, to: &str, checks: &[String], patch_bytes: usize) -> Result<Diff> {
        diff::diff(&self.store, &self.dir, parse(from)?, parse(to)?, checks, patch_bytes)
    }

    /// How much changed from the first tree of each pair to the second. None where that cannot be read.
    pub fn counts(&self, steps: &[(String, String)]) -> Result<Vec<Option<ChangeCount>>> {
        let steps =
            steps.iter().map(|(from, to)| Ok((parse(from)?, parse(to)?))).collect::<Result<Vec<_>>>()?;
        in_parallel(&self.dir, || Ok(diff::counts(&self.store, &steps)))
    }

    /// Makes the folder what it was at `tree`. The caller has just taken the snapshot that undoes this.
    ///
    /// What that snapshot left out is never touched, nor is what the snapshot of `tree` left out.
    pub fn restore(&mut self, tree: &str) -> Result<()> {
        let target = parse(tree)?;
        in_parallel(&self.dir.clone(), || {
            let plan = match self.plan(target) {
                // Reading every file afresh mends each object whose content is still in the folder.
                Err(Error::Damaged(_)) => {
                    self.cache.forget();
                    self.plan(target)
                }
                plan => plan,
            }?;
            self.cache.flush()?;
            self.undo = None;
            plan.carry_out(&self.store)
        })
    }

    /// Gives another store every checkpoint of this one. Either can then be removed.
    pub fn copy_to(&self, store: &Path) -> Result<()> {
        // The cache is read first and written last, so that it names no object that the copy lacks.
        let cache = fs::read(self.store.dir.join(cache::FILE));
        self.store.copy_to(&Store::new(store.to_owned()))?;
        cache
            .map_or(Ok(()), |cache| fs::write(store.join(cache::FILE), cache))
            .doing("copy checkpoints to", store)
    }

    fn plan(&mut self, target: Id) -> Result<Plan> {
        let (present, left_out) = self.save()?;
        if self.undo.is_some_and(|undo| undo != present) {
            return Err(Error::FolderChanged);
        }
        Plan::new(&self.store, &self.dir, present, &left_out.all, target)
    }

    fn save(&mut self) -> Result<(Id, LeftOut)> {
        if self.latest.is_none() {
            self.store.prepare()?;
        }
        let mut top = self.cache.take();
        let Scanned { mut left_out, stale_files } = scan::scan(&self.dir, &mut top, &self.configs)?;
        let batch = Batch::new(&self.store, stale_files);
        Save { dir: &self.dir, batch: &batch, left_out: Mutex::new(&mut left_out) }.entry(&mut top, b"")?;
        let tree = top.id.expect("a folder that was saved has an id");
        let list = bstr::join("\0", &left_out.all);
        let list = batch.write(Kind::Blob, &list, self.latest.map(|(_, list)| list))?;
        let unflushed = batch.finish()?;
        if self.latest != Some((tree, list)) {
            self.store.record_left_out(tree, list)?;
        }
        self.latest = Some((tree, list));
        self.cache.put(top, stale_files, unflushed);
        Ok((tree, left_out))
    }
}

fn parse(tree: &str) -> Result<Id> {
    Id::from_hex(tree.as_bytes())
        .ok()
        .filter(|id| id.kind() == HASH)
        .ok_or_else(|| Error::NotATree(tree.to_owned()))
}

fn resolve(path: &Path) -> Result<PathBuf> {
    files::resolve(path).doing("find", path)
}

/// Each call has its own threads, so that one large folder does not hold up every other session.
fn in_parallel<T: Send>(dir: &Path, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    const MAX_THREADS: usize = 8;
    const STACK_BYTES: usize = 16 << 20;
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_THREADS));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
    pool.map_err(io::Error::other).doing("start threads to read", dir)?.install(work)
}
