//! Files and folders that only their owner can read.

use std::fs::DirBuilder;
use std::io::{self, Write};
use std::path::Path;

/// Creates the folder and its missing parents, and closes it to others if it was open.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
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
