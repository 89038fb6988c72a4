//! A keeper's descendants on Linux. As a subreaper it inherits every orphan, so none can leave the tree.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::path::PathBuf;
use std::time::Duration;

use libc::{c_int, pid_t};

use super::{checked, keeper};

/// This link still leads to the running program after an upgrade has replaced or removed its file.
pub fn this_program() -> io::Result<PathBuf> {
    Ok("/proc/self/exe".into())
}

/// The last resort, for when both halves of the keeper are killed at once.
pub fn die_with_parent() {
    // SAFETY: the call takes no pointer.
    unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong) };
}

pub struct Tree {
    signals: File,
    lifeline: Option<RawFd>,
}

impl Tree {
    /// SIGCHLD and SIGTERM must be blocked.
    pub fn new() -> io::Result<Tree> {
        // Without this, process lists would call the keeper "exe".
        let _ = fs::write("/proc/self/comm", keeper::NAME);
        // SAFETY: the set is initialised before use, and the new descriptor has no other owner.
        let signals = unsafe {
            checked(libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1 as libc::c_ulong))?;
            // This hides which executable we are, so `kill -9 $(pidof goal-loop)` spares the keepers.
            libc::prctl(libc::PR_SET_DUMPABLE, 0 as libc::c_ulong);
            let mut set = std::mem::zeroed();
            libc::sigemptyset(&mut set);
            libc::sigaddset(&mut set, libc::SIGCHLD);
            libc::sigaddset(&mut set, libc::SIGTERM);
            File::from_raw_fd(checked(libc::signalfd(-1, &set, libc::SFD_CLOEXEC | libc::SFD_NONBLOCK))?)
        };
        Ok(Tree { signals, lifeline: None })
    }

    pub fn watch(&mut self, lifeline: BorrowedFd) -> io::Result<()> {
        self.lifeline = Some(lifeline.as_raw_fd());
        Ok(())
    }

    /// Sleeps until something happens, and tells whether it was the lifeline closing or SIGTERM.
    pub fn wait_for_end_request(&mut self) -> bool {
        self.poll(self.lifeline, -1)
    }

    pub fn wait_for_change(&mut self, limit: Duration) {
        self.poll(None, limit.as_millis() as c_int + 1);
    }

    fn poll(&mut self, lifeline: Option<RawFd>, milliseconds: c_int) -> bool {
        let mut watched = [self.signals.as_raw_fd(), lifeline.unwrap_or(-1)].map(|fd| libc::pollfd {
            fd,
            events: libc::POLLIN,
            revents: 0,
        });
        // SAFETY: the array has two entries.
        unsafe { libc::poll(watched.as_mut_ptr(), 2, milliseconds) };
        let mut requested = watched[1].revents != 0;
        let mut info = [0; size_of::<libc::signalfd_siginfo>()];
        while self.signals.read_exact(&mut info).is_ok() {
            requested |= info.starts_with(&libc::SIGTERM.to_ne_bytes());
        }
        requested
    }

    /// Whether descendants are left although no child is.
    pub fn has_orphans(&mut self) -> bool {
        false
    }

    pub fn signal(&mut self, signals: &[c_int]) {
        for descendant in descendants() {
            descendant.signal(signals);
            if signals.contains(&libc::SIGKILL) && descendant.parent == own_pid() {
                kill_group_of(descendant.pid);
            }
        }
    }
}

fn own_pid() -> pid_t {
    std::process::id() as pid_t
}

/// A process that keeps forking and exiting outruns every scan, but not a signal to its group.
///
/// The child is not yet reaped, so its group's id cannot have been reused. A group lies within one
/// session, and the keeper began its own, so the group holds only descendants.
fn kill_group_of(child: pid_t) {
    // SAFETY: no call takes a pointer.
    unsafe {
        let group = libc::getpgid(child);
        if group > 1 && group != libc::getpgrp() {
            libc::killpg(group, libc::SIGKILL);
        }
    }
}

struct Entry {
    pid: pid_t,
    parent: pid_t,
    started: u64,
}

impl Entry {
    fn read(pid: pid_t) -> Option<Entry> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        // The name, in brackets, may hold any bytes.
        let after_name = stat.rsplit(|&byte| byte == b')').next()?;
        let mut fields = str::from_utf8(after_name).ok()?.split_ascii_whitespace();
        Some(Entry { pid, parent: fields.nth(1)?.parse().ok()?, started: fields.nth(17)?.parse().ok()? })
    }

    /// Signals this process, and never one that has since been given its id.
    fn signal(&self, signals: &[c_int]) {
        // SAFETY: the call takes no pointer, and the new descriptor has no other owner.
        let handle = unsafe {
            checked(libc::syscall(libc::SYS_pidfd_open, self.pid, 0) as c_int)
                .map(|fd| OwnedFd::from_raw_fd(fd))
        };
        if Entry::read(self.pid).is_none_or(|now| now.started != self.started) {
            return;
        }
        for &signal in signals {
            // SAFETY: the only pointer may be null.
            unsafe {
                match &handle {
                    Ok(handle) => {
                        let no_info = std::ptr::null::<libc::siginfo_t>();
                        libc::syscall(libc::SYS_pidfd_send_signal, handle.as_raw_fd(), signal, no_info, 0);
                    }
                    // Old kernels and some sandboxes have no pidfd.
                    Err(_) => _ = libc::kill(self.pid, signal),
                }
            }
        }
    }
}

/// Parents come before their children, so that none is left to replace a child that has just died.
fn descendants() -> Vec<Entry> {
    let mut children = HashMap::<pid_t, Vec<Entry>>::new();
    let folders = fs::read_dir("/proc").into_iter().flatten().flatten();
    for entry in folders.filter_map(|folder| Entry::read(folder.file_name().to_str()?.parse().ok()?)) {
        children.entry(entry.parent).or_default().push(entry);
    }
    let mut found = children.remove(&own_pid()).unwrap_or_default();
    let mut next = 0;
    while let Some(parent) = found.get(next) {
        found.extend(children.remove(&parent.pid).unwrap_or_default());
        next += 1;
    }
    found
}
