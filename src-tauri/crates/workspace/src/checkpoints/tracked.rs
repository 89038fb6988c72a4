//! The paths in a repository's index. Reading it here takes no lock and starts no program.

use std::path::Path;

use bstr::ByteSlice;

use crate::os;

/// In order.
#[derive(Default)]
pub struct Tracked(Vec<Vec<u8>>);

impl Tracked {
    /// An index that is missing or damaged tracks as much as could be read of it.
    pub fn read(git_dir: &Path, id_bytes: usize) -> Tracked {
        let mut paths = Vec::new();
        let read = |name: &str| os::read_file(&git_dir.join(name), u64::MAX).unwrap_or_default();
        let index = read("index");
        let extensions = parse(&index, id_bytes, &mut paths).unwrap_or_default();
        // A split index names a shared one. Paths removed since the split still count, which only saves more.
        if let Some(shared) = extensions.strip_prefix(b"link").and_then(|link| link.get(4..4 + id_bytes)) {
            let hex: String = shared.iter().map(|byte| format!("{byte:02x}")).collect();
            parse(&read(&format!("sharedindex.{hex}")), id_bytes, &mut paths);
            paths.sort_unstable();
        }
        Tracked(paths)
    }

    /// Whether the path is tracked, or is a folder with something tracked in it.
    pub fn covers(&self, path: &[u8], is_folder: bool) -> bool {
        let first_from = |start: &[u8]| self.0.get(self.0.partition_point(|tracked| &tracked[..] < start));
        first_from(path).is_some_and(|tracked| tracked == path) || {
            let inside = [path, b"/"].concat();
            is_folder && first_from(&inside).is_some_and(|tracked| tracked.starts_with(&inside))
        }
    }
}

/// Reads versions 2 to 4 of the format, and returns what follows the entries.
fn parse<'a>(index: &'a [u8], id_bytes: usize, paths: &mut Vec<Vec<u8>>) -> Option<&'a [u8]> {
    const STAT_BYTES: usize = 40;
    const HAS_MORE_FLAGS: u8 = 0x40;
    let (version, rest) = index.strip_prefix(b"DIRC")?.split_first_chunk()?;
    let (count, mut rest) = rest.split_first_chunk()?;
    let mut path = Vec::new();
    for _ in 0..u32::from_be_bytes(*count) {
        let flags = STAT_BYTES + id_bytes;
        let mut at = flags + if rest.get(flags)? & HAS_MORE_FLAGS == 0 { 2 } else { 4 };
        let shares_prefixes = u32::from_be_bytes(*version) == 4;
        let dropped = if shares_prefixes { varint(rest, &mut at)? } else { path.len() };
        path.truncate(path.len().checked_sub(dropped)?);
        let end = at + rest.get(at..)?.find_byte(0)?;
        path.extend_from_slice(&rest[at..end]);
        paths.push(path.clone());
        rest = rest.get((end + 1).next_multiple_of(if shares_prefixes { 1 } else { 8 })..)?;
    }
    Some(rest)
}

fn varint(bytes: &[u8], at: &mut usize) -> Option<usize> {
    let mut value = 0usize;
    loop {
        let byte = *bytes.get(*at)?;
        *at += 1;
        value |= usize::from(byte & 0x7f);
        if byte & 0x80 == 0 {
            return Some(value);
        }
        value = value.checked_add(1)?.checked_mul(0x80)?;
    }
}
