use goal_loop_machine::Session;
use goal_loop_protocol::{Account, Entry, EntryBody, call::Transcript};

use super::*;

fn record(id: &str) -> Record {
    Record {
        id: id.into(),
        title: String::new(),
        dir: String::new(),
        account: Account::Unknown,
        worktree: None,
        archived: false,
        created_at: 0,
        updated_at: 0,
        state: Session::new("claude".into(), &Default::default(), &Default::default(), 0),
    }
}

fn said(id: u64, text: &str) -> Entry {
    Entry { id, at: 0, parent: None, body: EntryBody::User { text: text.into() } }
}

fn everything() -> Transcript {
    Transcript { id: String::new(), before: None, after: None, limit: Some(9999), query: None }
}

fn texts(entries: ApiResult<Vec<Entry>>) -> String {
    let text = |entry: Entry| if let EntryBody::User { text } = entry.body { text } else { String::new() };
    entries.unwrap().into_iter().map(text).collect::<Vec<_>>().join(" ")
}

/// `b` leaves `a` while a3 may still change, and `c` leaves `b`. Each goes on afterwards.
fn family(dir: &Path) -> Store {
    let store = Store::open(dir).unwrap();
    let commit = |id, entries: &[Entry]| store.commit(&record(id), entries, Durability::Crash).unwrap();
    commit("a", &[said(1, "a1"), said(2, "a2"), said(3, "a3")]);
    store.commit_branch(&record("b"), "a", Fork { settled: 2, last: 3 }, &[said(4, "b4")]).unwrap();
    store.commit_branch(&record("c"), "b", Fork { settled: 4, last: 4 }, &[said(5, "c5")]).unwrap();
    commit("a", &[said(3, "changed"), said(4, "a4")]);
    commit("b", &[said(5, "b5")]);
    store
}

fn sweep(store: &Store) {
    while store.sweep().unwrap() {}
}

#[test]
fn a_branch_reads_as_one_transcript_and_sees_nothing_that_came_later() {
    let dir = tempfile::tempdir().unwrap();
    let store = family(dir.path());
    let page = |page| texts(store.page("c", &page));

    assert_eq!(texts(store.page("a", &everything())), "a1 a2 changed a4");
    assert_eq!(texts(store.page("b", &everything())), "a1 a2 a3 b4 b5");
    assert_eq!(page(everything()), "a1 a2 a3 b4 c5");
    assert_eq!(page(Transcript { after: Some(1), limit: Some(3), ..everything() }), "a2 a3 b4");
    assert_eq!(page(Transcript { before: Some(5), limit: Some(3), ..everything() }), "a2 a3 b4");
    assert_eq!(page(Transcript { query: Some("A".into()), limit: Some(2), ..everything() }), "a2 a3");
    assert_eq!(texts(store.last_of_kind("c", "user", 4)), "a2 a3 b4 c5");
    assert_eq!(texts(store.of_kinds("c", &["user", "tool"], 1)), "a2 a3 b4 c5");
}

#[test]
fn deleting_keeps_only_what_a_branch_shares() {
    let dir = tempfile::tempdir().unwrap();
    let store = family(dir.path());
    let stored = || store.texts("SELECT body ->> 'text' FROM entries ORDER BY 1", []).unwrap().join(" ");

    store.delete("a").unwrap();
    store.delete("b").unwrap();
    assert!(store.resolve("a").is_err() && store.load("b").is_err());
    assert!(store.commit_branch(&record("d"), "a", Fork { settled: 4, last: 4 }, &[]).is_err());
    sweep(&store);
    assert_eq!(texts(store.page("c", &everything())), "a1 a2 a3 b4 c5");
    assert_eq!(stored(), "a1 a2 a3 b4 c5");

    store.delete("c").unwrap();
    sweep(&store);
    assert_eq!(stored(), "");
    assert!(store.texts("SELECT id FROM sessions", []).unwrap().is_empty());
}

#[test]
fn a_sweep_that_was_cut_short_goes_on_and_gives_the_space_back() {
    let dir = tempfile::tempdir().unwrap();
    let store = Store::open(dir.path()).unwrap();
    let entries: Vec<_> = (1..=5000).map(|id| said(id, &"x".repeat(2000))).collect();
    store.commit(&record("a"), &entries, Durability::Crash).unwrap();
    store.first_sight("a", 1, 7).unwrap();
    store.delete("a").unwrap();
    assert!(store.sweep().unwrap());
    drop(store);

    let store = Store::open(dir.path()).unwrap();
    assert!(store.load("a").is_err());
    sweep(&store);
    store.fold_log();
    assert!(store.path.metadata().unwrap().len() < 200_000);
}

#[test]
fn a_search_ignores_case_in_any_script_and_never_finds_the_json() {
    let dir = tempfile::tempdir().unwrap();
    let store = Store::open(dir.path()).unwrap();
    let entries = [said(1, "ÉCHEC"), said(2, "Ошибка"), said(3, "a\n\"b\" (c.*)")];
    store.commit(&record("a"), &entries, Durability::Crash).unwrap();
    let found =
        |query: &str| texts(store.page("a", &Transcript { query: Some(query.into()), ..everything() }));

    assert_eq!(found("échec"), "ÉCHEC");
    assert_eq!(found("A\n"), "a\n\"b\" (c.*)");
    assert_eq!(found("ОШИБ"), "Ошибка");
    assert_eq!(found("\"b\" (c.*"), "a\n\"b\" (c.*)");
    for json in ["text", "user", "n", "."] {
        assert_eq!(found(json).is_empty(), json != ".", "{json}");
    }
}
