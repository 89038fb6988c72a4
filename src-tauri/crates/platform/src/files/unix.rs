//! Files on Linux and macOS.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use tempfile::TempPath;

use super::Stamp;

pub const NULL_DEVICE: &str = "/dev/null";

pub fn stamp(metadata: &Metadata) -> Stamp {
    let time = |seconds: i64, nanoseconds| seconds.wrapping_mul(1_000_000_000).wrapping_add(nanoseconds);
    Stamp {
        size: metadata.len(),
        modified: time(metadata.mtime(), metadata.mtime_nsec()),
        changed: time(metadata.ctime(), metadata.ctime_nsec()),
        inode: metadata.ino(),
    }
}

pub fn permissions(metadata: &Metadata) -> u16 {
    (metadata.mode() & 0o7777) as u16
}

pub fn set_permissions(path: &Path, bits: u16) -> io::Result<()> {
    fs::set_permissions(path, fs::Permissions::from_mode(bits.into()))
}

pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

pub fn remove_file(path: &Path) -> io::Result<()> {
    fs::remove_file(path)
}

pub fn rename(new: TempPath, path: &Path, replaces: bool) -> io::Result<()> {
    Ok(if replaces { new.persist(path) } else { new.persist_noclobber(path) }?)
}

pub(super) fn open_without_waiting(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)
}

/// Makes a file and its name survive a power loss.
pub fn flush(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()?;
    path.parent().map_or(Ok(()), |parent| File::open(parent)?.sync_all())
}
