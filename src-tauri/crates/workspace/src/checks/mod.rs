//! Checks: shell commands that exit 0 when their part of the goal holds.

mod missing;
mod output;
mod script;
mod suggest;

use std::io;
use std::path::Path;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use goal_loop_platform::process::{self, Process, SHELL, Shell, Spec};
use goal_loop_protocol::{CheckOutcome, CheckResult, Env, Millis, Span};
use tokio::io::AsyncReadExt;
use tokio::process::ChildStdout;

pub use missing::missing_program;
pub use output::MAX_OUTPUT_BYTES;
use output::Tail;
pub use suggest::suggest;

/// How long a pipe may stay open once the check's processes are gone. Only a stranger could hold it.
const DRAIN_PATIENCE: Duration = Duration::from_millis(500);

/// A shell's status for a program that it cannot find. `cmd` has no status of its own for that.
const NOT_FOUND: i32 = 127;

/// Runs a check with no input. One of several lines ends at the first that fails.
/// Nothing that it started outlives it, or this future.
pub async fn run(command: &str, dir: &Path, env: &Env, timeout: Duration) -> CheckResult {
    let began = Instant::now();
    let mut tail = Tail::default();
    let script = script::script(command, SHELL).map_err(io::Error::other);
    let ending = match script.and_then(|script| process::spawn(Spec::shell(&script, dir, env))) {
        Ok(process) => watch(process, timeout, &mut tail).await,
        Err(error) => Err(error),
    };
    let exit_code = ending.as_ref().ok().and_then(|status| (*status)?.code());
    let (outcome, note) = match ending {
        Ok(Some(status)) if status.success() => (CheckOutcome::Passed, None),
        Ok(Some(_)) if exit_code == Some(NOT_FOUND) => (CheckOutcome::NotFound, None),
        Ok(Some(_)) if SHELL == Shell::Cmd && missing_program(command, dir, env).is_some() => {
            (CheckOutcome::NotFound, None)
        }
        Ok(Some(status)) => {
            (CheckOutcome::Failed, exit_code.is_none().then(|| format!("It was ended by {status}.")))
        }
        Ok(None) => {
            let limit = Span(timeout.as_millis() as Millis);
            (CheckOutcome::TimedOut, Some(format!("It was ended at its time limit of {limit}.")))
        }
        Err(error) => (CheckOutcome::NotFound, Some(format!("It could not be run: {error}"))),
    };
    let time_ms = began.elapsed().as_millis() as Millis;
    CheckResult { command: command.to_owned(), outcome, exit_code, time_ms, output: tail.into_text(note) }
}

/// The status, or None at the time limit.
async fn watch(mut process: Process, timeout: Duration, tail: &mut Tail) -> io::Result<Option<ExitStatus>> {
    drop(process.stdin.take());
    let reading = read_all(process.stdout.take(), tail);
    let ending = async {
        let status = tokio::time::timeout(timeout, process.wait()).await.ok().transpose();
        process.end().await;
        status
    };
    tokio::pin!(reading, ending);
    tokio::select! {
        () = &mut reading => ending.await,
        status = &mut ending => {
            let _ = tokio::time::timeout(DRAIN_PATIENCE, reading).await;
            status
        }
    }
}

async fn read_all(pipe: Option<ChildStdout>, tail: &mut Tail) {
    let Some(mut pipe) = pipe else { return };
    let mut buffer = vec![0; 1 << 16];
    while let Ok(length @ 1..) = pipe.read(&mut buffer).await {
        tail.push(&buffer[..length]);
    }
}
