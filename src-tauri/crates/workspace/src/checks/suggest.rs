//! The checks that a folder most likely has.

use std::fs;
use std::path::Path;

use goal_loop_platform::files;

const MAX_MANIFEST_BYTES: u64 = 1 << 20;

/// The likeliest comes first.
pub fn suggest(dir: &Path) -> Vec<String> {
    let has = |name: &str| dir.join(name).is_file();
    let go = (has("go.mod") || has("go.work")).then(|| "go test ./...".to_owned());
    [cargo(dir), node(dir), pytest(dir), go, make(dir)].into_iter().flatten().collect()
}

fn read(dir: &Path, name: &str) -> Option<String> {
    let bytes = files::read_file(&dir.join(name), MAX_MANIFEST_BYTES).ok()?;
    Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
}

fn cargo(dir: &Path) -> Option<String> {
    let is_workspace = read(dir, "Cargo.toml")?.lines().any(|line| line.trim().starts_with("[workspace"));
    Some(if is_workspace { "cargo test --workspace" } else { "cargo test" }.into())
}

fn package(dir: &Path) -> Option<serde_json::Value> {
    serde_json::from_str(&read(dir, "package.json")?).ok()
}

fn node(dir: &Path) -> Option<String> {
    let package = package(dir)?;
    let script = package["scripts"]["test"].as_str()?;
    // `npm init` writes a script that only echoes and exits.
    let does_nothing = |word: &str| matches!(word, "echo" | "exit" | "true" | "false" | ":");
    if crate::shell::commands(script).iter().all(|simple| does_nothing(&simple.words[0])) {
        return None;
    }
    // A package of a monorepo takes its manager from further up.
    let top = dir.ancestors().position(|dir| dir.join(".git").exists()).unwrap_or(0);
    let manager = dir.ancestors().take(top + 1).find_map(package_manager).unwrap_or("npm");
    // `bun test` is Bun's own runner, not the script.
    Some(if manager == "bun" { "bun run test".into() } else { format!("{manager} test") })
}

fn package_manager(dir: &Path) -> Option<&'static str> {
    const LOCKS: [(&str, &str); 5] = [
        ("pnpm", "pnpm-lock.yaml"),
        ("yarn", "yarn.lock"),
        ("bun", "bun.lock"),
        ("bun", "bun.lockb"),
        ("npm", "package-lock.json"),
    ];
    let package = package(dir).unwrap_or_default();
    let declared = package["packageManager"].as_str().and_then(|manager| manager.split('@').next());
    let found = LOCKS.iter().find(|(manager, _)| Some(*manager) == declared);
    found.or_else(|| LOCKS.iter().find(|(_, lock)| dir.join(lock).exists())).map(|(manager, _)| *manager)
}

fn pytest(dir: &Path) -> Option<String> {
    let has = |name: &str| dir.join(name).exists();
    let mentions = |name: &&str| read(dir, name).is_some_and(|text| text.contains("pytest"));
    let has_tests = |folder: &&str| {
        let entries = fs::read_dir(dir.join(folder)).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().into_string().ok()).any(|name| {
            name == "conftest.py"
                || name.ends_with("_test.py")
                || name.starts_with("test_") && name.ends_with(".py")
        })
    };
    let configured = has("pytest.ini") || ["pyproject.toml", "setup.cfg", "tox.ini"].iter().any(mentions);
    if !configured && ![".", "tests", "test"].iter().any(has_tests) {
        return None;
    }
    let runners = [
        ("uv.lock", "uv run pytest"),
        ("poetry.lock", "poetry run pytest"),
        (".venv/bin/pytest", ".venv/bin/pytest"),
        ("venv/bin/pytest", "venv/bin/pytest"),
    ];
    Some(runners.iter().find(|(sign, _)| has(sign)).map_or("pytest", |(_, command)| command).into())
}

fn make(dir: &Path) -> Option<String> {
    let makefile = ["GNUmakefile", "makefile", "Makefile"].iter().find_map(|name| read(dir, name))?;
    let rules = makefile
        .lines()
        .filter(|line| !line.starts_with(['\t', '#']))
        .filter_map(|line| line.split_once(':'));
    let rules = rules
        .filter(|(targets, rest)| !targets.contains('=') && !rest.trim_start_matches(':').starts_with('='));
    let targets: Vec<&str> = rules.flat_map(|(targets, _)| targets.split_whitespace()).collect();
    ["test", "check"].iter().find(|target| targets.contains(target)).map(|target| format!("make {target}"))
}
