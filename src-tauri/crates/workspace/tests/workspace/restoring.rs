use goal_loop_workspace::MAX_FILE_BYTES;

use crate::support::{Project, assert_says, resize, sh, working_files};

#[test]
fn a_hard_reset_and_a_clean_are_undone() {
    let mut project = Project::new(
        r"put src/a; put gone; put .gitignore '*.log'; repo; rm gone
          put src/a 'edited\r'; put staged; git add staged; put notes/draft; chmod 600 notes/draft; ln -s src link
          mkdir empty nested; put build.log; cd nested; put work; git init -q",
    );
    let before = working_files(&project.dir);
    let tree = project.snapshot();
    project.sh("git reset -q --hard; git clean -qffd");
    let wiped = project.state();
    assert!(!project.dir.join("notes").exists());
    let undo = project.restore(&tree).unwrap();
    assert_eq!(working_files(&project.dir), before);
    project.restore(&undo).unwrap();
    assert_eq!(project.state(), wiped);
}

#[test]
fn a_deleted_folder_comes_back() {
    let mut project = Project::new("put a/b");
    let (tree, before) = (project.snapshot(), project.state());
    std::fs::remove_dir_all(&project.dir).unwrap();
    project.restore(&tree).unwrap();
    assert_eq!(project.state(), before);
}

#[test]
fn what_is_not_saved_stays_as_it_is() {
    let mut project = Project::new("put .gitignore '*.log'; put a.log old");
    let tree = project.snapshot();
    project
        .sh("put a.log new; put new/b.log; put new/file; put cloned/file; git init -q cloned; mkfifo pipe");
    resize(&project.dir.join("huge"), MAX_FILE_BYTES + 1);
    project.restore(&tree).unwrap();
    let listing = project.sh("cat a.log; ls -A new cloned; ls");
    assert_eq!(listing, "new\ncloned:\n.git\n\nnew:\nb.log\na.log\ncloned\nhuge\nnew\npipe");
}

#[test]
fn what_was_left_out_at_the_checkpoint_is_not_deleted() {
    for unignore in ["rm .gitignore", "git add -f .env"] {
        let mut project = Project::new("put .gitignore '.env\\ndata'; repo; put .env secret; put data/rows");
        resize(&project.dir.join("log"), MAX_FILE_BYTES + 1);
        let tree = project.snapshot();
        project.sh(&format!("{unignore}; put log short; put new"));
        project.reopen();
        project.restore(&tree).unwrap();
        assert_eq!(project.sh("cat .env data/rows log; ls"), "secret\ndata/rows\nshort\ndata\nlog");
    }
}

#[test]
fn a_restore_that_would_destroy_something_unsaved_changes_nothing() {
    let cases = [
        ("put .gitignore notes; put notes newer", "notes"),
        ("put .gitignore docs; put docs/a newer", "docs/a"),
        ("put .gitignore docs; rm -r docs; ln -s .. docs", "docs"),
        ("put .gitignore '*.o'; rm notes; put notes/deep/x.o", "notes/deep/x.o"),
        ("rm notes; git init -q notes", "notes/.git"),
        ("rm notes; mkfifo notes", "notes"),
        (&format!("dd if=/dev/null of=notes bs=1 seek={}", MAX_FILE_BYTES + 1), "notes"),
    ];
    for (change, named) in cases {
        let mut project = Project::new("put notes; put docs/a; put other");
        let tree = project.snapshot();
        project.sh(&format!("put other changed; {change}"));
        let before = project.state();
        assert_says(project.restore(&tree).unwrap_err(), &["Nothing was restored", &format!(": {named}.")]);
        assert!(project.state() == before, "{change}");
    }
}

#[test]
fn a_file_that_is_ignored_now_comes_back_if_nothing_is_in_its_way() {
    let mut project = Project::new("put same; put lost; put docs/same; put docs/lost; put docs/deep/lost");
    let (tree, before) = (project.snapshot(), project.state());
    project.sh("put .gitignore 'same\\nlost\\ndocs'; rm -r lost docs/lost docs/deep");
    project.restore(&tree).unwrap();
    assert_eq!(project.state(), before);
}

#[test]
fn nothing_is_written_through_a_link() {
    let mut project =
        Project::new("put folder/a; put soft; put hard; put ../outside/a theirs; chmod 600 ../outside/a");
    let (tree, before) = (project.snapshot(), project.state());
    project
        .sh("rm -r folder soft hard; ln -s ../outside folder; ln -s ../outside/a soft; ln ../outside/a hard");
    let outside = working_files(&project.root.join("outside"));
    project.restore(&tree).unwrap();
    assert_eq!(project.state(), before);

    sh(&project.root, "rm -r mon*; ln -s outside 'mon projet é'");
    assert_says(project.checkpoints.restore(&tree).unwrap_err(), &["is not a folder"]);
    assert_eq!(working_files(&project.root.join("outside")), outside);
}

#[test]
fn an_edit_after_the_last_snapshot_stops_a_restore() {
    let mut project = Project::new("put a");
    let tree = project.snapshot();
    project.sh("put a 'just typed'");
    assert_says(project.checkpoints.restore(&tree).unwrap_err(), &["still changing"]);
    assert_eq!(project.sh("cat a"), "just typed");
}

#[test]
fn an_unknown_checkpoint_changes_nothing() {
    let mut project = Project::new("put a");
    assert_says(project.restore("../é").unwrap_err(), &["not the id"]);
    assert_says(project.restore(&"1".repeat(40)).unwrap_err(), &["missing or damaged"]);
    assert_eq!(project.sh("ls"), "a");
}
