//! Git's objects: their ids, and the format of a tree.

use std::fmt;
use std::io::Write;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Id(pub [u8; 20]);

impl Id {
    pub fn of(kind: Kind, content: &[u8]) -> Id {
        Id(Sha1::new().chain_update(kind.header(content.len())).chain_update(content).finalize().into())
    }

    pub fn parse(hex: &str) -> Option<Id> {
        let digits: Vec<u32> = hex.chars().map(|digit| digit.to_digit(16)).collect::<Option<_>>()?;
        let digits: [u32; 40] = digits.try_into().ok()?;
        Some(Id(std::array::from_fn(|at| (digits[2 * at] * 16 + digits[2 * at + 1]) as u8)))
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

/// The values are the type numbers in a pack.
#[derive(Clone, Copy)]
pub enum Kind {
    Tree = 2,
    Blob = 3,
}

impl Kind {
    pub fn header(self, size: usize) -> String {
        match self {
            Kind::Tree => format!("tree {size}\0"),
            Kind::Blob => format!("blob {size}\0"),
        }
    }
}

/// A kind of entry, with all of its permission bits.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Mode {
    File(u16),
    Link,
    Folder(u16),
}

impl Mode {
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

pub fn encode_tree(mut entries: Vec<(&[u8], Item)>) -> Vec<u8> {
    fn git_order<'a>((name, item): &(&'a [u8], Item)) -> impl Iterator<Item = &'a u8> + use<'a> {
        name.iter().chain(item.mode.is_folder().then_some(&b'/'))
    }
    entries.sort_by(|a, b| git_order(a).cmp(git_order(b)));
    let mut tree = Vec::new();
    for (name, item) in entries {
        write!(tree, "{:o} ", item.mode.to_git()).expect("a vector takes every write");
        tree.extend_from_slice(name);
        tree.push(0);
        tree.extend_from_slice(&item.id.0);
    }
    tree
}

pub fn decode_tree(mut tree: &[u8]) -> Option<Vec<(Vec<u8>, Item)>> {
    let mut entries = Vec::new();
    while !tree.is_empty() {
        let (mode, rest) = tree.split_once_str(" ")?;
        let (name, rest) = rest.split_once_str("\0")?;
        let (id, rest) = rest.split_first_chunk()?;
        let mode = Mode::from_git(u16::from_str_radix(mode.to_str().ok()?, 8).ok()?)?;
        entries.push((name.to_vec(), Item { mode, id: Id(*id) }));
        tree = rest;
    }
    Some(entries)
}
