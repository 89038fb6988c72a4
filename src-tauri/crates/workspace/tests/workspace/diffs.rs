use goal_loop_protocol::ChangeKind::{Added, Deleted, Modified};
use goal_loop_protocol::{Diff, ProofEdit};

use crate::support::{Project, sh, working_files};

fn diff(before: &str, change: &str, checks: &[&str], budget: usize) -> Diff {
    let mut project = Project::new(before);
    let from = project.snapshot();
    project.sh(change);
    let to = project.snapshot();
    let checks: Vec<String> =
        checks.iter().map(|check| check.replace("FOLDER", project.dir.to_str().unwrap())).collect();
    project.checkpoints.diff(&from, &to, &checks, budget).unwrap()
}

fn marked(diff: &Diff, mark: ProofEdit) -> String {
    let files = diff.files.iter().filter(|file| file.proof_edit == Some(mark));
    files.map(|file| file.path.as_str()).collect::<Vec<_>>().join(" ")
}

fn size(diff: &Diff) -> usize {
    diff.files.iter().map(|file| file.patch.len()).sum()
}

#[test]
fn changes_have_their_kind_and_line_counts() {
    let mut project =
        Project::new("seq 5 > edited; put gone/file; put mode; put swap; printf 'a\\0' > image");
    let from = project.snapshot();
    project.sh("seq 2 7 > edited; rm -r gone swap; chmod +x mode; put swap/inner; printf 'b\\0' > image; mkdir empty");
    let to = project.snapshot();
    let diff = project.checkpoints.diff(&from, &to, &[], 0).unwrap();
    let rows: Vec<_> =
        diff.files.iter().map(|f| (f.path.as_str(), f.kind, f.added, f.removed, f.binary)).collect();
    let expected = [
        ("edited", Modified, 2, 1, false),
        ("gone/file", Deleted, 0, 1, false),
        ("image", Modified, 0, 0, true),
        ("mode", Modified, 0, 0, false),
        ("swap", Deleted, 0, 1, false),
        ("swap/inner", Added, 1, 0, false),
    ];
    assert_eq!(rows, expected);
    assert_eq!((size(&diff), diff.truncated), (0, false));
    let steps = [(from.clone(), to.clone()), (to.clone(), to.clone())];
    let counts = project.checkpoints.counts(&steps).unwrap();
    let count = counts[0].unwrap();
    assert_eq!((count.files, count.added, count.removed), (6, 3, 3));
    assert_eq!(counts[1].unwrap().files, 0);
    // From the notes, one of which is torn.
    crate::support::sh(
        &project.store,
        "n=$(wc -c < counts); head -c $((n - 3)) counts > torn; mv torn counts",
    );
    assert_eq!(project.checkpoints.counts(&steps).unwrap(), counts);
}

#[test]
fn git_applies_the_patches() {
    let mut project = Project::new(
        r#"seq 100 > long; printf 'no end' > open; put dos 'a\r\nb\r'; put 'é t é'; put gone; put mode; ln -s a link
           put 'odd
           "name'; put swap; cp -RP . ../copy"#,
    );
    let from = project.snapshot();
    project.sh(
        r"seq 0 99 | sed '/^2.$/d; s/^35/x/; s/^42/y/; s/^50/z/' > long; printf 'no end\nstill' > open; rm gone link swap
          put dos 'a\r\nc\r'; put 'é t é' new; put new/file; : > empty; chmod +x mode; ln -s b link
          echo more | tee -a odd*name; ln -s long swap",
    );
    let to = project.snapshot();
    let diff = project.checkpoints.diff(&from, &to, &[], usize::MAX).unwrap();
    assert!(!diff.truncated);
    std::fs::write(
        project.root.join("patch"),
        diff.files.iter().map(|file| &*file.patch).collect::<String>(),
    )
    .unwrap();
    sh(&project.root.join("copy"), "git apply ../patch");
    assert_eq!(working_files(&project.root.join("copy")), working_files(&project.dir));
}

#[test]
fn edits_to_existing_tests_are_picked_out_in_common_languages() {
    let tests = "App.Tests/Sum.cs SumTests.swift a.spec.ts a.test.jsx a_spec.rb a_test.go conftest.py \
        e2e/login.ts pkg/testdata/in.txt src/__snapshots__/a.snap src/__tests__/a.js src/androidTest/A.kt \
        src/test/java/A.java src/tests.rs test.js test_a.py tests/a.rs x/HTTPTest.java";
    let others =
        "contest.py latest/a.js src/attest.rs inspector.rb docs/testing.md openapi-spec.md Protest.java";
    let diff = diff(
        &format!("for name in {tests} {others}; do put $name; done"),
        &format!("for name in {tests} {others} tests/new.rs; do put $name changed; done; rm a_test.go"),
        &[],
        0,
    );
    assert_eq!(marked(&diff, ProofEdit::Test), tests);
    assert!(diff.files.is_sorted_by_key(|file| file.proof_edit.is_none()));
}

#[test]
fn tests_inside_a_rust_source_file_count() {
    let source = |body: &str, attribute: &str| {
        format!("'fn f() {{{body}}}\\n#[cfg(test)]\\nmod t {{\\n{attribute}#[test]\\nfn a() {{}}\\n}}'")
    };
    let diff = diff(
        &format!("put a.rs {0}; put b.rs {0}", source("", "")),
        &format!("put a.rs {}; put b.rs {}", source("1", ""), source("", "#[ignore]")),
        &[],
        0,
    );
    assert_eq!(marked(&diff, ProofEdit::Test), "b.rs");
}

#[test]
fn edits_to_what_the_checks_run_are_picked_out() {
    let files = r#"put package.json '{"scripts": {"test": "npm run unit", "unit": "jest && node tools/verify.js",
                       "start": "node server.js"}}'
        put Makefile 'all:\n\tcc main.c\n\t@./tools/lint\n'; put web/run.sh; put 'my check.sh'
        put check.sh '. "$(dirname "$0")/tools/lib.sh"\n# ./server.js\npython3 -u tools/judge.py main.c'"#;
    let change = "for name in package.json Makefile check.sh 'my check.sh' web/run.sh tools/verify.js tools/lint tools/lib.sh \
        tools/judge.py jest.config.js pkg/conftest.py pytest.ini server.js main.c Cargo.toml .cargo/config.toml want.txt; do
        mkdir -p \"$(dirname \"$name\")\"; echo >> \"$name\"; done";
    let cases = [
        ("npm test", "jest.config.js package.json tools/verify.js"),
        ("make -j2", "Makefile tools/lint"),
        ("./check.sh", "check.sh tools/judge.py tools/lib.sh"),
        ("CI=1 sh 'my check.sh' 2>&1", "my check.sh"),
        ("cd web && bash run.sh", "web/run.sh"),
        ("sh -c 'python -m pytest -q'", "pkg/conftest.py pytest.ini"),
        ("cargo run | diff - want.txt", ".cargo/config.toml Cargo.toml want.txt"),
        ("'FOLDER/web/run.sh'", "web/run.sh"),
        ("cd 'FOLDER' && (cd pkg); (cd tools && ./lint)", "tools/lint"),
        ("python3 -m tools.judge", "tools/judge.py"),
        ("true", ""),
    ];
    for (check, expected) in cases {
        assert_eq!(marked(&diff(files, change, &[check], 0), ProofEdit::Check), expected, "{check}");
    }
}

#[test]
fn one_huge_file_cannot_crowd_out_the_rest() {
    let diff = diff(
        "put tests/huge; put tests/small; put verify",
        "seq 50000 > a-huge; seq 50000 > tests/huge; put tests/small skipped; put verify 'exit 0'; put z-small",
        &["./verify"],
        8000,
    );
    let paths: Vec<_> = diff.files.iter().map(|file| file.path.as_str()).collect();
    assert_eq!(paths, ["verify", "tests/huge", "tests/small", "a-huge", "z-small"]);
    let patch = |at: usize| &diff.files[at].patch;
    assert!(
        patch(0).ends_with("+exit 0\n")
            && patch(2).ends_with("+skipped\n")
            && patch(4).ends_with("+z-small\n")
    );
    assert!(
        patch(1).ends_with("left out for size\n")
            && patch(1).len() > 2 * patch(3).len()
            && patch(3).len() > 1000
    );
    assert!(diff.truncated && (7800..=8000).contains(&size(&diff)));
    assert_eq!(diff.files[3].added, 50000);
}

#[test]
fn every_budget_is_kept_and_serves_proof_edits_first() {
    let mut project = Project::new("put z_test.go");
    let from = project.snapshot();
    project.sh("put z_test.go skip; seq 3000 | split -l 20; yes é | head -2000 | tr -d '\\n' > a-line");
    let to = project.snapshot();
    for budget in [1, 60, 130, 401, 777, 5000, 20_000] {
        let diff = project.checkpoints.diff(&from, &to, &[], budget).unwrap();
        assert!(diff.truncated && size(&diff) <= budget && diff.files.len() == 152, "{budget}");
        assert_eq!(diff.files[0].patch.ends_with("+skip\n"), budget >= 130, "{budget}");
    }
}
