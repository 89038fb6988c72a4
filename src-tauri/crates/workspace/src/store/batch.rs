//! The writes of one snapshot, from many threads.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use gix_object::encode::loose_header;
use tempfile::NamedTempFile;

use super::compress::compress;
use super::pack::{self, NewPack};
use super::{Id, Kind, SCRATCH, Store, id_of, locked};
use crate::error::{Doing, Result};

/// From this many files on, one pack costs less than a file for each object.
const PACK_FROM: usize = 100;

pub struct Batch<'a> {
    store: &'a Store,
    packed: bool,
    seen: Mutex<HashSet<Id>>,
    pack: Mutex<NewPack>,
    unflushed: Mutex<Vec<PathBuf>>,
}

impl<'a> Batch<'a> {
    pub fn new(store: &'a Store, expected_files: usize) -> Batch<'a> {
        store.find_new_packs();
        let packed = expected_files >= PACK_FROM;
        Batch { store, packed, seen: Mutex::default(), pack: Mutex::default(), unflushed: Mutex::default() }
    }

    /// Stores the content, unless its id is `known` to be there.
    pub fn write(&self, kind: Kind, content: &[u8], known: Option<Id>) -> Result<Id> {
        let id =
            id_of(kind, content).ok_or_else(|| io::Error::other("a file is forged to collide with another"));
        let id = id.doing("save a checkpoint in", &self.store.dir)?;
        if Some(id) != known && locked(&self.seen).insert(id) {
            self.add(id, kind, content).doing("save a checkpoint in", &self.store.dir)?;
        }
        Ok(id)
    }

    /// An object that exists is read, not trusted: a power loss may have cut it short.
    fn add(&self, id: Id, kind: Kind, content: &[u8]) -> io::Result<()> {
        if self.store.read_packed(id, kind).is_some() {
            return Ok(());
        }
        let path = self.store.loose.object_path(&id);
        if !path.exists() && self.packed {
            return self.add_to_pack(kind, content);
        }
        if self.store.read_loose(id, kind).is_none() {
            self.add_loose(&path, kind, content)?;
        }
        locked(&self.unflushed).push(path);
        Ok(())
    }

    fn add_loose(&self, path: &Path, kind: Kind, content: &[u8]) -> io::Result<()> {
        let mut file = NamedTempFile::new_in(self.store.dir.join(SCRATCH))?;
        file.write_all(&compress(&loose_header(kind, content.len() as u64), content)?)?;
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        // Windows does not replace a file that is read-only.
        let _ = fs::remove_file(path);
        file.persist(path)?;
        Ok(())
    }

    fn add_to_pack(&self, kind: Kind, content: &[u8]) -> io::Result<()> {
        let entry = pack::entry(kind, content)?;
        let full = {
            let mut pack = locked(&self.pack);
            pack.add(entry);
            pack.is_full().then(|| std::mem::take(&mut *pack))
        };
        full.map_or(Ok(()), |pack| pack.save(self.store))
    }

    /// Makes every object readable, and returns the files that may not be on disk yet.
    pub fn finish(self) -> Result<Vec<PathBuf>> {
        std::mem::take(&mut *locked(&self.pack))
            .save(self.store)
            .doing("save a checkpoint in", &self.store.dir)?;
        Ok(std::mem::take(&mut locked(&self.unflushed)))
    }
}
