//! Which of an agent's requests are allowed without asking anyone.

use std::path::{Component, Path, PathBuf};

use goal_loop_agents::{Access, Action};
use goal_loop_protocol::Permissions;

/// Writing these could run code or widen the agent's own permissions, so they are not mere edits.
const GUARDED: [&str; 9] = [
    ".git",
    ".claude",
    ".codex",
    ".opencode",
    ".qwen",
    ".gemini",
    ".mcp.json",
    "opencode.json",
    "opencode.jsonc",
];

pub fn allows(access: Access, action: &Action, dir: &Path, checks: &[String]) -> bool {
    let all = |paths: &[PathBuf], fits: fn(&Path) -> bool| {
        !paths.is_empty() && paths.iter().all(|path| within(dir, path).is_some_and(|inner| fits(&inner)))
    };
    match (access, action) {
        (_, Action::Ask(_)) | (Access::Work(Permissions::Ask), _) => false,
        (Access::Work(Permissions::Full), _) => true,
        (_, Action::Read(paths)) => all(paths, |_| true),
        (Access::ReadOnly, _) | (_, Action::Other) => false,
        (_, Action::Edit(paths)) => all(paths, |inner| !is_guarded(inner)),
        (_, Action::Command(command)) => checks.iter().any(|check| check == command.trim()),
    }
}

fn is_guarded(path: &Path) -> bool {
    path.iter().any(|part| GUARDED.iter().any(|guarded| part.eq_ignore_ascii_case(guarded)))
}

/// Where a path really leads, relative to the folder. None if that is outside, or cannot be told.
fn within(dir: &Path, path: &Path) -> Option<PathBuf> {
    if path.starts_with("~") {
        return None;
    }
    let path = dir.join(path);
    let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok())?;
    let new = path
        .strip_prefix(existing)
        .ok()
        .filter(|new| new.components().all(|part| matches!(part, Component::Normal(_))))?;
    Some(dunce::canonicalize(existing).ok()?.strip_prefix(dir).ok()?.join(new))
}

#[cfg(all(test, unix))]
mod tests {
    use std::{fs, os::unix::fs::symlink};

    use super::*;

    #[test]
    fn an_edit_is_allowed_only_where_it_really_lands_inside() {
        let root = tempfile::tempdir().unwrap();
        let root = root.path().canonicalize().unwrap();
        let dir = root.join("project");
        fs::create_dir_all(dir.join(".git")).unwrap();
        symlink(&root, dir.join("out")).unwrap();
        symlink(root.join("missing"), dir.join("dangling")).unwrap();
        symlink(dir.join(".git"), dir.join("alias")).unwrap();
        let edit = |path: &str| {
            allows(Access::Work(Permissions::Edits), &Action::Edit(vec![path.into()]), &dir, &[])
        };

        for inside in
            ["a.txt", "new/deep/a.txt", "out/project/a.txt", ".gitignore", dir.join("b").to_str().unwrap()]
        {
            assert!(edit(inside), "{inside}");
        }
        let escapes = ["../a", "new/../../a", "out/a", "dangling", "../project2/a", "~/a"];
        for refused in escapes.into_iter().chain([".git/hooks/x", "alias/config", ".Claude/settings.json"]) {
            assert!(!edit(refused), "{refused}");
        }
    }

    #[test]
    fn only_the_very_check_is_allowed_and_never_to_a_reviewer() {
        let run = |access, command: &str| {
            allows(access, &Action::Command(command.into()), Path::new("/"), &["make".into()])
        };
        assert!(run(Access::Work(Permissions::Edits), "make"));
        assert!(!run(Access::Work(Permissions::Edits), "make && make install"));
        assert!(!run(Access::Work(Permissions::Ask), "make"));
        assert!(!run(Access::ReadOnly, "make"));
    }
}
