//! A store that each released format wrote must open whole. Add a dump here with each new format.

use std::path::Path;

use goal_loop_protocol::call::{ListSessions, Transcript};
use rusqlite::Connection;

use super::Store;

fn open(dir: &Path, dump: &str) -> (Store, usize) {
    let old = Connection::open(dir.join("goal-loop.db")).unwrap();
    old.execute_batch(dump).unwrap();
    let entry_count: u32 = old.query_row("SELECT count(*) FROM entries", [], |row| row.get(0)).unwrap();
    drop(old);
    (Store::open(dir).unwrap(), entry_count as usize)
}

const SESSIONS: ListSessions = ListSessions { before: None, limit: None, archived: None, query: None };
const ENTRIES: Transcript =
    Transcript { id: String::new(), before: None, after: None, limit: None, query: None };

#[test]
fn format_2_opens_whole() {
    let dir = tempfile::tempdir().unwrap();
    let (store, entry_count) = open(dir.path(), include_str!("2.sql"));
    while store.sweep().unwrap() {}

    let [branch] = &store.list(&SESSIONS).unwrap()[..] else { panic!("only the branch is left") };
    assert_eq!(branch.title, "Keep going. (branch)");
    assert!(branch.state.goal_loop.as_ref().unwrap().gap().is_some());
    assert_eq!(store.page(&branch.id, &ENTRIES).unwrap().len(), entry_count);
}

#[test]
fn format_1_opens_whole() {
    let dir = tempfile::tempdir().unwrap();
    let (store, entry_count) = open(dir.path(), include_str!("1.sql"));
    let records = store.list(&SESSIONS).unwrap();
    let mut loops: Vec<_> = records
        .iter()
        .map(|record| record.view())
        .map(|view| {
            let goal_loop = view.goal_loop.unwrap();
            let reason = goal_loop.reason.map_or("active".into(), |reason| reason.to_string());
            let queued: String = view.outbox.into_iter().map(|message| message.text).collect();
            format!(
                "{} {reason} {}/{} {:?} {queued}",
                goal_loop.goal, goal_loop.iteration, goal_loop.cap, goal_loop.proof
            )
        })
        .collect();
    loops.sort();
    assert_eq!(
        loops,
        [
            "Ask before a command. approval 1/25 [] ",
            "Block on the key. blocked 1/25 [] ",
            "Finish the greeting. done 3/25 [Checks, Review] ",
            "Keep going. active 1/25 [] Mind the tests.",
            "Limit the night. limit 1/25 [] ",
            "Wait for the file. agent 1/25 [] ",
        ]
    );

    let read: usize = records.iter().map(|record| store.page(&record.id, &ENTRIES).unwrap().len()).sum();
    assert_eq!(read, entry_count);
}
