//! Child processes that cannot outlive their owner.
//!
//! A program and all its descendants end when the program exits, when its [`Process`] is ended or
//! dropped, and when this process dies. On Unix a keeper process sees to that, and on Windows a job.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};

#[cfg(unix)]
use unix as system;
#[cfg(windows)]
use windows as system;

/// A process that is stuck in the kernel, or belongs to root, must not hold up the caller.
const END_PATIENCE: Duration = Duration::from_millis(1500);

#[derive(Clone, Copy, PartialEq)]
pub enum Shell {
    Sh,
    /// It stops reading a command at the first line end.
    Cmd,
}

/// What [`Spec::shell`] runs a command with.
pub const SHELL: Shell = if cfg!(windows) { Shell::Cmd } else { Shell::Sh };

/// What to run. It has no `Debug`, because the environment holds keys.
#[derive(Clone, Serialize, Deserialize)]
pub struct Spec {
    /// A path, or a name to look up in the `PATH` of `env`.
    pub program: PathBuf,
    pub args: Vec<String>,
    pub dir: PathBuf,
    /// The whole environment: nothing is inherited.
    pub env: BTreeMap<String, String>,
}

impl Spec {
    /// Runs a command line with `sh` (`cmd` on Windows), with its stderr merged into its stdout.
    pub fn shell(command: &str, dir: &Path, env: &BTreeMap<String, String>) -> Spec {
        system::shell(command, dir.to_owned(), env.clone())
    }

    /// Finds the program's file, and so turns the usual reasons for not starting into clear errors.
    fn resolved(mut self) -> io::Result<Spec> {
        if !self.dir.is_dir() {
            let message = format!("The folder {} does not exist.", self.dir.display());
            return Err(io::Error::new(ErrorKind::NotFound, message));
        }
        self.dir = std::path::absolute(&self.dir)?;
        let path = self.env.get("PATH").map_or(system::DEFAULT_PATH, String::as_str);
        self.program =
            which::which_in(&self.program, Some(path), &self.dir).map_err(|_| self.not_runnable())?;
        Ok(self)
    }

    fn not_runnable(&self) -> io::Error {
        let program = self.program.display();
        if self.program.components().count() <= 1 {
            io::Error::new(ErrorKind::NotFound, format!("{program} was not found on PATH."))
        } else if self.dir.join(&self.program).exists() {
            io::Error::new(ErrorKind::PermissionDenied, format!("{program} is not an executable file."))
        } else {
            io::Error::new(ErrorKind::NotFound, format!("{program} does not exist."))
        }
    }

    fn command(&self) -> std::process::Command {
        let mut command = std::process::Command::new(&self.program);
        command.args(&self.args).current_dir(&self.dir).env_clear().envs(&self.env);
        command
    }
}

/// A running program with everything that it starts. Dropping it ends them all.
#[derive(Debug)]
pub struct Process {
    pub stdin: Option<ChildStdin>,
    pub stdout: Option<ChildStdout>,
    pub stderr: Option<ChildStderr>,
    custody: system::Custody,
}

impl Drop for system::Custody {
    fn drop(&mut self) {
        self.begin_ending();
    }
}

impl Process {
    /// The program's status, once it has exited and its descendants are gone. Cancel safe and repeatable.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.custody.wait().await
    }

    /// Ends the program and its descendants. On Unix they have half a second to obey SIGTERM.
    pub async fn end(&mut self) {
        self.custody.begin_ending();
        if tokio::time::timeout(END_PATIENCE, self.custody.wait()).await.is_err() {
            tracing::warn!("a process is slow to end");
        }
    }
}

/// Starts a program with its three streams piped. It needs a tokio runtime.
///
/// A failure that shows only when the program is loaded, such as a script's missing interpreter,
/// arrives on Unix as a line on stderr and the status 127.
pub fn spawn(spec: Spec) -> io::Result<Process> {
    system::spawn(&spec.resolved()?)
}

/// Starts a program that outlives this process and its terminal, and holds none of its pipes.
/// The caller sets all three streams, since one that is left unset is inherited.
pub fn spawn_detached(command: std::process::Command) -> io::Result<std::process::Child> {
    system::spawn_detached(command)
}

/// A command for a short helper program, which opens no console window on Windows. It is in no custody.
pub fn windowless(program: impl AsRef<std::ffi::OsStr>) -> std::process::Command {
    let mut command = std::process::Command::new(program);
    system::hide_console(&mut command);
    command
}

fn piped(command: std::process::Command) -> tokio::process::Command {
    let mut command = tokio::process::Command::from(command);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}
