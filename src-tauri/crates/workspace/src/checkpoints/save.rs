//! Stores what a scan marked as stale, and the trees that lead to it.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Mutex;

use bstr::ByteSlice;
use goal_loop_platform::files;
use rayon::prelude::*;

use super::MAX_FILE_BYTES;
use super::cache::Entry;
use super::scan::LeftOut;
use crate::error::{Doing, Result};
use crate::store::{Batch, Kind, Mode, encode_tree, locked};

pub struct Save<'a> {
    pub dir: &'a Path,
    pub batch: &'a Batch<'a>,
    pub left_out: Mutex<&'a mut LeftOut>,
}

impl Save<'_> {
    /// Leaves the entry with no id if it could not be read. `parent` is empty or ends with `/`.
    pub fn entry(&self, entry: &mut Entry, parent: &[u8]) -> Result<()> {
        if !std::mem::take(&mut entry.stale) {
            return Ok(());
        }
        let mut path = [parent, &entry.name].concat();
        entry.id = if let Some(folder) = &mut entry.folder {
            if !path.is_empty() {
                path.push(b'/');
            }
            let stale: Vec<&mut Entry> = folder.entries.iter_mut().filter(|entry| entry.stale).collect();
            stale.into_par_iter().try_for_each(|entry| self.entry(entry, &path))?;
            folder.entries.retain(|entry| entry.id.is_some());
            let items = folder.entries.iter().filter_map(|e| Some((&*e.name, e.mode, e.id.as_ref()?)));
            let tree = encode_tree(items).doing("save", self.dir)?;
            Some(self.batch.write(Kind::Tree, &tree, entry.id)?)
        } else {
            match content(&self.dir.join(path.to_path_lossy()), entry.mode) {
                Ok(content) => Some(self.batch.write(Kind::Blob, &content, entry.id)?),
                Err(error) if error.kind() == ErrorKind::NotFound => None,
                Err(_) => {
                    locked(&self.left_out).skip(&path);
                    None
                }
            }
        };
        Ok(())
    }
}

/// What the blob of a file or a link holds.
pub fn content(path: &Path, mode: Mode) -> io::Result<Vec<u8>> {
    if mode == Mode::Link {
        return Ok(path.read_link()?.into_os_string().into_encoded_bytes());
    }
    let content = files::read_file(path, MAX_FILE_BYTES + 1)?;
    if content.len() as u64 > MAX_FILE_BYTES { Err(ErrorKind::FileTooLarge.into()) } else { Ok(content) }
}
