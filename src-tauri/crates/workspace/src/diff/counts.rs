//! How much changed between checkpoints. Trees never change, so each count is made once, and noted.

use std::collections::HashMap;
use std::fs;
use std::io::Write;

use goal_loop_protocol::ChangeCount;
use rayon::prelude::*;

use super::{Comparison, changes};
use crate::error::Result;
use crate::store::{Id, Store};

/// Lines of JSON, each with two trees and their count. One that is torn does not parse.
const NOTES: &str = "counts";

/// None where the store is damaged.
pub fn counts(store: &Store, steps: &[(Id, Id)]) -> Vec<Option<ChangeCount>> {
    let path = store.dir.join(NOTES);
    let notes = fs::read_to_string(&path).unwrap_or_default();
    let noted: HashMap<&str, ChangeCount> =
        notes.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let count_once = |&(from, to): &(Id, Id)| {
        let step = format!("{from} {to}");
        noted.get(step.as_str()).copied().or_else(|| {
            let count = count(store, from, to).ok()?;
            let line = format!("\n{}", serde_json::json!([step, count]));
            let file = fs::File::options().create(true).append(true).open(&path);
            // A count that cannot be noted is made again.
            let _ = file.and_then(|mut file| file.write_all(line.as_bytes()));
            Some(count)
        })
    };
    steps.par_iter().map(count_once).collect()
}

fn count(store: &Store, from: Id, to: Id) -> Result<ChangeCount> {
    let mut count = ChangeCount::default();
    for change in changes(store, from, to)? {
        let [old, new] = change.contents(store)?;
        let (added, removed) = Comparison::new(&old, &new).line_counts();
        count = ChangeCount {
            files: count.files + 1,
            added: count.added + added,
            removed: count.removed + removed,
        };
    }
    Ok(count)
}
