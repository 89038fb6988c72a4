//! Many objects in one file, with no deltas. A pack is on disk before it has its name.

use std::io::{self, Cursor, Write};
use std::sync::atomic::AtomicBool;

use gix_pack::data::entry::Header;
use gix_pack::data::input::{EntriesToBytesIter, Entry};
use gix_pack::data::{self, EntryRange};
use gix_pack::index;
use gix_utils::progress::Discard;
use goal_loop_platform::files;
use tempfile::NamedTempFile;

use super::compress::compress;
use super::{HASH, Kind, PACKS, SCRATCH, Store, io_error};

/// A pack is built in memory, and one thread indexes it while the others fill the next.
const FULL_BYTES: u64 = 16 << 20;

pub fn entry(kind: Kind, content: &[u8]) -> io::Result<Entry> {
    let header = if kind == Kind::Tree { Header::Tree } else { Header::Blob };
    let (size, compressed) = (content.len() as u64, compress(&[], content)?);
    let entry = Entry {
        header,
        header_size: header.size(size) as u16,
        pack_offset: 0,
        compressed_size: compressed.len() as u64,
        compressed: Some(compressed),
        crc32: None,
        decompressed_size: size,
        trailer: None,
    };
    Ok(Entry { crc32: Some(entry.compute_crc32()), ..entry })
}

#[derive(Default)]
pub struct NewPack {
    entries: Vec<Entry>,
    content_bytes: u64,
}

impl NewPack {
    pub fn add(&mut self, entry: Entry) {
        let end = |last: &Entry| last.pack_offset + last.bytes_in_pack();
        let pack_offset = self.entries.last().map_or(data::header::SIZE as u64, end);
        self.content_bytes += entry.decompressed_size;
        self.entries.push(Entry { pack_offset, ..entry });
    }

    pub fn is_full(&self) -> bool {
        self.content_bytes >= FULL_BYTES
    }

    pub fn save(self, store: &Store) -> io::Result<()> {
        if self.entries.is_empty() {
            return Ok(());
        }
        let (name, pack, index) = self.encode().map_err(io_error)?;
        let path = store.dir.join(PACKS).join(name);
        // A damaged pack of this name may be open.
        store.close_pack(&path.with_extension("idx"));
        // Readers find a pack by its index, so the index comes last.
        for (content, path) in [(pack, path.with_extension("pack")), (index, path.with_extension("idx"))] {
            let mut file = NamedTempFile::new_in(store.dir.join(SCRATCH))?;
            file.write_all(&content)?;
            file.as_file().sync_all()?;
            file.persist(&path)?;
            files::flush(&path)?;
        }
        Ok(())
    }

    /// The name, the pack and its index.
    fn encode(self) -> gix_error::Result<(String, Vec<u8>, Vec<u8>)> {
        fn bytes_at<'a>(range: EntryRange, pack: &'a &[u8]) -> Option<&'a [u8]> {
            pack.get(range.start as usize..range.end as usize)
        }
        let (mut pack, mut index) = (Vec::new(), Vec::new());
        let entries = self.entries.into_iter().map(Ok);
        let written = EntriesToBytesIter::new(entries, Cursor::new(&mut pack), data::Version::V2, HASH);
        let written: Vec<_> = written.map(|entry| Ok(Entry { compressed: None, ..entry? })).collect();
        let outcome = index::write_data_iter_to_stream(
            index::Version::V2,
            || Ok((bytes_at, &pack[..])),
            &mut written.into_iter(),
            Some(1),
            &mut Discard,
            &mut index,
            &AtomicBool::new(false),
            HASH,
            None,
            data::Version::V2,
        )?;
        Ok((format!("pack-{}", outcome.data_hash), pack, index))
    }
}
