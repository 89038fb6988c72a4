use std::time::{Duration, Instant};

use goal_loop_protocol::{CheckOutcome, CheckResult};
use goal_loop_workspace::checks::{self, MAX_OUTPUT_BYTES};

use crate::support::{Project, env};

const PATIENT: Duration = Duration::from_secs(60);

/// Starts a child in the background, which holds the pipe, and leaves its id in a file.
const CHILD: &str = "sleep 600 & echo $! > child.new; mv child.new child;";

async fn run(project: &Project, command: &str, timeout: Duration) -> CheckResult {
    checks::run(command, &project.dir, &env(), timeout).await
}

fn child_lives(project: &Project) -> bool {
    project.sh("id=$(cat child); kill -0 $id 2>/dev/null && echo yes || true") == "yes"
}

async fn until(condition: impl Fn() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < PATIENT);
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

#[tokio::test]
async fn each_ending_has_its_own_result() {
    let project = Project::new("put here");
    let cases = [
        ("cat here", CheckOutcome::Passed, Some(0), "here\n"),
        ("echo out; echo err >&2; exit 3", CheckOutcome::Failed, Some(3), "out\nerr\n"),
        ("cat; read line || echo no input", CheckOutcome::Passed, Some(0), "no input\n"),
        ("no-such-program", CheckOutcome::NotFound, Some(127), "no-such-program"),
        ("./here", CheckOutcome::Failed, Some(126), "ermission denied"),
        ("kill -9 $$", CheckOutcome::Failed, None, "SIGKILL"),
    ];
    for (command, outcome, exit_code, output) in cases {
        let result = run(&project, command, PATIENT).await;
        assert_eq!(
            (result.command.as_str(), result.outcome, result.exit_code),
            (command, outcome, exit_code)
        );
        assert!(result.output.contains(output), "{result:?}");
    }
    let result = checks::run("true", &project.dir.join("gone"), &env(), PATIENT).await;
    assert!(
        result.outcome == CheckOutcome::NotFound && result.output.contains("gone does not exist"),
        "{result:?}"
    );
}

#[tokio::test]
async fn a_check_passes_only_if_every_line_ran_and_passed() {
    let project = Project::new("put here TODO");
    let cases = [
        ("false\ntrue", CheckOutcome::Failed),
        ("no-such-program\ntrue", CheckOutcome::NotFound),
        ("! grep -q TODO here\r\n", CheckOutcome::Failed),
        (" \n", CheckOutcome::NotFound),
        ("# a note\r\nif false; then exit 1; fi\r\ngrep -q TODO \\\r\n  here\r\n", CheckOutcome::Passed),
    ];
    for (command, outcome) in cases {
        assert_eq!(run(&project, command, PATIENT).await.outcome, outcome, "{command:?}");
    }
}

#[tokio::test]
async fn a_check_that_hangs_is_ended_with_its_children() {
    let project = Project::new("");
    let command = format!("trap '' TERM; {CHILD} printf started; wait");
    let result = run(&project, &command, Duration::from_secs(2)).await;
    assert_eq!((result.outcome, result.exit_code), (CheckOutcome::TimedOut, None));
    assert_eq!(result.output, "started\n[It was ended at its time limit of 2s.]\n");
    assert!(!child_lives(&project));
}

#[tokio::test]
async fn a_child_that_holds_the_pipe_does_not_hold_the_result() {
    let project = Project::new("");
    let result = run(&project, &format!("{CHILD} echo done"), PATIENT).await;
    assert_eq!((result.outcome, result.output.as_str()), (CheckOutcome::Passed, "done\n"));
    assert!(!child_lives(&project));
}

#[tokio::test]
async fn dropping_a_check_ends_its_processes() {
    let project = Project::new("");
    let command = format!("{CHILD} wait");
    tokio::select! {
        result = run(&project, &command, PATIENT) => panic!("{result:?}"),
        () = until(|| project.dir.join("child").exists()) => {}
    }
    until(|| !child_lives(&project)).await;
}

#[tokio::test]
async fn a_flood_leaves_only_its_end() {
    let project = Project::new("");
    let result = run(&project, "yes é | head -c 30000000; echo the end; exit 1", PATIENT).await;
    assert!(
        result.output.starts_with("[earlier output left out]\né\n")
            && result.output.ends_with("é\nthe end\n")
    );
    assert!((MAX_OUTPUT_BYTES - 100..=MAX_OUTPUT_BYTES).contains(&result.output.len()));

    let endless = run(&project, "yes é | tr -d '\\n'", Duration::from_millis(500)).await;
    assert!(endless.outcome == CheckOutcome::TimedOut && endless.output.len() <= MAX_OUTPUT_BYTES);
}

#[tokio::test]
async fn output_is_plain_text() {
    let printed = r"\033[1;31mred\033[0m\t\033]0;title\007é\r\n10%%\r\033[K100%%\n\033]never ended\nbad\377\000\010\302\233.\n";
    let result = run(&Project::new(""), &format!("printf '{printed}'"), PATIENT).await;
    assert_eq!(result.output, "red\té\n100%\n\nbad\u{fffd}.\n");
}

#[test]
fn the_likely_check_is_offered() {
    const PACKAGE: &str = r#"put package.json '{"scripts": {"test": "vitest run"}}'"#;
    let cases: [(&str, &[&str]); 17] = [
        ("put README.md; put tests/a.rs", &[]),
        ("put Cargo.toml '[package]'", &["cargo test"]),
        (
            "put Cargo.toml '[workspace]'; put Makefile 'lint test: a'",
            &["cargo test --workspace", "make test"],
        ),
        (PACKAGE, &["npm test"]),
        (&format!("{PACKAGE}; put pnpm-lock.yaml"), &["pnpm test"]),
        (&format!("{PACKAGE}; put bun.lock"), &["bun run test"]),
        (&format!("{PACKAGE}; put ../yarn.lock; mkdir ../.git"), &["yarn test"]),
        (
            r#"put package.json '\0357\0273\0277{"packageManager": "yarn@4", "scripts": {"test": "jest"}}\r'"#,
            &["yarn test"],
        ),
        (r#"put package.json '{"scripts": {"test": "echo \\"Error: no test specified\\" && exit 1"}}'"#, &[]),
        ("put package.json '{broken'", &[]),
        ("put tests/test_a.py", &["pytest"]),
        ("put pyproject.toml '[tool.pytest.ini_options]'; put uv.lock", &["uv run pytest"]),
        ("put pytest.ini; put .venv/bin/pytest", &[".venv/bin/pytest"]),
        ("put pyproject.toml '[project]'", &[]),
        ("put go.mod", &["go test ./..."]),
        ("put Makefile 'check:\\r\\n\\ttrue\\r'", &["make check"]),
        ("put Makefile 'test := 1\\n# test:\\n.PHONY: test\\nall:'", &[]),
    ];
    for (files, expected) in cases {
        assert_eq!(checks::suggest(&Project::new(files).dir), expected, "{files}");
    }
}

#[test]
fn a_missing_program_is_found_without_running_anything() {
    let project = Project::new("put 'sub dir/run' 'touch ran'; chmod +x sub*/run; put plain");
    let cases = [
        ("absent --all", Some("absent")),
        ("CI=1 absent", Some("absent")),
        ("touch ran 2>&1 && sh -c 'x; y' | absent", Some("absent")),
        ("./plain", Some("./plain")),
        ("cd 'sub dir' && ./gone", Some("./gone")),
        ("cd 'sub dir' && ./run", None),
        ("[ -f a ] && ! grep -q 'a|b' a # absent", None),
        ("if test -f a; then echo yes; fi", None),
        ("sh build && ./built", None),
        (". venv/bin/activate && absent", None),
        ("PATH=bin:$PATH absent", None),
        ("$RUNNER test", None),
        ("test $(cat a) -eq 3", None),
        ("test \"$(cat a)\" = done", None),
        ("diff <(cat a) expected", None),
        ("env -u CI sh x", None),
        ("", None),
    ];
    for (command, expected) in cases {
        assert_eq!(checks::missing_program(command, &project.dir, &env()).as_deref(), expected, "{command}");
    }
    assert_eq!(project.sh("find . -name ran"), "");
}
