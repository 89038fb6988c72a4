//! Works out which files the checks run: those that the commands name, the scripts that those call
//! in turn, and the configuration of each runner on the way.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use bstr::ByteSlice;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use goal_loop_platform::files;

use crate::shell;

/// Programs, and the names of the files that configure them, in any folder.
const RUNNERS: &[(&str, &str)] = &[
    (
        "npm pnpm yarn bun npx pnpx bunx turbo nx",
        "package.json .npmrc .yarnrc .yarnrc.yml pnpm-workspace.yaml bunfig.toml turbo.json nx.json",
    ),
    ("jest", "package.json jest.config.* jest.setup.* setupTests.* babel.config.* .babelrc*"),
    ("vitest", "vitest.config.* vitest.workspace.* vitest.setup.* setupTests.* vite.config.*"),
    ("mocha nyc c8 ava", "package.json .mocharc* .nycrc* .c8rc* ava.config.*"),
    ("playwright cypress karma", "playwright.config.* cypress.config.* karma.conf.*"),
    ("tsc vue-tsc", "tsconfig*.json"),
    ("eslint", "eslint.config.* .eslintrc* .eslintignore"),
    ("prettier biome", "prettier.config.* .prettierrc* .prettierignore biome.json*"),
    ("deno", "deno.json*"),
    (
        "pytest py.test tox nox unittest",
        "conftest.py pytest.ini .pytest.ini pytest.toml pyproject.toml setup.cfg tox.ini noxfile.py .coveragerc \
         sitecustomize.py pytest.py",
    ),
    (
        "ruff mypy pyright flake8 pylint",
        "pyproject.toml setup.cfg ruff.toml .ruff.toml mypy.ini pyrightconfig.json .flake8 .pylintrc",
    ),
    (
        "cargo",
        "Cargo.toml build.rs .cargo/config .cargo/config.toml nextest.toml clippy.toml .clippy.toml rustfmt.toml \
         .rustfmt.toml rust-toolchain rust-toolchain.toml",
    ),
    ("go golangci-lint", "go.mod go.work .golangci.*"),
    ("make gmake", "Makefile makefile GNUmakefile *.mk"),
    ("just", "justfile Justfile .justfile"),
    ("task", "Taskfile.y*ml"),
    ("cmake ctest meson", "CMakeLists.txt CMakePresets.json *.cmake meson.build"),
    ("bazel bazelisk", "BUILD BUILD.bazel *.bzl .bazelrc"),
    ("mvn mvnw", "pom.xml .mvn/*"),
    ("gradle gradlew", "*.gradle *.gradle.kts gradle.properties"),
    ("sbt", "*.sbt"),
    ("dotnet", "*.csproj *.fsproj *.sln *.runsettings Directory.Build.*"),
    ("rake rspec rails rubocop", "Rakefile *.rake .rspec spec_helper.rb .rubocop.yml"),
    ("composer phpunit pest", "composer.json phpunit.xml*"),
    ("mix", "mix.exs"),
    ("swift", "Package.swift"),
    ("dart flutter", "pubspec.yaml dart_test.yaml analysis_options.yaml"),
    ("zig", "build.zig"),
];

const PACKAGE_MANAGERS: [&str; 7] = ["npm", "pnpm", "yarn", "bun", "run-s", "run-p", "npm-run-all"];
const MOVES: [&str; 5] = ["cd", "-C", "--prefix", "--cwd", "--dir"];
const SHELLS: [&str; 6] = ["sh", "bash", "zsh", "dash", ".", "source"];
const INTERPRETERS: [&str; 10] =
    ["node", "tsx", "ts-node", "bun", "deno", "python", "python3", "ruby", "perl", "php"];

/// How many scripts deep the calls are followed.
const MAX_DEPTH: usize = 6;

/// No script is larger. A program that is, is not read for what it calls.
const MAX_SCRIPT_BYTES: usize = 500_000;

/// A file's content before and after the change, where it exists.
type Versions<'a> = &'a dyn Fn(&str) -> Vec<Vec<u8>>;

pub struct CheckFiles {
    paths: HashSet<String>,
    globs: GlobSet,
}

impl CheckFiles {
    pub fn find(checks: &[String], top: &Path, versions: Versions) -> CheckFiles {
        let mut finder =
            Finder { top, versions, paths: HashSet::new(), globs: HashSet::new(), followed: HashSet::new() };
        checks.iter().for_each(|check| finder.script(check, "", 0));
        let mut globs = GlobSetBuilder::new();
        for glob in
            finder.globs.iter().filter_map(|glob| GlobBuilder::new(glob).literal_separator(true).build().ok())
        {
            globs.add(glob);
        }
        CheckFiles { paths: finder.paths, globs: globs.build().unwrap_or_default() }
    }

    pub fn contains(&self, path: &str) -> bool {
        self.paths.contains(path) || self.globs.is_match(path)
    }
}

struct Finder<'a> {
    top: &'a Path,
    versions: Versions<'a>,
    paths: HashSet<String>,
    globs: HashSet<String>,
    followed: HashSet<(String, String)>,
}

impl Finder<'_> {
    /// `dir` is where the script starts, from the top of the folder.
    fn script(&mut self, script: &str, dir: &str, depth: usize) {
        if depth > MAX_DEPTH || !self.followed.insert((dir.to_owned(), script.to_owned())) {
            return;
        }
        // Subshells are not followed, so a move may be from the start or from the last move, or be over.
        let mut dirs = [dir, dir, dir].map(str::to_owned);
        for simple in shell::commands(script) {
            let words: Vec<&str> = simple.words.iter().map(String::as_str).collect();
            for pair in words.windows(2).filter(|pair| MOVES.contains(&pair[0])) {
                dirs = [dir.to_owned(), self.locate(dir, pair[1]), self.locate(&dirs[2], pair[1])];
            }
            BTreeSet::from_iter(&dirs).into_iter().for_each(|dir| self.command(&words, dir, depth));
        }
    }

    fn command(&mut self, words: &[&str], dir: &str, depth: usize) {
        let names: Vec<&str> =
            words.iter().map(|word| file_name(word.trim_start_matches(['@', '-']))).collect();
        // A runner is often an argument, as in `uv run pytest` or `timeout 60 make`.
        for (_, files) in
            RUNNERS.iter().filter(|(programs, _)| programs.split(' ').any(|p| names.contains(&p)))
        {
            self.globs.extend(files.split(' ').map(|file| format!("**/{file}")));
        }
        let program_of = |programs: &[&str]| {
            let at = names.iter().position(|name| programs.contains(name))?;
            words[at + 1..].iter().find(|word| !word.starts_with('-') && **word != "run").copied()
        };
        let shell_argument = program_of(&SHELLS);
        // Deeper down, most arguments are the sources under test.
        let named = if depth == 0 { words } else { &words[..1] };
        for word in named.iter().copied().chain(shell_argument).chain(program_of(&INTERPRETERS)) {
            self.file(word, dir, depth, Some(word) == shell_argument);
        }
        for pair in words.windows(2).filter(|pair| pair[0] == "-m") {
            let module = join(dir, &pair[1].replace('.', "/"));
            self.paths.extend([format!("{module}.py"), format!("{module}/__main__.py")]);
        }
        let is_inline = words.iter().any(|word| word.starts_with('-') && word.ends_with('c'));
        if let Some(inline) = shell_argument.filter(|_| is_inline) {
            self.script(inline, dir, depth);
        }
        if names.iter().any(|name| PACKAGE_MANAGERS.contains(name)) {
            self.package_scripts(words, dir, depth);
        }
        if names.iter().any(|name| matches!(*name, "make" | "gmake" | "just")) {
            self.recipes(dir, depth);
        }
    }

    fn file(&mut self, word: &str, dir: &str, depth: usize, is_shell_script: bool) {
        let word = word.rsplit('=').next().unwrap_or(word).trim_start_matches(['@', '<']);
        let word = word.split("::").next().unwrap_or(word);
        // In `"$(dirname "$0")/lib.sh"` or `$ROOT/lib.sh`, only the end is known.
        if let Some((_, end)) = word.rsplit_once('$').and_then(|(_, rest)| rest.split_once('/')) {
            self.globs.insert(format!("**/{}", globset::escape(&join("", end))));
            return;
        }
        let path = self.locate(dir, word);
        if depth == 0 && path.contains('*') {
            self.globs.insert(path.clone());
        }
        if !self.paths.insert(path.clone()) && !is_shell_script {
            return;
        }
        for text in self.texts(&path) {
            let first_line = text.lines().next().unwrap_or_default();
            let has_shell_line = first_line.starts_with("#!") && first_line.contains("sh");
            if is_shell_script || has_shell_line || path.ends_with(".sh") {
                self.script(&text, dir, depth + 1);
            }
        }
    }

    fn package_scripts(&mut self, words: &[&str], dir: &str, depth: usize) {
        for text in self.texts(&join(dir, "package.json")) {
            let package: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
            for word in words[1..].iter().map(|word| if *word == "t" { "test" } else { word }) {
                for name in [format!("pre{word}"), word.to_owned(), format!("post{word}")] {
                    self.script(package["scripts"][name].as_str().unwrap_or_default(), dir, depth + 1);
                }
            }
        }
    }

    fn recipes(&mut self, dir: &str, depth: usize) {
        for name in ["Makefile", "makefile", "GNUmakefile", "justfile", "Justfile"] {
            for text in self.texts(&join(dir, name)) {
                for line in text.lines().filter(|line| line.starts_with(['\t', ' '])) {
                    self.script(line.trim().trim_start_matches(['@', '-', '+']), dir, depth + 1);
                }
            }
        }
    }

    /// The path from the top of the folder, also where it is written in full.
    fn locate(&self, dir: &str, path: &str) -> String {
        let full = Some(Path::new(path))
            .filter(|path| path.is_absolute())
            .and_then(|path| files::resolve(path).ok());
        match full.as_deref().and_then(|full| full.strip_prefix(self.top).ok()) {
            Some(inside) => inside.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
            None => join(dir, path),
        }
    }

    fn texts(&self, path: &str) -> Vec<String> {
        let text = |bytes: &Vec<u8>| bytes.to_str_lossy().trim_start_matches('\u{feff}').to_owned();
        (self.versions)(path).iter().filter(|bytes| bytes.len() <= MAX_SCRIPT_BYTES).map(text).collect()
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn join(dir: &str, path: &str) -> String {
    let mut parts = Vec::new();
    for part in dir.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            part => parts.push(part),
        }
    }
    parts.join("/")
}
