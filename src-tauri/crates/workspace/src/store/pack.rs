//! Many objects in one file, in git's pack format with no deltas. A pack is on disk before it has its name.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use flate2::bufread::ZlibDecoder;
use sha1::{Digest, Sha1};
use tempfile::NamedTempFile;

use super::object::{Id, Kind};
use crate::os;

const PACK_MAGIC: &[u8] = b"PACK\0\0\0\x02";
const INDEX_MAGIC: &[u8] = b"\xfftOc\0\0\0\x02";
const IDS_START: usize = INDEX_MAGIC.len() + 256 * 4;

/// Keeps every offset within the 31 bits of an index's main table.
const FULL_BYTES: u32 = 1 << 30;

pub struct Pack {
    path: PathBuf,
    offsets: Vec<(Id, u32)>,
}

impl Pack {
    pub fn open(index: &Path) -> Option<Pack> {
        let bytes = fs::read(index).ok()?;
        let (head, tables) = bytes.split_at_checked(IDS_START)?;
        let count = u32::from_be_bytes(*head.last_chunk()?) as usize;
        let (ids, _) = tables.get(..count * 20)?.as_chunks();
        let (offsets, _) = tables.get(count * 24..count * 28)?.as_chunks();
        let offsets =
            ids.iter().zip(offsets).map(|(id, offset)| (Id(*id), u32::from_be_bytes(*offset))).collect();
        Some(Pack { path: index.with_extension("pack"), offsets })
    }

    /// The content as stored, which the caller must verify.
    pub fn read(&self, id: Id) -> Option<Vec<u8>> {
        let at = self.offsets.binary_search_by_key(&id, |(id, _)| *id).ok()?;
        let mut file = File::open(&self.path).ok()?;
        file.seek(SeekFrom::Start(self.offsets[at].1.into())).ok()?;
        let mut reader = BufReader::new(file);
        let header = reader.fill_buf().ok()?.iter().position(|byte| byte & 0x80 == 0)? + 1;
        reader.consume(header);
        let mut content = Vec::new();
        ZlibDecoder::new(reader).read_to_end(&mut content).ok()?;
        Some(content)
    }
}

/// An object as a pack holds it: its kind and size, then its compressed content.
pub fn encode(kind: Kind, content: &[u8]) -> io::Result<Vec<u8>> {
    let mut header = Vec::new();
    let mut byte = (kind as u8) << 4 | (content.len() & 0x0f) as u8;
    let mut rest = content.len() >> 4;
    while rest > 0 {
        header.push(byte | 0x80);
        byte = (rest & 0x7f) as u8;
        rest >>= 7;
    }
    header.push(byte);
    super::compress(header, &[content])
}

pub struct PackWriter {
    file: BufWriter<NamedTempFile>,
    length: u32,
    /// Each object's checksum and offset.
    objects: BTreeMap<Id, (u32, u32)>,
}

impl PackWriter {
    pub fn new(scratch: &Path) -> io::Result<PackWriter> {
        let mut file = BufWriter::with_capacity(1 << 16, NamedTempFile::new_in(scratch)?);
        let header = [PACK_MAGIC, &[0; 4]].concat();
        file.write_all(&header)?;
        Ok(PackWriter { file, length: header.len() as u32, objects: BTreeMap::new() })
    }

    pub fn add(&mut self, id: Id, encoded: &[u8]) -> io::Result<()> {
        let mut checksum = flate2::Crc::new();
        checksum.update(encoded);
        self.file.write_all(encoded)?;
        self.objects.insert(id, (checksum.sum(), self.length));
        self.length += encoded.len() as u32;
        Ok(())
    }

    pub fn is_full(&self) -> bool {
        self.length >= FULL_BYTES
    }

    pub fn finish(self, scratch: &Path, packs: &Path) -> io::Result<()> {
        let mut pack = self.file.into_inner()?;
        pack.seek(SeekFrom::Start(PACK_MAGIC.len() as u64))?;
        pack.write_all(&(self.objects.len() as u32).to_be_bytes())?;
        pack.rewind()?;
        let digest = digest_to_end(pack.as_file())?;
        pack.write_all(&digest.0)?;
        let mut index = NamedTempFile::new_in(scratch)?;
        index.write_all(&encode_index(&self.objects, digest))?;
        // Readers find a pack by its index, so the index comes last.
        for (file, extension) in [(pack, "pack"), (index, "idx")] {
            let path = packs.join(format!("pack-{digest}.{extension}"));
            file.as_file().sync_all()?;
            file.persist(&path)?;
            os::flush(&path)?;
        }
        Ok(())
    }
}

fn digest_to_end(mut file: &File) -> io::Result<Id> {
    let mut hasher = Sha1::new();
    let mut buffer = vec![0; 1 << 16];
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(Id(hasher.finalize().into())),
            length => hasher.update(&buffer[..length]),
        }
    }
}

fn encode_index(objects: &BTreeMap<Id, (u32, u32)>, pack: Id) -> Vec<u8> {
    let ids: Vec<Id> = objects.keys().copied().collect();
    let mut index = INDEX_MAGIC.to_vec();
    index.extend((0..=255).flat_map(|byte| (ids.partition_point(|id| id.0[0] <= byte) as u32).to_be_bytes()));
    index.extend(ids.iter().flat_map(|id| id.0));
    index.extend(objects.values().flat_map(|(checksum, _)| checksum.to_be_bytes()));
    index.extend(objects.values().flat_map(|(_, offset)| offset.to_be_bytes()));
    index.extend(pack.0);
    index.extend(Sha1::digest(&index));
    index
}
