use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use goal_loop_protocol::Env;
use goal_loop_workspace::{Checkpoints, Error};
use tempfile::TempDir;

/// A folder with its store beside it.
pub struct Project {
    pub checkpoints: Checkpoints,
    pub dir: PathBuf,
    pub store: PathBuf,
    pub root: PathBuf,
    _scratch: TempDir,
}

impl Project {
    /// A folder that `script` has filled.
    pub fn new(script: &str) -> Project {
        Project::within(script, ".")
    }

    /// The same, with checkpoints of a subfolder.
    pub fn within(script: &str, subfolder: &str) -> Project {
        let scratch = TempDir::new().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        let top = root.join("mon projet é");
        fs::create_dir(&top).unwrap();
        sh(&top, script);
        let (dir, store) = (top.join(subfolder).components().collect::<PathBuf>(), root.join("store"));
        Project { checkpoints: Checkpoints::open(&store, &dir).unwrap(), dir, store, root, _scratch: scratch }
    }

    pub fn sh(&self, script: &str) -> String {
        sh(&self.dir, script)
    }

    pub fn snapshot(&mut self) -> String {
        self.checkpoints.snapshot().unwrap().tree
    }

    /// Returns the tree that undoes it.
    pub fn restore(&mut self, tree: &str) -> Result<String, Error> {
        let undo = self.snapshot();
        self.checkpoints.restore(tree).map(|()| undo)
    }

    pub fn reopen(&mut self) {
        self.checkpoints = Checkpoints::open(&self.store, &self.dir).unwrap();
    }

    pub fn store_git(&self, args: &str) -> String {
        sh(&self.root, &format!("git --git-dir store {args}"))
    }

    /// The files in a new snapshot, as git lists them.
    pub fn saved(&mut self) -> Vec<String> {
        let tree = self.snapshot();
        self.store_git(&format!("ls-tree -r -z --name-only {tree}"))
            .split_terminator('\0')
            .map(Into::into)
            .collect()
    }

    pub fn state(&self) -> State {
        state(&self.dir)
    }
}

/// Free of the developer's own git settings.
pub fn env() -> Env {
    let path = std::env::var("PATH").unwrap();
    let pairs = [("PATH", path.as_str()), ("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1")];
    pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect()
}

/// Scripts have `put PATH TEXT`, `commit`, and `repo` to begin a repository with one commit.
pub fn sh(dir: &Path, script: &str) -> String {
    const PRELUDE: &str = r#"set -e; umask 022
        export GIT_AUTHOR_NAME=t GIT_AUTHOR_EMAIL=t@localhost GIT_COMMITTER_NAME=t GIT_COMMITTER_EMAIL=t@localhost
        put() { mkdir -p "$(dirname "$1")"; printf '%b\n' "${2-$1}" > "$1"; }
        commit() { git add -A; git commit -q --allow-empty -m change; }
        repo() { git init -q -b main "$@"; commit; }
    "#;
    let mut command = Command::new("sh");
    let output =
        command.args(["-c", &format!("{PRELUDE}{script}")]).current_dir(dir).env_clear().envs(env()).output();
    let output = output.unwrap();
    assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').to_owned()
}

/// Every path with its whole mode, and its content or a link's target.
pub type State = BTreeMap<PathBuf, (u32, bstr::BString)>;

pub fn state(dir: &Path) -> State {
    let mut state = State::new();
    for entry in fs::read_dir(dir).unwrap().map(Result::unwrap) {
        let (path, name, metadata) =
            (entry.path(), PathBuf::from(entry.file_name()), entry.metadata().unwrap());
        let mut content = Vec::new();
        if metadata.is_dir() {
            state.extend(self::state(&path).into_iter().map(|(inner, value)| (name.join(inner), value)));
        } else if metadata.is_symlink() {
            content = path.read_link().unwrap().into_os_string().into_encoded_bytes();
        } else if metadata.is_file() {
            content = fs::read(&path).unwrap();
        }
        state.insert(name, (metadata.mode(), content.into()));
    }
    state
}

pub fn working_files(dir: &Path) -> State {
    state(dir).into_iter().filter(|(path, _)| path.iter().all(|name| name != ".git")).collect()
}

pub fn chmod(path: &Path, bits: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(bits)).unwrap();
}

/// A sparse file, which takes no space.
pub fn resize(path: &Path, bytes: u64) {
    // Stored objects are read-only.
    if path.exists() {
        chmod(path, 0o644);
    }
    fs::File::options().create(true).append(true).open(path).unwrap().set_len(bytes).unwrap();
}

/// Lets the files become old enough for the stat cache to trust them.
pub fn settle() {
    std::thread::sleep(std::time::Duration::from_millis(40));
}

#[track_caller]
pub fn assert_says(error: Error, parts: &[&str]) {
    let text = error.to_string();
    assert!(parts.iter().all(|part| text.contains(part)), "{text}");
}
