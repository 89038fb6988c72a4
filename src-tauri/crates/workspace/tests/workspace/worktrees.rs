use std::path::PathBuf;

use goal_loop_protocol::{Worktree, WorktreeState};
use goal_loop_workspace::{Error, worktree};

use crate::support::{Project, assert_says, env, sh, working_files};

/// All of the user's repository that must not change.
const GIT_STATE: &str = "cksum < .git/index; git symbolic-ref HEAD; git rev-parse HEAD; git stash list";

const WITH_SUBMODULE: &str = "mkdir ../library; (cd ../library; put lib.c; repo); repo
    git -c protocol.file.allow=always submodule -q add ../library module; commit";

struct Loop {
    user: Project,
    worktree: Worktree,
    agent: PathBuf,
}

impl Loop {
    fn start(user: Project) -> Loop {
        let (worktree, agent) = create(&user).unwrap();
        Loop { user, worktree, agent }
    }

    fn agent(&self, script: &str) -> String {
        sh(&self.agent, script)
    }

    fn apply(&mut self) -> Result<(), Error> {
        worktree::apply(&mut self.worktree, &env())
    }

    fn has_unapplied_work(&self) -> bool {
        worktree::has_unapplied_work(&self.worktree, &env()).unwrap()
    }
}

fn create(user: &Project) -> Result<(Worktree, PathBuf), Error> {
    worktree::create(&user.dir, &user.root.join("work trees/one"), "goal-loop/one", &env())
}

#[test]
fn inspect_tells_a_repository_and_its_changes() {
    let cases = [("put a", false, false), ("put a; repo", true, false), ("repo; put a", true, true)];
    for (script, is_git, has_uncommitted_changes) in cases {
        let expected = worktree::Repository { is_git, has_uncommitted_changes };
        assert_eq!(worktree::inspect(&Project::new(script).dir, &env()), expected, "{script}");
    }
}

#[test]
fn a_clean_repository_starts_at_its_head() {
    let run = Loop::start(Project::new("put a; repo"));
    assert!(!run.worktree.carried_changes && !run.has_unapplied_work());
    assert_eq!(run.worktree.base, run.user.sh("git rev-parse HEAD"));
    assert_eq!(run.agent("git branch --show-current; cat a"), "goal-loop/one\na");
}

#[test]
fn uncommitted_changes_come_along_and_stay_where_they_were() {
    let user = Project::new(
        "put a; put gone; put swap; put .gitignore log; repo; put a stashed; git stash -q; rm gone swap; put swap/inner
         put staged; git add staged; put staged later; put 'new é/file'; put a edited; chmod +x a; ln -s a link",
    );
    let (files, git_state) = (working_files(&user.dir), user.sh(GIT_STATE));
    user.sh("put log; git init -q nested");
    let run = Loop::start(user);
    run.user.sh("rm -rf log nested");
    assert!(run.worktree.carried_changes && !run.has_unapplied_work());
    assert_eq!(working_files(&run.agent), files);
    assert_eq!((working_files(&run.user.dir), run.user.sh(GIT_STATE)), (files, git_state));
}

#[test]
fn a_subfolder_maps_to_the_same_subfolder() {
    let mut run = Loop::start(Project::within("put apps/web/a; put top; repo", "apps/web"));
    assert_eq!(run.agent, run.user.root.join("work trees/one/apps/web"));
    run.agent("put a changed; put ../../top changed");
    run.apply().unwrap();
    assert_eq!(run.user.sh("cat a ../../top"), "changed\nchanged");
}

#[test]
fn a_folder_that_cannot_have_a_worktree_is_refused() {
    assert_says(create(&Project::new("put a")).unwrap_err(), &["not in a git repository", "git init"]);
    assert_says(create(&Project::new("put a; git init -q")).unwrap_err(), &["no commit"]);
    assert_says(
        create(&Project::within("put .gitignore tmp/; repo; put tmp/a", "tmp")).unwrap_err(),
        &["ignored"],
    );
    assert_says(create(&Project::within("repo", "absent")).unwrap_err(), &["not a folder"]);

    let user = Project::new("repo; git branch goal-loop/one");
    assert_says(create(&user).unwrap_err(), &["already exists"]);
    user.sh("git branch -qD goal-loop/one; put '../work trees/one/taken'");
    assert_says(create(&user).unwrap_err(), &["already exists"]);
    assert_eq!(user.sh("git for-each-ref --format='%(refname)'"), "refs/heads/main");
}

#[test]
fn apply_merges_committed_and_uncommitted_work_with_the_users_own() {
    let mut run =
        Loop::start(Project::new("seq 9 > shared; put gone; put swap/a; put mode; repo; put carried"));
    run.agent("seq 0 9 > shared; rm -r gone swap; commit; put swap; chmod +x mode; printf 'a\\0' > 'new é'; put carried more");
    run.user.sh(
        "put committed; git add committed; git commit -qm mine; seq 10 > shared; put staged; git add staged",
    );
    let git_state = run.user.sh(GIT_STATE);
    assert!(run.has_unapplied_work());
    run.apply().unwrap();

    assert_eq!(run.user.sh(GIT_STATE), git_state);
    assert!(!run.has_unapplied_work() && run.worktree.state == WorktreeState::Applied);
    run.agent("seq 0 10 > shared; put committed; put staged");
    assert_eq!(working_files(&run.user.dir), working_files(&run.agent));
}

#[test]
fn a_conflict_changes_nothing_and_names_the_files() {
    let cases = [
        ("put a theirs; put b theirs", "put a mine; rm b", ": a, b."),
        ("put new theirs", "put new mine", ": new."),
        ("put new/inner", "put new", ": new."),
        ("rm .gitignore; put secret theirs", "put secret mine", ": secret."),
        ("rm .gitignore; put secret/inner", "put secret mine", ": secret/inner."),
        ("rm -r docs; put docs", "put docs/secret", ": docs."),
    ];
    for (agent, user, named) in cases {
        let mut run =
            Loop::start(Project::new("put a; put b; put c; put docs/x; put .gitignore secret; repo"));
        run.agent(&format!("put c fine; {agent}"));
        run.user.sh(user);
        let before = (working_files(&run.user.dir), run.user.sh(GIT_STATE), run.worktree.clone());
        assert_says(run.apply().unwrap_err(), &["Nothing was applied", named]);
        assert_eq!((working_files(&run.user.dir), run.user.sh(GIT_STATE), run.worktree.clone()), before);
        assert!(run.has_unapplied_work());
    }
}

#[test]
fn work_after_an_apply_is_unapplied_and_only_that_is_applied_next() {
    let mut run = Loop::start(Project::new("put a; repo"));
    run.agent("put a first");
    run.apply().unwrap();
    run.user.sh("put a mine; git gc -q --prune=now");
    run.agent("commit");
    assert!(!run.has_unapplied_work());
    run.agent("put b second");
    assert!(run.has_unapplied_work());
    run.apply().unwrap();
    assert_eq!(run.user.sh("cat a b"), "mine\nsecond");
    assert!(!run.has_unapplied_work());
}

#[test]
fn work_that_is_not_in_the_files_still_counts_as_unapplied() {
    let mut run = Loop::start(Project::new("put a; repo"));
    run.agent("put b; commit; git checkout -q --detach HEAD~");
    assert!(run.has_unapplied_work());
    std::fs::remove_dir_all(&run.agent).unwrap();
    assert!(run.has_unapplied_work());
    assert_says(run.apply().unwrap_err(), &["is gone", "goal-loop/one"]);
}

#[test]
fn work_in_a_nested_repository_is_never_passed_over() {
    let fetch = "git -c protocol.file.allow=always submodule -q update --init";
    for (work, named) in [
        ("put app/a; git init -q app", "app"),
        ("put module/lib.c x", "module"),
        ("put module/new", "module"),
    ] {
        let mut run = Loop::start(Project::new(WITH_SUBMODULE));
        assert!(!run.has_unapplied_work());
        run.agent(fetch);
        assert!(!run.has_unapplied_work());
        run.agent(work);
        assert!(run.has_unapplied_work(), "{work}");
        assert_says(run.apply().unwrap_err(), &["nested repository", named]);
    }
}

#[test]
fn work_in_a_submodule_that_was_never_fetched_is_not_passed_over() {
    let mut run = Loop::start(Project::new(WITH_SUBMODULE));
    run.agent("put module/new");
    assert!(run.has_unapplied_work());
    assert_says(run.apply().unwrap_err(), &["nested repository", "module"]);
}

#[test]
fn a_file_never_replaces_the_users_submodule() {
    let mut run = Loop::start(Project::new(WITH_SUBMODULE));
    run.user.sh("put module/draft");
    run.agent("rmdir module; put module");
    let before = working_files(&run.user.dir);
    let outcome = run.apply();
    assert_eq!(working_files(&run.user.dir), before);
    assert_says(outcome.unwrap_err(), &["Nothing was applied", ": module."]);
}

#[test]
fn a_file_and_a_link_replace_each_other() {
    let mut run = Loop::start(Project::new("put a; put file; ln -s a link; repo"));
    run.agent("rm file link; ln -s a file; put link");
    run.apply().unwrap();
    assert_eq!(working_files(&run.user.dir), working_files(&run.agent));
}

#[test]
fn a_file_that_the_agent_untracks_and_ignores_is_not_deleted() {
    let mut run = Loop::start(Project::new("repo; put .env secret; put data/rows; put data/gone"));
    run.agent("put .gitignore '.env\\ndata'; git rm -qr --cached .env data; rm data/gone; commit");
    run.apply().unwrap();
    assert_eq!(run.user.sh("cat .env; ls data"), "secret\nrows");
    assert!(!run.has_unapplied_work());
    run.agent("put data/rows more");
    run.apply().unwrap();
    assert_eq!(run.user.sh("cat .env data/rows"), "secret\nmore");
}

#[test]
fn an_edit_that_git_was_told_to_overlook_is_never_lost() {
    for mark in ["--assume-unchanged", "--skip-worktree"] {
        let mut run = Loop::start(Project::new("put a; put b; repo"));
        run.agent(&format!("git update-index {mark} a; put a theirs"));
        assert!(run.has_unapplied_work(), "{mark}");
        run.apply().unwrap();
        assert_eq!(run.user.sh("cat a"), "theirs");

        run.user.sh(&format!("git update-index {mark} b; put b 'my own'"));
        run.agent("put a later; put b theirs");
        assert_says(run.apply().unwrap_err(), &["'b'"]);
        assert_eq!(run.user.sh("cat a b"), "theirs\nmy own");
    }
}

#[test]
fn discard_removes_the_worktree_and_its_branch() {
    for work in ["put b; commit; put c", "put cache/a; chmod 555 cache", "rm .git", "rm -r \"$PWD\""] {
        let mut run = Loop::start(Project::new("put a; repo; put carried"));
        run.agent(work);
        worktree::discard(&mut run.worktree, &env()).unwrap();
        assert!(
            !run.agent.exists()
                && !run.has_unapplied_work()
                && run.worktree.state == WorktreeState::Discarded
        );
        let left = run.user.sh("git for-each-ref --format='%(refname)'; git worktree list | grep -c .; ls");
        assert_eq!(left, "refs/heads/main\n1\na\ncarried", "{work}");
        assert_says(run.apply().unwrap_err(), &["discarded"]);
    }
}

#[test]
fn no_hook_runs_and_no_identity_or_key_is_needed() {
    let mut run = Loop::start(Project::new(
        r##"put a; repo; put carried; git config commit.gpgSign true; git config user.useConfigOnly true
           put ../spy "#!/bin/sh\ntouch '$PWD/../ran'"; chmod +x ../spy; git config core.fsmonitor "'$PWD/../spy'"
           for hook in post-checkout post-index-change post-merge reference-transaction; do cp ../spy .git/hooks/$hook; done"##,
    ));
    run.agent("put a changed");
    worktree::inspect(&run.user.dir, &env());
    run.apply().unwrap();
    worktree::discard(&mut run.worktree, &env()).unwrap();
    assert!(!run.user.root.join("ran").exists());
    run.user.sh("git branch proves-the-spy");
    assert!(run.user.root.join("ran").exists());
}
