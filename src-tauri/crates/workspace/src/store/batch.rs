//! The writes of one snapshot, from many threads.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use tempfile::NamedTempFile;

use super::pack::{self, PackWriter};
use super::{Id, Kind, PACKS, SCRATCH, Store, compress, locked};
use crate::error::{Doing, Result};

/// From this many files on, one pack costs less than a file for each object.
const PACK_FROM: usize = 100;

pub struct Batch<'a> {
    store: &'a Store,
    packed: bool,
    seen: Mutex<HashSet<Id>>,
    pack: Mutex<Option<PackWriter>>,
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
        let id = Id::of(kind, content);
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
        let path = self.store.loose_path(id);
        if !path.exists() && self.packed {
            return self.add_to_pack(id, &pack::encode(kind, content)?);
        }
        if self.store.read_loose(id, kind).is_none() {
            self.add_loose(&path, &compress(Vec::new(), &[kind.header(content.len()).as_bytes(), content])?)?;
        }
        locked(&self.unflushed).push(path);
        Ok(())
    }

    fn add_loose(&self, path: &Path, encoded: &[u8]) -> io::Result<()> {
        let mut file = NamedTempFile::new_in(self.store.dir.join(SCRATCH))?;
        file.write_all(encoded)?;
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        file.persist(path)?;
        Ok(())
    }

    fn add_to_pack(&self, id: Id, encoded: &[u8]) -> io::Result<()> {
        let mut slot = locked(&self.pack);
        let mut pack = slot.take().map_or_else(|| PackWriter::new(&self.store.dir.join(SCRATCH)), Ok)?;
        pack.add(id, encoded)?;
        if pack.is_full() {
            return self.finish_pack(pack);
        }
        *slot = Some(pack);
        Ok(())
    }

    fn finish_pack(&self, pack: PackWriter) -> io::Result<()> {
        pack.finish(&self.store.dir.join(SCRATCH), &self.store.dir.join(PACKS))
    }

    /// Makes every object readable, and returns the files that may not be on disk yet.
    pub fn finish(self) -> Result<Vec<PathBuf>> {
        if let Some(pack) = locked(&self.pack).take() {
            self.finish_pack(pack).doing("save a checkpoint in", &self.store.dir)?;
        }
        Ok(std::mem::take(&mut locked(&self.unflushed)))
    }
}
