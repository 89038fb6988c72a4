//! What a file is on each system, seen as a Unix mode and a stamp.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use tempfile::TempPath;

use crate::store::Mode;

/// What changes whenever a file does. Times are nanoseconds since the Unix epoch.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    size: u64,
    modified: i64,
    /// The status-change time where there is one, which no program can set back.
    changed: i64,
    inode: u64,
}

impl Stamp {
    /// Whether any edit after `moment` is sure to give another stamp. File times move in ticks, so
    /// two edits in one tick share a stamp.
    pub fn is_settled_at(&self, moment: SystemTime) -> bool {
        const SECOND: i64 = 1_000_000_000;
        let tick = if self.changed % SECOND == 0 { 2 * SECOND } else { SECOND / 40 };
        self.changed < nanoseconds(moment) - tick
    }
}

fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64)
}

/// Reads up to `limit` bytes of a regular file. A pipe or a device is an error, never a wait.
pub fn read_file(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = open_without_waiting(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let mut content = Vec::with_capacity(metadata.len().min(limit) as usize);
    file.take(limit).read_to_end(&mut content)?;
    Ok(content)
}

/// The path without links, as far as it exists.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let resolve_from = |start: &Path| {
        let mut resolved = dunce::canonicalize(start).ok()?;
        resolved.extend(path.strip_prefix(start).ok()?);
        Some(resolved)
    };
    Ok(path.ancestors().find_map(resolve_from).unwrap_or_else(|| path.clone()))
}

pub use system::*;

#[cfg(unix)]
mod system {
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};

    use super::*;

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
}

#[cfg(windows)]
mod system {
    use std::os::windows::fs::{FileTypeExt, symlink_dir, symlink_file};

    use super::*;

    pub const NULL_DEVICE: &str = "NUL";

    pub fn stamp(metadata: &Metadata) -> Stamp {
        let modified = metadata.modified().map_or(0, nanoseconds);
        let created = metadata.created().map_or(0, nanoseconds);
        Stamp { size: metadata.len(), modified, changed: modified, inode: created as u64 }
    }

    pub fn permissions(metadata: &Metadata) -> u16 {
        let usual = if metadata.is_dir() { 0o755 } else { 0o644 };
        if metadata.permissions().readonly() { usual & !0o200 } else { usual }
    }

    pub fn set_permissions(path: &Path, bits: u16) -> io::Result<()> {
        let mut permissions = fs::metadata(path)?.permissions();
        permissions.set_readonly(bits & 0o200 == 0);
        fs::set_permissions(path, permissions)
    }

    pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
        if link.with_file_name(target).is_dir() {
            symlink_dir(target, link)
        } else {
            symlink_file(target, link)
        }
    }

    pub fn remove_file(path: &Path) -> io::Result<()> {
        let is_folder_link = path.symlink_metadata()?.file_type().is_symlink_dir();
        if is_folder_link { fs::remove_dir(path) } else { fs::remove_file(path) }
    }

    /// A rename here replaces no read-only file or link to a folder, and `persist` clears the read-only mark.
    pub fn rename(new: TempPath, path: &Path, replaces: bool) -> io::Result<()> {
        let metadata = new.symlink_metadata()?;
        if replaces {
            remove_file(path)?;
        }
        new.persist_noclobber(path)?;
        if metadata.is_file() { fs::set_permissions(path, metadata.permissions()) } else { Ok(()) }
    }

    pub(super) fn open_without_waiting(path: &Path) -> io::Result<File> {
        File::open(path)
    }

    /// Makes a file and its name survive a power loss.
    pub fn flush(path: &Path) -> io::Result<()> {
        File::options().write(true).open(path)?.sync_all()
    }
}

/// None for a socket, a pipe or a device.
pub fn mode(metadata: &Metadata) -> Option<Mode> {
    match metadata.file_type() {
        kind if kind.is_symlink() => Some(Mode::Link),
        kind if kind.is_dir() => Some(Mode::Folder(permissions(metadata))),
        kind if kind.is_file() => Some(Mode::File(permissions(metadata))),
        _ => None,
    }
}
