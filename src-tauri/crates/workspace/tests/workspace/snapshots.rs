use std::fs;

use goal_loop_workspace::{Checkpoints, MAX_FILE_BYTES, MAX_FOLDER_BYTES, MAX_FOLDER_FILES};

use crate::support::{Project, assert_says, resize, settle, sh, state};

#[test]
fn the_tree_is_the_one_that_git_would_write() {
    for files in [3, 300] {
        let mut project = Project::new(&format!(
            "put a/b; put a.b; put a0; chmod +x a0; ln -s a link; seq {files} | split -l 1; repo"
        ));
        let tree = project.snapshot();
        assert_eq!(tree, project.sh("git rev-parse 'HEAD^{tree}'"));
        assert_eq!(project.store_git(&format!("show {tree}:a/b")), "a/b");
        project.store_git("fsck --full --strict");
    }
}

#[test]
fn an_unchanged_folder_writes_nothing() {
    let mut project = Project::new("put a/b; put c");
    settle();
    let tree = project.snapshot();
    project.reopen();
    project.snapshot();
    let before = state(&project.store);
    assert_eq!(project.snapshot(), tree);
    project.reopen();
    assert_eq!(state(&project.store), before);
}

#[test]
fn the_cache_survives_a_restart() {
    let mut project = Project::new("put a/b; put c");
    settle();
    let tree = project.snapshot();
    project.reopen();
    // A snapshot that read the file again would store its object again.
    let blob = project.store_git(&format!("rev-parse {tree}:c"));
    let object = project.store.join("objects").join(&blob[..2]).join(&blob[2..]);
    fs::remove_file(&object).unwrap();
    assert_eq!(project.snapshot(), tree);
    assert!(!object.exists());
}

#[test]
fn an_edit_that_keeps_size_and_time_is_seen() {
    let mut project = Project::new("put file 000");
    let path = project.dir.join("file");
    let modified = path.metadata().unwrap().modified().unwrap();
    let mut trees = std::collections::HashSet::new();
    for round in 0..200 {
        fs::write(&path, format!("{round:03}\n")).unwrap();
        fs::File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
        if round % 40 == 0 {
            settle();
        }
        assert!(trees.insert(project.snapshot()), "round {round}");
    }
}

#[test]
fn nested_repositories_and_submodules_are_saved_as_files() {
    let mut project = Project::new(
        "mkdir ../library; (cd ../library; put lib.c; repo)
         put main.c; repo; git -c protocol.file.allow=always submodule -q add ../library module; commit
         put module/new.c; mkdir nested; cd nested; put inner.c; git init -q",
    );
    assert_eq!(project.saved(), [".gitmodules", "main.c", "module/lib.c", "module/new.c", "nested/inner.c"]);
}

#[test]
fn the_repository_is_never_touched_and_none_of_its_programs_run() {
    let mut project = Project::new(
        r#"put a 'one\r'; repo; put a stashed; git stash -q; put b; git add b; put b unstaged
           put .gitattributes '* filter=spy text eol=lf'; put .gitignore log; put log; put c 'crlf\r'
           put ../spy '#!/bin/sh\ntouch "$0.ran"; cat'; chmod +x ../spy
           for key in filter.spy.clean filter.spy.smudge core.fsmonitor; do git config $key ../spy; done
           for hook in post-index-change post-checkout reference-transaction; do ln -s ../../../spy .git/hooks/$hook; done"#,
    );
    let before = project.state();
    let tree = project.snapshot();
    project.sh("rm a c; put d");
    project.restore(&tree).unwrap();
    assert_eq!(project.state(), before);
    assert!(!project.root.join("spy.ran").exists());
}

#[test]
fn pipes_are_passed_over() {
    let mut project = Project::new("mkfifo pipe .gitignore; mkdir sub; mkfifo sub/.git; put sub/file");
    assert_eq!(project.saved(), ["sub/file"]);
}

#[test]
fn a_file_past_the_limit_is_named() {
    let mut project = Project::new("put data/small");
    resize(&project.dir.join("data/huge"), MAX_FILE_BYTES + 1);
    let snapshot = project.checkpoints.snapshot().unwrap();
    assert_eq!(snapshot.skipped, ["data/huge"]);
    assert!(snapshot.warning().is_some_and(|text| text.contains("50 MB") && text.contains("data/huge")));
    assert_eq!(project.saved(), ["data/small"]);
}

#[test]
fn what_cannot_be_read_is_named() {
    let mut project = Project::new("put file; put folder/a; put open; chmod 0 file folder");
    // Root can read them all the same, and then they must be saved.
    let is_root = project.sh("id -u") == "0";
    let skipped = project.checkpoints.snapshot().unwrap().skipped.join(" ");
    let expected = if is_root { ("", "file folder/a open") } else { ("file folder", "open") };
    assert_eq!((skipped.as_str(), project.saved().join(" ").as_str()), expected);
    project.sh("chmod 700 file folder");
    assert_eq!(project.saved(), ["file", "folder/a", "open"]);
}

#[test]
fn nesting_without_end_is_skipped() {
    let mut project = Project::new(&format!("put {}file; put top", "d/".repeat(300)));
    assert_eq!(project.checkpoints.snapshot().unwrap().skipped.len(), 1);
    assert_eq!(project.saved(), ["top"]);
}

#[test]
fn a_folder_with_too_many_bytes_is_refused_unless_they_are_ignored() {
    let mut project = Project::new("mkdir data");
    for file in 0..=MAX_FOLDER_BYTES / MAX_FILE_BYTES {
        resize(&project.dir.join(format!("data/{file}")), MAX_FILE_BYTES);
    }
    assert_says(
        Checkpoints::measure(&project.dir).unwrap_err(),
        &["mon projet é", "2 GB", "--no-checkpoints"],
    );
    assert_says(project.checkpoints.snapshot().unwrap_err(), &["2 GB", "--no-checkpoints"]);
    project.sh("put .gitignore data");
    Checkpoints::measure(&project.dir).unwrap();
    assert_eq!(project.saved(), [".gitignore"]);
}

#[test]
fn a_folder_with_too_many_files_is_refused() {
    const LINKS: u64 = 10_000;
    let project = Project::new("");
    for batch in 0..MAX_FOLDER_FILES / LINKS {
        let first = project.dir.join(batch.to_string());
        fs::write(&first, "").unwrap();
        (0..LINKS).for_each(|link| fs::hard_link(&first, first.with_extension(link.to_string())).unwrap());
    }
    assert_says(Checkpoints::measure(&project.dir).unwrap_err(), &["200000 files", "--no-checkpoints"]);
}

#[test]
fn folders_that_cannot_have_checkpoints_are_refused() {
    let project = Project::new("put file");
    assert_says(Checkpoints::measure(&project.dir.join("absent")).unwrap_err(), &["absent is not a folder"]);
    assert_says(Checkpoints::measure(&project.dir.join("file")).unwrap_err(), &["file is not a folder"]);
    assert_says(
        Checkpoints::measure(&goal_loop_platform::user_home().unwrap()).unwrap_err(),
        &["home folder"],
    );
    assert_says(Checkpoints::open(&project.store, &project.root).err().unwrap(), &["Goal Loop's own"]);
}

#[test]
fn a_reader_sees_what_is_saved_after_it_opened() {
    let mut project = Project::new("put a");
    let reader = Checkpoints::open(&project.store, &project.dir).unwrap();
    let mut trees = vec![project.snapshot()];
    for round in 1..3 {
        project.sh(&format!("seq {round}000 {round}149 | split -l 1 - {round}"));
        trees.push(project.snapshot());
        assert_eq!(
            reader.counts(&[(trees[round - 1].clone(), trees[round].clone())]).unwrap()[0].unwrap().files,
            150
        );
    }
}

#[test]
fn a_copy_outlives_its_original() {
    let mut project = Project::new("seq 150 | split -l 1");
    project.snapshot();
    project.sh("put loose");
    let (tree, expected) = (project.snapshot(), project.state());
    project.checkpoints.copy_to(&project.root.join("branch")).unwrap();
    project.store = project.root.join("branch");
    project.reopen();
    sh(&project.root, "rm -r store */x?? */loose");
    project.restore(&tree).unwrap();
    assert_eq!(project.state(), expected);
}
