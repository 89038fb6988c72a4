//! Any checkpoint of a randomly changing folder comes back byte for byte, from any other state.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use fastrand::Rng;
use goal_loop_workspace::Error;

use crate::support::{Project, State, chmod, settle, state};

const SEEDS: u64 = 40;

/// Few enough that a name often changes its kind. Git sorts `a` as a folder after `a.b` and before `a0`.
const NAMES: &[&[u8]] = &[
    b"a",
    b"a.b",
    b"a0",
    b"with space",
    b"line\nend",
    b"-rf",
    b"back\\slash",
    b".hidden",
    "été".as_bytes(),
    // macOS refuses names that are not UTF-8.
    #[cfg(target_os = "linux")]
    b"caf\xe9\xff",
];

#[test]
fn a_restore_returns_random_trees_byte_for_byte() {
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let mut project = Project::new("put ../outside/a; put ../outside/a0/a");
        let outside = project.root.join("outside");
        let outside_before = state(&outside);
        let mut history = Vec::new();
        for _ in 0..12 {
            if history.is_empty() || rng.bool() {
                scramble(&project.dir, &outside, rng, 3);
                if rng.bool() {
                    settle();
                }
                history.push((project.snapshot(), project.state()));
            } else {
                let (tree, expected) = history[rng.usize(..history.len())].clone();
                scramble(&project.dir, &outside, rng, 3);
                let before = project.state();
                let undo = project.restore(&tree).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
                assert_eq!(project.state(), expected, "seed {seed}");
                assert_eq!(project.snapshot(), tree, "seed {seed}");
                history.push((undo, before));
            }
            if rng.u8(..5) == 0 {
                project.reopen();
            }
        }
        assert_eq!(state(&outside), outside_before, "seed {seed}");
        project.store_git("fsck --full");
        project.sh("chmod -R u+rwx .");
    }
}

#[test]
fn under_random_ignore_rules_a_restore_destroys_only_what_was_just_saved() {
    const PATTERNS: [&str; 7] = ["a", "a/", "/a0", "a.*", "!a0", "*rf", "*/*/*"];
    let (mut restored, mut refused) = (0, 0);
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let mut project = Project::new("");
        let mut history = Vec::new();
        for _ in 0..6 {
            scramble(&project.dir, &project.root.join("outside"), rng, 3);
            let patterns = rng.choose_multiple(PATTERNS, 2).join("\n");
            fs::write(project.dir.join(".gitignore"), patterns).unwrap();
            let (saved, unsaved) = split_by_being_saved(&mut project);
            history.push((project.snapshot(), saved));
            let (tree, expected) = &history[rng.usize(..history.len())];
            let before = project.state();
            match project.restore(tree) {
                Ok(_) => restored += 1,
                Err(error) => {
                    assert!(matches!(error, Error::Unsaved(_)), "seed {seed}: {error}");
                    assert_eq!(project.state(), before, "seed {seed}");
                    refused += 1;
                    continue;
                }
            }
            let after = project.state();
            for (path, file) in unsaved.iter().chain(expected) {
                assert_eq!(after.get(path), Some(file), "seed {seed}: {path:?}");
            }
        }
        project.sh("chmod -R u+rwx .");
    }
    assert!(restored > SEEDS && refused > 0, "{restored} restored, {refused} refused");
}

/// The files and links that a snapshot holds, and the others.
fn split_by_being_saved(project: &mut Project) -> (State, State) {
    let saved = project.saved();
    let files = project.state().into_iter().filter(|(_, (mode, _))| mode & 0o170000 != 0o040000);
    files.partition(|(path, _)| saved.contains(&path.to_string_lossy().into()))
}

fn scramble(dir: &Path, outside: &Path, rng: &mut Rng, depth: u32) {
    for _ in 0..rng.usize(..7) {
        let path = dir.join(OsStr::from_bytes(NAMES[rng.usize(..NAMES.len())]));
        let present = path.symlink_metadata().ok();
        let (is_dir, is_file) = present.map_or((false, false), |found| (found.is_dir(), found.is_file()));
        match rng.u8(..10) {
            0..4 if depth > 0 => {
                if !is_dir {
                    remove(&path);
                    fs::create_dir(&path).unwrap();
                }
                chmod(&path, 0o700);
                scramble(&path, outside, rng, depth - 1);
                chmod(&path, 0o500 | rng.u32(..0o2000));
            }
            4 => remove(&path),
            5 => {
                remove(&path);
                let targets = [outside, &outside.join("a"), Path::new("a"), Path::new("../nowhere")]
                    .map(Path::to_owned);
                std::os::unix::fs::symlink(rng.choice(targets).unwrap(), &path).unwrap();
            }
            6 if is_file => chmod(&path, 0o400 | rng.u32(..0o10000)),
            _ => {
                if is_file {
                    chmod(&path, 0o600)
                } else {
                    remove(&path)
                }
                fs::write(&path, content(rng)).unwrap();
                chmod(&path, 0o400 | rng.u32(..0o1000));
            }
        }
    }
}

fn content(rng: &mut Rng) -> Vec<u8> {
    const TEXTS: [&str; 6] = ["", "one\n", "two\n", "dos\r\nmixed\n", "\u{feff}no end", "* text eol=crlf\n"];
    match rng.u8(..4) {
        0 => (0..rng.usize(..5000)).map(|_| rng.u8(..)).collect(),
        _ => rng.choice(TEXTS).unwrap().into(),
    }
}

fn remove(path: &Path) {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => {
            chmod(path, 0o700);
            fs::read_dir(path).unwrap().for_each(|entry| remove(&entry.unwrap().path()));
            fs::remove_dir(path).unwrap();
        }
        Ok(_) => fs::remove_file(path).unwrap(),
        Err(_) => {}
    }
}
