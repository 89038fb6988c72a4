//! A store that each released format wrote must open whole. Add a dump here with each new format.

use goal_loop_protocol::call::{ListSessions, Transcript};
use rusqlite::Connection;

use super::Store;

#[test]
fn format_1_opens_whole() {
    let dir = tempfile::tempdir().unwrap();
    let old = Connection::open(dir.path().join("goal-loop.db")).unwrap();
    old.execute_batch(include_str!("1.sql")).unwrap();
    let entry_count: u32 = old.query_row("SELECT count(*) FROM entries", [], |row| row.get(0)).unwrap();
    drop(old);

    let store = Store::open(dir.path()).unwrap();
    let records =
        store.list(&ListSessions { before: None, limit: None, archived: None, query: None }).unwrap();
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

    let all = Transcript { id: String::new(), before: None, after: None, limit: None, query: None };
    let read: usize = records.iter().map(|record| store.page(&record.id, &all).unwrap().len()).sum();
    assert_eq!(read, entry_count as usize);
}
