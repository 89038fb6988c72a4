//! The crate through its public interface, on real folders, with the real git and shell.
#![cfg(unix)]

mod checks;
mod diffs;
mod durability;
mod ignoring;
mod random_trees;
mod restoring;
mod snapshots;
mod support;
mod worktrees;
