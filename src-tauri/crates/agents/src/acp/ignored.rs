//! What a project's ignore files hide. An agent applies them only to the folder that it starts in, which for
//! a reviewer is its desk.

use std::path::Path;

use gix_ignore::Search;
use gix_ignore::glob::pattern::Case;

use crate::Fault;

/// Files and whole folders, as paths from the project with `/` between names.
#[derive(Default)]
pub(super) struct Ignored {
    pub by_git: Vec<String>,
    /// By the agent's own ignore files, and not by git.
    pub by_agent: Vec<String>,
}

impl Ignored {
    /// Each of `files` stands alone, so a `!` line in one reveals nothing that another hides.
    pub async fn find(dir: &Path, files: Vec<String>, with_git: bool) -> Result<Self, Fault> {
        let dir = dir.to_owned();
        let found = tokio::task::spawn_blocking(move || {
            let own =
                files.iter().map(|name| patterns(&dir.join(name))).filter(|own| !own.patterns.is_empty());
            let git = with_git.then(|| patterns(&dir.join(".git/info/exclude")));
            let mut walk = Walk { dir: &dir, own: own.collect(), git, found: Self::default() };
            if with_git || !walk.own.is_empty() {
                walk.enter("");
            }
            walk.found
        });
        found.await.map_err(|error| Fault::delivery(format!("Could not read the ignore files: {error}")))
    }

    pub fn covers(&self, inner: &Path) -> bool {
        self.by_git.iter().chain(&self.by_agent).any(|hidden| inner.starts_with(hidden))
    }
}

struct Walk<'a> {
    dir: &'a Path,
    own: Vec<Search>,
    git: Option<Search>,
    found: Ignored,
}

impl Walk<'_> {
    /// `folder` is empty or ends with `/`.
    fn enter(&mut self, folder: &str) {
        let place = self.dir.join(folder);
        let outer = self.git.as_ref().map_or(0, |git| git.patterns.len());
        if let Some(git) = &mut self.git {
            add(git, &place.join(".gitignore"), Some(self.dir));
        }
        for entry in std::fs::read_dir(place).into_iter().flatten().flatten() {
            let path = format!("{folder}{}", entry.file_name().to_string_lossy());
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            let hides = |rules: &Search| {
                let last =
                    rules.pattern_matching_relative_path(path.as_str().into(), Some(is_folder), Case::Fold);
                last.is_some_and(|last| !last.pattern.is_negative())
            };
            if self.git.as_ref().is_some_and(|git| entry.file_name() == ".git" || hides(git)) {
                self.found.by_git.push(path);
            } else if self.own.iter().any(hides) {
                self.found.by_agent.push(path);
            } else if is_folder {
                self.enter(&format!("{path}/"));
            }
        }
        if let Some(git) = &mut self.git {
            git.patterns.truncate(outer);
        }
    }
}

fn patterns(file: &Path) -> Search {
    let mut rules = Search::default();
    add(&mut rules, file, None);
    rules
}

/// With `top`, the file speaks only of its own folder below that.
fn add(rules: &mut Search, file: &Path, top: Option<&Path>) {
    if let Ok(text) = std::fs::read(file) {
        let _ = rules.add_patterns_buffer(&text, file, top, Default::default());
    }
}
