use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use goal_loop_workspace::Checkpoints;

use crate::support::{Project, assert_says, resize, settle, sh};

fn object(project: &Project, name: &str) -> PathBuf {
    let id = project.store_git(&format!("rev-parse {name}"));
    project.store.join("objects").join(&id[..2]).join(&id[2..])
}

#[test]
fn a_restore_that_needs_a_damaged_object_changes_nothing() {
    for (files, length) in [(1, 0), (1, 10), (200, 500)] {
        let mut project = Project::new(&format!("put a; seq {files} | split -l 1"));
        let tree = project.snapshot();
        project.sh("rm x??; put a changed");
        let pack = sh(&project.store, "find \"$PWD\" -name '*.pack'");
        resize(&if files == 1 { object(&project, &format!("{tree}:xaa")) } else { pack.into() }, length);
        let before = project.state();
        assert_says(project.restore(&tree).unwrap_err(), &["damaged", "Nothing was changed"]);
        assert_eq!(project.state(), before);
    }
}

#[test]
fn a_restore_first_mends_the_objects_that_would_undo_it() {
    let mut project = Project::new("put a/b old");
    let old = project.snapshot();
    project.sh("put a/b precious");
    settle();
    let new = project.snapshot();
    for path in [format!("{new}:a/b"), format!("{new}:a")].map(|name| object(&project, &name)) {
        resize(&path, 0);
    }
    project.restore(&old).unwrap();
    project.restore(&new).unwrap();
    assert_eq!(project.sh("cat a/b"), "precious");
}

#[test]
fn a_snapshot_after_a_power_loss_replaces_what_was_cut_short() {
    let mut project = Project::new("put a/b");
    let tree = project.snapshot();
    project.reopen();
    sh(
        &project.store,
        "for file in objects/??/* stat-cache* config HEAD left-out; do chmod u+w $file; printf x > $file; done",
    );
    assert_eq!(project.snapshot(), tree);
    assert_eq!(project.store_git(&format!("show {tree}:a/b")), "a/b");
    project.store_git("fsck --full");
}

#[test]
fn a_snapshot_that_fills_several_packs_comes_back() {
    let mut project = Project::new("seq 150 | split -l 1");
    for name in ["xaa", "xcc", "xee"] {
        resize(&project.dir.join(name), 17 << 20);
    }
    let (tree, before) = (project.snapshot(), project.state());
    assert!(sh(&project.store, "ls objects/pack/*.pack").lines().count() > 1);
    project.store_git("fsck --full");
    project.sh("rm *");
    project.restore(&tree).unwrap();
    assert!(project.state() == before);
}

#[test]
fn git_gc_on_the_store_loses_nothing() {
    let mut project = Project::new("put a; seq 150 | split -l 1");
    let (tree, before) = (project.snapshot(), project.state());
    project.sh("rm *");
    project.store_git("gc --quiet --prune=now");
    project.restore(&tree).unwrap();
    assert_eq!(project.state(), before);
}

const WRITER: &str = "SNAPSHOT_WITHOUT_END";

/// Announces each tree, and the number in all its first files. Every third round is large enough for a pack.
fn snapshot_without_end(dir: &Path) {
    let mut checkpoints = Checkpoints::open(&dir.with_file_name("store"), dir).unwrap();
    for round in 0..10_000 {
        let mark = format!("{}-{round}", std::process::id());
        for file in 0..if round % 3 == 1 { 120 } else { 10 } {
            std::fs::write(dir.join(file.to_string()), format!("{file} {mark}")).unwrap();
        }
        println!("\nsaved {} {mark}", checkpoints.snapshot().unwrap().tree);
    }
}

#[test]
fn the_store_stays_usable_after_kill_9() {
    if let Some(dir) = std::env::var_os(WRITER) {
        return snapshot_without_end(dir.as_ref());
    }
    let mut project = Project::new("");
    let mut rng = fastrand::Rng::with_seed(9);
    for _ in 0..15 {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command
            .args(["--exact", "--nocapture", std::thread::current().name().unwrap()])
            .env(WRITER, &project.dir);
        let mut writer = command.stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(writer.stdout.take().unwrap()).lines().map(Result::unwrap);
        let mut announced = lines.filter_map(|line| line.strip_prefix("saved ").map(str::to_owned));
        let first = announced.next().unwrap();
        std::thread::sleep(Duration::from_millis(rng.u64(..150)));
        writer.kill().unwrap();
        writer.wait().unwrap();
        let last = announced.last().unwrap_or(first);
        let (tree, mark) = last.split_once(' ').unwrap();

        project.reopen();
        let at_the_kill = project.state();
        let undo = project.restore(tree).unwrap();
        assert_eq!(project.sh("cat 9"), format!("9 {mark}"));
        project.restore(&undo).unwrap();
        assert_eq!(project.state(), at_the_kill);
        assert_eq!(sh(&project.store, "ls tmp"), "");
        assert_eq!(sh(&project.store, "find . -name '.tmp*'"), "");
        project.reopen();
    }
    project.store_git("fsck --full");
}
