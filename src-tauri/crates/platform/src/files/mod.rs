//! What a file is on each system, seen as a Unix mode and a stamp.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

pub use system::*;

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
