//! Runs the git program in one folder, with no hooks.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};

use bstr::ByteSlice;
use goal_loop_platform::files;
use goal_loop_protocol::Env;

use crate::error::{Error, Result};

/// Set when Goal Loop is started from a hook or an alias. They would aim git at another repository.
const LOCATIONS: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_NAMESPACE",
];

#[derive(Clone)]
pub struct Git {
    pub dir: PathBuf,
    env: Env,
}

impl Git {
    pub fn new(dir: &Path, env: &Env) -> Git {
        let mut env = env.clone();
        env.retain(|name, _| !LOCATIONS.contains(&name.as_str()));
        // Without optional locks, `git status` leaves the user's index as it is.
        Git { dir: dir.to_owned(), env }.with("GIT_OPTIONAL_LOCKS", "0").with("LC_ALL", "C")
    }

    pub fn with(mut self, name: &str, value: &str) -> Git {
        self.env.insert(name.into(), value.into());
        self
    }

    /// The outcome, whatever the exit status.
    pub fn attempt(&self, args: &[&str], input: &[u8]) -> Result<Output> {
        if !self.dir.is_dir() {
            return Err(Error::NotAFolder(self.dir.clone()));
        }
        let mut command = goal_loop_platform::process::windowless("git");
        command.arg("-c").arg(format!("core.hooksPath={}", files::NULL_DEVICE));
        for setting in ["core.fsmonitor=", "core.splitIndex=false", "submodule.recurse=false"] {
            command.args(["-c", setting]);
        }
        command.args(args).current_dir(&self.dir).env_clear().envs(&self.env);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(Error::NoGit)?;
        let stdin = child.stdin.take();
        std::thread::scope(|scope| {
            // If git stops reading, its exit status says why.
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
            child.wait_with_output().map_err(Error::NoGit)
        })
    }

    pub fn feed(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let output = self.attempt(args, input)?;
        if output.status.success() { Ok(output.stdout) } else { Err(failure(args[0], &output)) }
    }

    /// What git printed, without the last line end.
    pub fn run(&self, args: &[&str]) -> Result<String> {
        Ok(self.feed(args, b"")?.to_str_lossy().trim_end_matches('\n').to_owned())
    }

    /// For a command that prints records ended by NUL.
    pub fn records(&self, args: &[&str]) -> Result<Vec<Vec<u8>>> {
        Ok(records(&self.feed(args, b"")?).map(<[u8]>::to_vec).collect())
    }

    /// For a command whose exit status is its answer.
    pub fn holds(&self, args: &[&str]) -> Result<bool> {
        let output = self.attempt(args, b"")?;
        match output.status.code() {
            Some(code @ (0 | 1)) => Ok(code == 0),
            _ => Err(failure(args[0], &output)),
        }
    }
}

pub fn records(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_str("\0").filter(|record| !record.is_empty())
}

pub fn failure(command: &str, output: &Output) -> Error {
    Error::Git { command: command.into(), message: output.stderr.to_str_lossy().trim().to_owned() }
}
