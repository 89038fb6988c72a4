use std::process::Command;

use crate::support::{Project, settle};

/// What git itself counts as tracked, or untracked and not ignored.
fn git_files(project: &Project) -> Vec<String> {
    let listing = project.sh("git ls-files -z --cached --others --exclude-standard");
    let mut files: Vec<String> = listing.split_terminator('\0').map(Into::into).collect();
    files.sort();
    files
}

#[test]
fn patterns_at_every_level_mean_what_they_mean_to_git() {
    let mut project = Project::new(
        r"repo; put ../global '*.swp\nrescued'; git config core.excludesFile ../global
          put .git/info/exclude 'private\n!rescued'
          put .gitignore '\0357\0273\0277*.log\r\n/top\nbuild/\n!keep.log\n!build/back\ndocs/**/*.tmp\n{a,b}\n\\#x\n[0-9].o'
          put sub/.gitignore '!debug.log\n/local'
          for name in x.log keep.log top sub/top build/out build/back sub/build docs/a/b/c.tmp docs/c.md a '{a,b}' '#x' \
              1.o x.o sub/debug.log sub/x.log sub/local sub/deep/local x.swp private rescued X.LOG; do put $name; done",
    );
    let saved = project.saved();
    assert_eq!(saved, git_files(&project));
    assert!(saved.contains(&"sub/debug.log".into()) && !saved.contains(&"sub/x.log".into()));
    project.sh("git config core.ignoreCase true");
    assert_eq!(project.saved(), git_files(&project));
}

#[test]
fn a_change_of_rules_reaches_files_that_did_not_change() {
    let mut project = Project::new("repo; put a/b/one; put a/b/two");
    settle();
    for change in
        ["put .gitignore one", "put .git/info/exclude two", "put a/.gitignore '!*'", "rm a/.gitignore"]
    {
        project.snapshot();
        project.sh(change);
        assert_eq!(project.saved(), git_files(&project), "{change}");
    }
}

#[test]
fn a_tracked_file_is_never_ignored_in_any_form_of_index() {
    let long = "n".repeat(200);
    let forms = [
        ("", "true"),
        ("", "git update-index --index-version 4"),
        ("", "git add -f -N build/new"),
        ("", "git update-index --split-index; git add -f build/new"),
        ("--object-format=sha256", "true"),
    ];
    for (init, form) in forms {
        let mut project = Project::new(&format!(
            "put a.log; put build/{long}; put build/deep/kept; put build.log; put z.log; repo {init}
             put .gitignore '*.log\\nbuild'; put b.log; put build/new; put build/deep/out; put build/other/out; {form}"
        ));
        settle();
        assert_eq!(project.saved(), git_files(&project), "{init}{form}");
        assert!(project.saved().contains(&"build/deep/kept".into()));
        project.sh("git add -f b.log");
        assert!(project.saved().contains(&"b.log".into()));
    }
}

#[test]
fn a_damaged_index_does_not_stop_a_snapshot() {
    let mut project =
        Project::new("put a; put b; repo; put .gitignore c; put c; git update-index --index-version 4");
    let path = project.dir.join(".git/index");
    let index = std::fs::read(&path).unwrap();
    let tree = project.snapshot();
    for length in 0..index.len() {
        std::fs::write(&path, [&index[..length], &[0xff; 20]].concat()).unwrap();
        assert_eq!(project.snapshot(), tree);
    }
}

#[test]
fn a_subfolder_obeys_the_repository_above_it() {
    let script =
        "put apps/web/kept.log; repo; put .gitignore '*.log\\n/apps/web/dist'; put apps/.gitignore cache
                  cd apps/web; put a.log; put dist/x; put cache; put index.js; put ../other";
    assert_eq!(Project::within(script, "apps/web").saved(), ["index.js", "kept.log"]);
}

#[test]
fn a_project_that_an_outer_repository_ignores_is_still_saved() {
    let script =
        "repo; put .gitignore '*'; mkdir project; cd project; put src/a; put .gitignore out; put out";
    assert_eq!(Project::within(script, "project").saved(), [".gitignore", "src/a"]);
}

#[test]
fn a_nested_repository_has_rules_of_its_own() {
    let mut project = Project::new(
        "repo; put .gitignore '*.log\\nvendor'; put vendor/x; git init -q vendor; mkdir inner; cd inner
         put tracked.o; repo; put .git/info/exclude '*.o'; put built.o; put a.log",
    );
    assert_eq!(project.saved(), [".gitignore", "inner/a.log", "inner/tracked.o"]);
}

#[test]
fn a_linked_worktree_has_its_own_index_and_shared_excludes() {
    let script = "repo; put .git/info/exclude '*.o'; git worktree add -q linked; cd linked; put a.o; put b.o; git add -f a.o";
    assert_eq!(Project::within(script, "linked").saved(), ["a.o"]);
}

/// The environment belongs to the whole process, so the test runs itself again in another.
#[test]
fn the_global_excludes_hold_outside_a_repository_too() {
    if std::env::var_os("HAS_GLOBAL_EXCLUDES").is_some() {
        return assert_eq!(Project::new("put a; put a.swp").saved(), ["a"]);
    }
    let setups = [
        "put .config/git/ignore '*.swp'",
        "put mine '*.swp'; put .gitconfig '[core]\\nexcludesFile = ~/mine'",
    ];
    for home in setups.map(Project::new) {
        let mut again = Command::new(std::env::current_exe().unwrap());
        again.args(["--exact", std::thread::current().name().unwrap()]).env("HAS_GLOBAL_EXCLUDES", "1");
        again.env("HOME", &home.dir).env_remove("XDG_CONFIG_HOME").env_remove("GIT_CONFIG_GLOBAL");
        let printed = String::from_utf8(again.output().unwrap().stdout).unwrap();
        assert!(printed.contains("1 passed"), "{printed}");
    }
}
