//! Git's rules for ignoring, as they stand in one folder of a walk.
//!
//! Paths here run from the top of the outermost repository, and a folder's own path ends with `/`.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use bstr::ByteSlice;
use gix_ignore::glob::{Pattern, pattern::Case, wildmatch};

use super::repository::{self, Configs, Repository};

/// One file of patterns. It is parsed only when a name turns up that has not been judged before.
struct Layer {
    text: Vec<u8>,
    patterns: OnceLock<Vec<Pattern>>,
    /// Where the part of a path that this file speaks of starts.
    start: usize,
    outer: Option<Arc<Layer>>,
}

#[derive(Clone)]
pub struct Rules {
    repository: Arc<Repository>,
    /// Where the part of a path that is inside the repository starts.
    start: usize,
    innermost: Option<Arc<Layer>>,
    /// In an ignored folder, which is entered for its tracked files.
    all_ignored: bool,
    /// Equal fingerprints judge a name alike.
    pub fingerprint: u64,
}

impl Rules {
    /// The rules that reach `dir` from above, and its path.
    pub fn above(dir: &Path, configs: &Configs) -> (Rules, Vec<u8>) {
        let top = dir.ancestors().find(|top| repository::git_dir(top).is_some()).unwrap_or(dir);
        let bare = Rules::of_repository(top, b"", configs);
        let (mut rules, mut path, mut parent) = (bare.clone(), Vec::new(), top.to_owned());
        let mut ignored = false;
        for name in dir.strip_prefix(top).into_iter().flatten() {
            rules = rules.with_gitignore(&parent, &path);
            path.extend_from_slice(name.as_encoded_bytes());
            ignored |= rules.ignores(&path, true);
            path.push(b'/');
            parent.push(name);
        }
        // A project that an outer repository ignores, as one of dotfiles does, is no part of it.
        if ignored {
            let [global, _] = bare.repository.excludes();
            rules = Rules { innermost: None, fingerprint: 0, ..bare }.with(global, &path);
        }
        (rules, path)
    }

    /// The rules at the top of a repository, where those of outer ones end.
    pub fn of_repository(top: &Path, path: &[u8], configs: &Configs) -> Rules {
        let repository = Arc::new(Repository::at(top, configs));
        let [global, own] = repository.excludes();
        let fingerprint = repository.ignores_case().into();
        let rules = Rules { repository, start: path.len(), innermost: None, all_ignored: false, fingerprint };
        rules.with(global, path).with(own, path)
    }

    pub fn with_gitignore(self, dir: &Path, path: &[u8]) -> Rules {
        let file = dir.join(".gitignore");
        // Git follows no link here.
        if file.is_symlink() { self } else { self.with(repository::read_text(&file), path) }
    }

    pub fn ignoring_all(self) -> Rules {
        Rules { all_ignored: true, fingerprint: u64::MAX, ..self }
    }

    fn with(self, text: Vec<u8>, path: &[u8]) -> Rules {
        if text.is_empty() || self.all_ignored {
            return self;
        }
        let mut hasher = DefaultHasher::new();
        (self.fingerprint, path, &text).hash(&mut hasher);
        let layer = Layer { text, patterns: OnceLock::new(), start: path.len(), outer: self.innermost };
        Rules { innermost: Some(Arc::new(layer)), fingerprint: hasher.finish(), ..self }
    }

    /// Whether the patterns ignore the path, tracked or not.
    pub fn ignores(&self, path: &[u8], is_folder: bool) -> bool {
        let case = if self.repository.ignores_case() { Case::Fold } else { Case::Sensitive };
        let mut layers = std::iter::successors(self.innermost.as_deref(), |layer| layer.outer.as_deref());
        self.all_ignored || layers.find_map(|layer| layer.ignores(path, is_folder, case)) == Some(true)
    }

    pub fn tracks(&self, path: &[u8], is_folder: bool) -> bool {
        self.repository.tracks(&path[self.start..], is_folder)
    }
}

impl Layer {
    /// None when no pattern matches.
    fn ignores(&self, path: &[u8], is_folder: bool, case: Case) -> Option<bool> {
        let parse = || gix_ignore::parse(&self.text, false).map(|(pattern, ..)| pattern).collect();
        let path = path[self.start..].as_bstr();
        let name = path.rfind_byte(b'/').map(|slash| slash + 1);
        let mode = wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
        let matches =
            |pattern: &&Pattern| pattern.matches_repo_relative_path(path, name, Some(is_folder), case, mode);
        self.patterns.get_or_init(parse).iter().rfind(matches).map(|pattern| !pattern.is_negative())
    }
}
