//! Git's objects, with trees that keep every permission bit.

use std::fs::Metadata;
use std::io;

use gix_object::tree::{EntryMode, EntryRef};
use gix_object::{TreeRef, WriteTo};
use goal_loop_platform::files;
use serde::{Deserialize, Serialize};

pub use gix_hash::ObjectId as Id;
pub use gix_object::Kind;

pub const HASH: gix_hash::Kind = gix_hash::Kind::Sha1;

/// None only for content that was made to collide with other content.
pub fn id_of(kind: Kind, content: &[u8]) -> Option<Id> {
    gix_object::compute_hash(HASH, kind, content).ok()
}

/// A kind of entry, with all of its permission bits.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Mode {
    File(u16),
    Link,
    Folder(u16),
}

impl Mode {
    /// None for a socket, a pipe or a device.
    pub fn of(metadata: &Metadata) -> Option<Mode> {
        match metadata.file_type() {
            kind if kind.is_symlink() => Some(Mode::Link),
            kind if kind.is_dir() => Some(Mode::Folder(files::permissions(metadata))),
            kind if kind.is_file() => Some(Mode::File(files::permissions(metadata))),
            _ => None,
        }
    }

    /// The mode in a tree. Git reads any permission bits there, and rounds them to its own. Its mode
    /// for a folder has none, so a folder's bits are stored as their difference from the usual.
    pub fn to_git(self) -> u16 {
        match self {
            Mode::File(bits) => 0o100000 | bits,
            Mode::Link => 0o120000,
            Mode::Folder(bits) => 0o040000 | (bits ^ 0o755),
        }
    }

    fn from_git(mode: u16) -> Option<Mode> {
        let bits = mode & 0o7777;
        match mode - bits {
            0o100000 => Some(Mode::File(bits)),
            0o120000 => Some(Mode::Link),
            0o040000 => Some(Mode::Folder(bits ^ 0o755)),
            _ => None,
        }
    }

    pub fn is_folder(self) -> bool {
        matches!(self, Mode::Folder(_))
    }
}

/// What a name in a tree stands for.
#[derive(Clone, Copy, PartialEq)]
pub struct Item {
    pub mode: Mode,
    pub id: Id,
}

impl Item {
    /// The tree, if this is a folder.
    pub fn tree(self) -> Option<Id> {
        self.mode.is_folder().then_some(self.id)
    }
}

pub fn encode_tree<'a>(items: impl Iterator<Item = (&'a [u8], Mode, &'a Id)>) -> io::Result<Vec<u8>> {
    let entry = |(name, mode, id): (&'a [u8], Mode, &'a Id)| {
        // Only as text does the library take a folder's mode with permission bits in it.
        let mode =
            EntryMode::from_bytes(format!("{:o} ", mode.to_git()).as_bytes()).expect("a mode is octal");
        EntryRef { mode, filename: name.into(), oid: id }
    };
    let mut tree = TreeRef { entries: items.map(entry).collect() };
    tree.entries.sort();
    let mut bytes = Vec::new();
    tree.write_to(&mut bytes)?;
    Ok(bytes)
}

pub fn decode_tree(tree: &[u8]) -> Option<Vec<(Vec<u8>, Item)>> {
    let named = |entry: &EntryRef| {
        let item = Item { mode: Mode::from_git(entry.mode.value())?, id: entry.oid.to_owned() };
        Some((entry.filename.to_vec(), item))
    };
    TreeRef::from_bytes(tree, HASH).ok()?.entries.iter().map(named).collect()
}
