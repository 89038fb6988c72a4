//! Files on Windows, where the read-only mark is the only permission.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::windows::fs::{FileTypeExt, symlink_dir, symlink_file};
use std::path::Path;

use tempfile::TempPath;

use super::{Stamp, nanoseconds};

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
    if link.with_file_name(target).is_dir() { symlink_dir(target, link) } else { symlink_file(target, link) }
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
