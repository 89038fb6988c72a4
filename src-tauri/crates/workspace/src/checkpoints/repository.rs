//! What a repository says about ignoring, apart from its `.gitignore` files.
//!
//! A library that opens a repository would read its refs and whole configuration at every snapshot, so
//! the two files that lead to its git directory are read here.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use bstr::ByteSlice;
use goal_loop_platform::files::{self, Stamp};

use crate::git::Git;
use crate::store::locked;

/// Git too ignores a file of patterns that is larger.
const MAX_TEXT_BYTES: u64 = 100 << 20;

pub fn read_text(path: &Path) -> Vec<u8> {
    files::read_file(path, MAX_TEXT_BYTES).unwrap_or_default()
}

/// The git directory of the repository whose top is `top`. A submodule or a worktree names it in a file.
pub fn git_dir(top: &Path) -> Option<PathBuf> {
    let dot_git = top.join(".git");
    let dir = read_text(&dot_git).strip_prefix(b"gitdir: ").map_or(dot_git, |name| join(top, name));
    dir.join("HEAD").exists().then_some(dir)
}

fn join(dir: &Path, line: &[u8]) -> PathBuf {
    dir.join(line.trim_ascii_end().to_path_lossy())
}

#[derive(Clone)]
struct Config {
    excludes_file: Option<PathBuf>,
    ignores_case: bool,
    hash: gix_hash::Kind,
}

impl Config {
    /// Git knows its own includes and scopes best. Where it is not installed, its defaults hold.
    fn ask(top: &Path, git_dir: &Path) -> Config {
        const KEYS: &str = r"^(core\.(excludesfile|ignorecase)|extensions\.objectformat)$";
        let env = goal_loop_platform::environment();
        let home = env.get("XDG_CONFIG_HOME").filter(|dir| !dir.is_empty()).map(PathBuf::from);
        let home = home.or_else(|| Some(goal_loop_platform::user_home()?.join(".config")));
        let mut config = Config {
            excludes_file: home.map(|dir| dir.join("git/ignore")),
            ignores_case: false,
            hash: gix_hash::Kind::Sha1,
        };
        let git = Git::new(top, &env).with("GIT_DIR", &git_dir.to_string_lossy());
        for record in git.records(&["config", "-z", "--path", "--get-regexp", KEYS]).unwrap_or_default() {
            match record.split_once_str("\n") {
                Some((b"core.excludesfile", file)) => config.excludes_file = Some(join(top, file)),
                Some((b"core.ignorecase", value)) => {
                    config.ignores_case =
                        matches!(&value.to_ascii_lowercase()[..], b"true" | b"yes" | b"on" | b"1");
                }
                Some((b"extensions.objectformat", b"sha256")) => config.hash = gix_hash::Kind::Sha256,
                _ => {}
            }
        }
        config
    }
}

/// Each repository's configuration, kept until its file changes, so that a snapshot starts no program.
#[derive(Default)]
pub struct Configs(Mutex<HashMap<PathBuf, (Option<Stamp>, Config)>>);

impl Configs {
    fn get(&self, top: &Path, git_dir: &Path, file: &Path) -> Config {
        let stamp = file.metadata().ok().map(|metadata| files::stamp(&metadata));
        if let Some((_, config)) = locked(&self.0).get(top).filter(|(known, _)| *known == stamp) {
            return config.clone();
        }
        let config = Config::ask(top, git_dir);
        locked(&self.0).insert(top.to_owned(), (stamp, config.clone()));
        config
    }
}

/// A folder that is in no repository counts as one that tracks nothing.
pub struct Repository {
    git_dir: PathBuf,
    common_dir: PathBuf,
    config: Config,
    index: OnceLock<Option<gix_index::File>>,
}

impl Repository {
    pub fn at(top: &Path, configs: &Configs) -> Repository {
        let git_dir = git_dir(top).unwrap_or_else(|| top.join(".git"));
        let common_dir = join(&git_dir, &read_text(&git_dir.join("commondir")));
        let config = configs.get(top, &git_dir, &common_dir.join("config"));
        Repository { git_dir, common_dir, config, index: OnceLock::new() }
    }

    /// The global excludes and `info/exclude`, weakest first.
    pub fn excludes(&self) -> [Vec<u8>; 2] {
        let global = self.config.excludes_file.as_deref().map(read_text).unwrap_or_default();
        [global, read_text(&self.common_dir.join("info/exclude"))]
    }

    pub fn ignores_case(&self) -> bool {
        self.config.ignores_case
    }

    /// Whether the path is in the index, or is a folder with something in the index.
    pub fn tracks(&self, path: &[u8], is_folder: bool) -> bool {
        self.index.get_or_init(|| self.read_index()).as_ref().is_some_and(|index| {
            index.entry_range(path.into()).is_some()
                || is_folder && index.prefixed_entries([path, b"/"].concat().as_bstr()).is_some()
        })
    }

    /// It takes no lock. An index that is missing or damaged tracks nothing.
    fn read_index(&self) -> Option<gix_index::File> {
        const SKIP_CHECKSUM: bool = true;
        let path = Some(self.git_dir.join("index")).filter(|path| path.is_file())?;
        gix_index::File::at(path, self.config.hash, SKIP_CHECKSUM, Default::default()).ok()
    }
}
