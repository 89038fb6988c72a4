//! What the last snapshot saw, so that the next reads only what has changed.
//!
//! The file is written only after the objects that it names are on disk. So it may be old, which
//! costs time, but it never vouches for an object that a power loss cut short.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use goal_loop_platform::files::{self, Stamp};
use serde::{Deserialize, Serialize};

use crate::error::{Doing, Result};
use crate::store::{HASH, Id, Kind, Mode, id_of};

/// The number changes with the format.
pub const FILE: &str = "stat-cache-2";

/// About as many reads as a killed process may leave the next one to repeat.
const SAVE_AFTER: usize = 64;

#[derive(Default, Serialize, Deserialize)]
pub struct Folder {
    /// The fingerprint of the ignore rules that judged the entries.
    pub rules: u64,
    /// In order of name.
    pub entries: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub name: Box<[u8]>,
    pub mode: Mode,
    /// The object as it was last stored.
    pub id: Option<Id>,
    /// None when a later edit could have the same stamp.
    pub stamp: Option<Stamp>,
    /// The patterns ignore it, and it is here because it is tracked.
    pub ignored: bool,
    pub folder: Option<Box<Folder>>,
    /// It may differ from `id`.
    #[serde(skip)]
    pub stale: bool,
}

impl Entry {
    pub fn new(name: &[u8], mode: Mode) -> Entry {
        Entry { name: name.into(), mode, id: None, stamp: None, ignored: false, folder: None, stale: true }
    }

    pub fn empty_top() -> Entry {
        Entry::new(b"", Mode::Folder(0o755))
    }
}

pub struct Cache {
    file: PathBuf,
    top: Option<Entry>,
    unflushed: Vec<PathBuf>,
    unsaved_reads: usize,
    saving: Option<JoinHandle<io::Result<()>>>,
}

impl Cache {
    pub fn new(store: &Path) -> Cache {
        Cache { file: store.join(FILE), top: None, unflushed: Vec::new(), unsaved_reads: 0, saving: None }
    }

    pub fn take(&mut self) -> Entry {
        self.top.take().or_else(|| load(&self.file)).unwrap_or_else(Entry::empty_top)
    }

    pub fn forget(&mut self) {
        self.top = Some(Entry::empty_top());
    }

    /// Saving happens now and then, on another thread, to keep the disk out of the gap between turns.
    pub fn put(&mut self, top: Entry, reads: usize, unflushed: Vec<PathBuf>) {
        self.top = Some(top);
        self.unsaved_reads += reads + unflushed.len();
        self.unflushed.extend(unflushed);
        let is_idle = self.saving.as_ref().is_none_or(JoinHandle::is_finished);
        if is_idle && (self.unsaved_reads >= SAVE_AFTER || !self.file.exists()) {
            self.begin_saving();
        }
    }

    /// Returns when everything stored so far is on disk.
    pub fn flush(&mut self) -> Result<()> {
        self.finish_saving()?;
        self.begin_saving();
        self.finish_saving()
    }

    fn begin_saving(&mut self) {
        let Some(top) = self.top.as_ref().filter(|_| self.unsaved_reads > 0) else { return };
        let body = postcard::to_stdvec(top);
        let (file, objects) = (self.file.clone(), std::mem::take(&mut self.unflushed));
        self.unsaved_reads = 0;
        self.saving = Some(std::thread::spawn(move || {
            objects.iter().try_for_each(|object| files::flush(object))?;
            save(&file, &body.map_err(io::Error::other)?)
        }));
    }

    fn finish_saving(&mut self) -> Result<()> {
        let outcome = self.saving.take().and_then(|thread| thread.join().ok());
        outcome.unwrap_or(Ok(())).doing("write", &self.file)
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        let _ = self.flush();
    }
}

/// The checksum in front makes a torn file count as none.
fn save(file: &Path, body: &[u8]) -> io::Result<()> {
    let next = file.with_extension("new");
    let mut output = fs::File::create(&next)?;
    output.write_all(id_of(Kind::Blob, body).ok_or(io::ErrorKind::InvalidData)?.as_bytes())?;
    output.write_all(body)?;
    drop(output);
    fs::rename(next, file)
}

fn load(file: &Path) -> Option<Entry> {
    let bytes = fs::read(file).ok()?;
    let (checksum, body) = bytes.split_at_checked(HASH.len_in_bytes())?;
    (id_of(Kind::Blob, body)?.as_bytes() == checksum).then(|| postcard::from_bytes(body).ok())?
}
