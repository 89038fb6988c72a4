//! Files and folders that only their owner can read. On Windows they inherit their folder's access
//! list, which in the user's profile is private.

use std::fs::DirBuilder;
use std::io::{self, Write};
use std::path::Path;

/// Creates the folder and its missing parents, and closes it to others if it was open.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)?;
    #[cfg(unix)]
    close_to_others(path)?;
    Ok(())
}

#[cfg(unix)]
fn close_to_others(folder: &Path) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;

    const STICKY: u32 = 0o1000;
    let mode = folder.metadata()?.permissions().mode();
    // A sticky folder, such as /tmp, is meant to be shared.
    if mode & 0o077 != 0 && mode & STICKY == 0 {
        // Some file systems have no modes.
        let _ = std::fs::set_permissions(folder, PermissionsExt::from_mode(mode & !0o077));
    }
    Ok(())
}

/// Replaces the file in one step, so that a reader or a crash finds the old content or the new.
pub fn write_private(path: &Path, content: &[u8]) -> io::Result<()> {
    // A settings file is often a link into a repository of dotfiles, and must stay one.
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(content)?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}
