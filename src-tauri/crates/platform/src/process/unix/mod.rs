//! The owner's side of custody on Unix: it starts a keeper, and holds the other end of its lifeline.
//!
//! The lifeline is a socket pair. The [`Spec`] goes down it as one line, and the program's wait status
//! comes back. The keeper ends the tree when the owner's end closes, which the kernel does at any death.

mod keeper;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod tree;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

use libc::c_int;
use tokio::io::AsyncReadExt;

use super::{Process, Spec, piped};

pub const DEFAULT_PATH: &str = "/usr/bin:/bin";

pub fn shell(command: &str, dir: PathBuf, env: BTreeMap<String, String>) -> Spec {
    // The second shell is there so that a syntax error, too, goes to stdout.
    let args = ["-c", r#"exec /bin/sh -c "$1" sh 2>&1"#, "sh", command];
    Spec { program: "/bin/sh".into(), args: args.map(String::from).into(), dir, env }
}

#[derive(Debug)]
pub struct Custody {
    keeper: tokio::process::Child,
    lifeline: tokio::net::UnixStream,
    report: Vec<u8>,
}

pub fn spawn(spec: &Spec) -> io::Result<Process> {
    let mut order = serde_json::to_vec(spec)?;
    order.push(b'\n');
    let (mut lifeline, keepers_end) = std::os::unix::net::UnixStream::pair()?;
    let descriptor = keepers_end.as_raw_fd();

    let mut command = Command::new(keeper_program()?);
    command.arg0(keeper::NAME).env(keeper::LIFELINE, descriptor.to_string());
    // SAFETY: the closure only makes system calls, which is allowed between fork and exec.
    unsafe {
        command.pre_exec(move || {
            // The keeper reads its signals from a queue. Blocked only there, they would be lost to the
            // threads that libraries such as WebKit start while they load.
            set_signal_mask(libc::sigfillset);
            leave_parent()?;
            checked(libc::fcntl(descriptor, libc::F_SETFD, 0)).map(drop)
        });
    }
    let mut keeper = piped(command).spawn().map_err(|error| {
        io::Error::other(format!("Cannot start a keeper for {}: {error}.", spec.program.display()))
    })?;
    drop(keepers_end);

    lifeline.write_all(&order)?;
    lifeline.set_nonblocking(true)?;
    let lifeline = tokio::net::UnixStream::from_std(lifeline)?;
    Ok(Process {
        stdin: keeper.stdin.take(),
        stdout: keeper.stdout.take(),
        stderr: keeper.stderr.take(),
        custody: Custody { keeper, lifeline, report: Vec::new() },
    })
}

/// The app takes several times longer to load than the command line, and far more memory, so it uses
/// the one that is installed beside it. That may be another version: keep the lifeline compatible.
fn keeper_program() -> io::Result<PathBuf> {
    let app = std::env::current_exe().ok().filter(|program| program.ends_with("goal-loop-desktop"));
    let command_line = app.map(|app| app.with_file_name("goal-loop")).filter(|program| program.is_file());
    command_line.map_or_else(tree::this_program, Ok)
}

impl Custody {
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        let keepers_status = self.keeper.wait().await?;
        // If the keeper was killed, its other half is still at work, and holds the lifeline until it is done.
        self.begin_ending();
        while self.lifeline.read_buf(&mut self.report).await.is_ok_and(|count| count > 0) {}
        Ok(self
            .report
            .first_chunk()
            .map_or(keepers_status, |raw| ExitStatus::from_raw(c_int::from_ne_bytes(*raw))))
    }

    pub fn begin_ending(&mut self) {
        // SAFETY: the socket is open. Unlike a close, this works even if a fork holds a copy of it.
        unsafe { libc::shutdown(self.lifeline.as_raw_fd(), libc::SHUT_WR) };
    }
}

pub fn spawn_detached(mut command: Command) -> io::Result<std::process::Child> {
    // SAFETY: `leave_parent` only makes system calls, which is allowed between fork and exec.
    unsafe { command.pre_exec(leave_parent) }.spawn()
}

pub fn hide_console(_: &mut Command) {}

/// Takes a forked child out of reach of its parent's terminal and process group, and makes the coming
/// exec close every descriptor but the three streams.
fn leave_parent() -> io::Result<()> {
    // SAFETY: neither call takes a pointer.
    unsafe {
        checked(libc::setsid())?;
        #[cfg(target_os = "linux")]
        if libc::syscall(libc::SYS_close_range, 3, RawFd::MAX, libc::CLOSE_RANGE_CLOEXEC) == 0 {
            return Ok(());
        }
        // The limit can be in the millions, while descriptors are handed out lowest first.
        const HIGHEST_LIKELY: RawFd = 1024;
        for descriptor in 3..HIGHEST_LIKELY {
            libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
        }
    }
    Ok(())
}

fn set_signal_mask(fill: unsafe extern "C" fn(*mut libc::sigset_t) -> c_int) {
    // SAFETY: `fill` initialises the set.
    unsafe {
        let mut set = std::mem::zeroed();
        fill(&mut set);
        libc::sigprocmask(libc::SIG_SETMASK, &set, std::ptr::null_mut());
    }
}

fn checked(result: c_int) -> io::Result<c_int> {
    if result == -1 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
