//! Walks the folder in parallel and marks what differs from the cache. It reads no file's content.

use std::ffi::OsString;
use std::fs::{self, DirEntry};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;

use bstr::ByteSlice;
use goal_loop_platform::files;
use rayon::prelude::*;

use super::cache::{Entry, Folder};
use super::ignore::Rules;
use super::repository::{self, Configs};
use super::{MAX_FILE_BYTES, MAX_FOLDER_BYTES, MAX_FOLDER_FILES};
use crate::error::{Doing, Error, Result};
use crate::store::{Mode, Paths, locked};

/// Bounds the recursion of everything that walks a tree.
const MAX_DEPTH: usize = 200;

/// Fewer entries than this are not worth handing to another thread.
const ENTRIES_PER_TASK: usize = 256;

/// What is in the folder and not in the snapshot.
#[derive(Default)]
pub struct LeftOut {
    pub all: Paths,
    /// The part that the user would expect to be saved: too large, or unreadable.
    pub skipped: Paths,
}

impl LeftOut {
    pub fn skip(&mut self, path: &[u8]) {
        self.all.insert(path.to_vec());
        self.skipped.insert(path.to_vec());
    }
}

pub struct Scanned {
    pub left_out: LeftOut,
    pub stale_files: usize,
}

pub fn scan(dir: &Path, top: &mut Entry, configs: &Configs) -> Result<Scanned> {
    match dir.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => {}
        // A folder that was deleted is an empty one, so that it can be restored.
        Err(error) if error.kind() == ErrorKind::NotFound => {
            *top = Entry { folder: Some(Box::default()), ..Entry::empty_top() };
            return Ok(Scanned { left_out: LeftOut::default(), stale_files: 0 });
        }
        _ => return Err(Error::NotAFolder(dir.to_owned())),
    }
    let (rules, path) = Rules::above(dir, configs);
    let scan = Scan {
        configs,
        began: SystemTime::now(),
        start: path.len(),
        files: AtomicU64::new(0),
        bytes: AtomicU64::new(0),
        stale_files: AtomicU64::new(0),
        left_out: Mutex::default(),
    };
    scan.folder(top, dir, &path, rules, 0).doing("read", dir)?;
    if let Some(error) = scan.excess() {
        return Err(error(dir.to_owned()));
    }
    let left_out = std::mem::take(&mut *locked(&scan.left_out));
    Ok(Scanned { left_out, stale_files: scan.stale_files.into_inner() as usize })
}

struct Scan<'a> {
    configs: &'a Configs,
    began: SystemTime,
    /// Where the part of a path that is inside the folder starts.
    start: usize,
    files: AtomicU64,
    bytes: AtomicU64,
    stale_files: AtomicU64,
    left_out: Mutex<LeftOut>,
}

/// One folder of the walk.
struct Place<'a> {
    path: &'a [u8],
    rules: &'a Rules,
    /// The cache's verdicts on names still hold.
    same_rules: bool,
}

impl Scan<'_> {
    fn excess(&self) -> Option<fn(std::path::PathBuf) -> Error> {
        if self.bytes.load(Relaxed) > MAX_FOLDER_BYTES {
            Some(Error::TooManyBytes)
        } else if self.files.load(Relaxed) > MAX_FOLDER_FILES {
            Some(Error::TooManyFiles)
        } else {
            None
        }
    }

    fn folder(
        &self,
        entry: &mut Entry,
        dir: &Path,
        path: &[u8],
        mut rules: Rules,
        depth: usize,
    ) -> io::Result<()> {
        if depth > MAX_DEPTH {
            return Err(ErrorKind::InvalidFilename.into());
        }
        if self.excess().is_some() {
            return Ok(());
        }
        let listing = fs::read_dir(dir)?.map(|found| found.map(|found| (found.file_name(), found)));
        let mut listing = listing.collect::<io::Result<Vec<_>>>()?;
        listing.sort_unstable_by(|(a, _), (b, _)| a.as_encoded_bytes().cmp(b.as_encoded_bytes()));
        let has = |name: &str| {
            listing.binary_search_by_key(&name.as_bytes(), |(n, _)| n.as_encoded_bytes()).is_ok()
        };
        if depth > 0 && has(".git") && repository::git_dir(dir).is_some() {
            rules = Rules::of_repository(dir, path, self.configs);
        }
        if has(".gitignore") {
            rules = rules.with_gitignore(dir, path);
        }

        let cached = entry.folder.take().unwrap_or_default();
        let cached_count = cached.entries.len();
        let place = Place { path, rules: &rules, same_rules: cached.rules == rules.fingerprint };
        let mut entries: Vec<Entry> = pair_up(listing, cached.entries)
            .into_par_iter()
            .with_min_len(ENTRIES_PER_TASK)
            .filter_map(|(name, found, cached)| self.entry(name.as_encoded_bytes(), &found, cached, &place))
            .collect();

        let folders: Vec<&mut Entry> = entries.iter_mut().filter(|entry| entry.mode.is_folder()).collect();
        folders.into_par_iter().for_each(|inner| {
            let rules = if inner.ignored { rules.clone().ignoring_all() } else { rules.clone() };
            let (dir, path) = (dir.join(inner.name.to_path_lossy()), [path, &inner.name, b"/"].concat());
            if let Err(error) = self.folder(inner, &dir, &path, rules, depth + 1) {
                inner.folder = None;
                self.unreadable(&path[..path.len() - 1], &error);
            }
        });
        entries.retain(|entry| entry.folder.is_some() || !entry.mode.is_folder());

        entry.stale |= entries.len() != cached_count || entries.iter().any(|entry| entry.stale);
        entry.folder = Some(Box::new(Folder { rules: rules.fingerprint, entries }));
        Ok(())
    }

    fn entry(&self, name: &[u8], found: &DirEntry, cached: Option<Entry>, place: &Place) -> Option<Entry> {
        let path = || [place.path, name].concat();
        let unreadable = |error: io::Error| self.unreadable(&path(), &error);
        let is_folder = found.file_type().map_err(unreadable).ok()?.is_dir();
        let cached = cached.filter(|cached| cached.mode.is_folder() == is_folder);
        let ignored = match &cached {
            Some(cached) if place.same_rules => cached.ignored,
            _ => place.rules.ignores(&path(), is_folder),
        };
        if name == b".git" || ignored && !place.rules.tracks(&path(), is_folder) {
            self.leave_out(&path());
            return None;
        }
        if self.excess().is_some() {
            return None;
        }

        let metadata = found.metadata().map_err(unreadable).ok()?;
        let Some(mode) = Mode::of(&metadata).filter(|mode| mode.is_folder() == is_folder) else {
            self.leave_out(&path());
            return None;
        };
        if !is_folder && metadata.len() > MAX_FILE_BYTES {
            locked(&self.left_out).skip(&path()[self.start..]);
            return None;
        }
        self.files.fetch_add(1, Relaxed);
        let mut entry = cached.unwrap_or_else(|| Entry::new(name, mode));
        entry.stale |= entry.mode != mode;
        if !is_folder {
            let stamp = files::stamp(&metadata);
            entry.stale |= entry.stamp != Some(stamp);
            self.bytes.fetch_add(metadata.len(), Relaxed);
            if entry.stale {
                entry.stamp = stamp.is_settled_at(self.began).then_some(stamp);
                self.stale_files.fetch_add(1, Relaxed);
            }
        }
        Some(Entry { mode, ignored, ..entry })
    }

    fn leave_out(&self, path: &[u8]) {
        locked(&self.left_out).all.insert(path[self.start..].to_vec());
    }

    fn unreadable(&self, path: &[u8], error: &io::Error) {
        if error.kind() != ErrorKind::NotFound {
            locked(&self.left_out).skip(&path[self.start..]);
        }
    }
}

/// Gives each name that is on disk its cached entry. Both lists are in order.
fn pair_up(
    listing: Vec<(OsString, DirEntry)>,
    cached: Vec<Entry>,
) -> Vec<(OsString, DirEntry, Option<Entry>)> {
    let mut cached = cached.into_iter().peekable();
    let pair = |(name, found): (OsString, DirEntry)| {
        while cached.next_if(|entry| *entry.name < *name.as_encoded_bytes()).is_some() {}
        let entry = cached.next_if(|entry| *entry.name == *name.as_encoded_bytes());
        (name, found, entry)
    };
    listing.into_iter().map(pair).collect()
}
