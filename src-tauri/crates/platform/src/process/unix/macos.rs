//! A keeper's descendants on macOS. Orphans go to launchd there, so each process is recorded as it is
//! forked, and those that were too quick are found by their session.
//!
//! One escapes if it has left for a session of its own and lost its parent before the keeper has looked.

use std::collections::{HashMap, HashSet};
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::path::PathBuf;
use std::ptr::{null, null_mut};
use std::time::Duration;

use libc::{c_int, c_void, pid_t};

use super::checked;

/// After an upgrade, this is the new version.
pub fn this_program() -> io::Result<PathBuf> {
    std::env::current_exe()
}

/// macOS has no such means.
pub fn die_with_parent() {}

pub struct Tree {
    queue: OwnedFd,
    /// Living descendants, with their start times.
    recorded: HashMap<pid_t, (u64, u64)>,
}

impl Tree {
    pub fn new() -> io::Result<Tree> {
        // SAFETY: the new descriptor has no other owner.
        let queue = unsafe { OwnedFd::from_raw_fd(checked(libc::kqueue())?) };
        let tree = Tree { queue, recorded: HashMap::new() };
        tree.subscribe(libc::EVFILT_SIGNAL, libc::SIGCHLD, 0)?;
        tree.subscribe(libc::EVFILT_SIGNAL, libc::SIGTERM, 0)?;
        Ok(tree)
    }

    pub fn watch(&mut self, lifeline: BorrowedFd) -> io::Result<()> {
        self.subscribe(libc::EVFILT_READ, lifeline.as_raw_fd(), 0)
    }

    /// Sleeps until something happens, and tells whether it was the lifeline closing or SIGTERM.
    pub fn wait_for_end_request(&mut self) -> bool {
        self.record_children();
        self.next_events(None)
    }

    pub fn wait_for_change(&mut self, limit: Duration) {
        self.record_children();
        let limit = libc::timespec { tv_sec: limit.as_secs() as _, tv_nsec: limit.subsec_nanos().into() };
        self.next_events(Some(&limit));
    }

    /// Whether descendants are left although no child is.
    pub fn has_orphans(&mut self) -> bool {
        self.record_all();
        !self.recorded.is_empty()
    }

    pub fn signal(&mut self, signals: &[c_int]) {
        self.record_all();
        for (&pid, &started) in &self.recorded {
            if is_alive(pid, started) {
                for &signal in signals {
                    // SAFETY: the call takes no pointer.
                    unsafe { libc::kill(pid, signal) };
                }
            }
        }
    }

    fn record_children(&mut self) {
        self.recorded.retain(|&pid, &mut started| is_alive(pid, started));
        let mut parents: Vec<pid_t> = self.recorded.keys().copied().chain([own_pid()]).collect();
        while let Some(parent) = parents.pop() {
            // SAFETY: `list` passes a buffer with its size.
            for child in list(|buffer, bytes| unsafe { libc::proc_listchildpids(parent, buffer, bytes) }) {
                if self.record(child, |info| info.pbi_ppid as pid_t == parent) {
                    parents.push(child);
                }
            }
        }
    }

    /// The keeper began a session, and no process can join another's, so whatever shares one with the
    /// keeper or a descendant is a descendant.
    fn record_all(&mut self) {
        self.record_children();
        let outer_keeper = session(own_pid());
        let sessions: HashSet<_> =
            self.recorded.keys().map(|&pid| session(pid)).chain([outer_keeper]).collect();
        let is_ours = |pid| session(pid).is_some_and(|session| sessions.contains(&Some(session)));
        // SAFETY: `list` passes a buffer with its size.
        for pid in list(|buffer, bytes| unsafe { libc::proc_listallpids(buffer, bytes) }) {
            if pid != own_pid() && Some(pid) != outer_keeper && is_ours(pid) {
                self.record(pid, |_| is_ours(pid));
            }
        }
        self.record_children();
    }

    /// Records a process if it is new and still belongs here.
    fn record(&mut self, pid: pid_t, belongs: impl Fn(&libc::proc_bsdinfo) -> bool) -> bool {
        if self.recorded.contains_key(&pid) {
            return false;
        }
        let Some(info) = info(pid).filter(belongs) else { return false };
        self.recorded.insert(pid, start_time(&info));
        // It fails if the process has just exited.
        let _ = self.subscribe(libc::EVFILT_PROC, pid, libc::NOTE_FORK | libc::NOTE_EXIT);
        true
    }

    fn subscribe(&self, filter: i16, subject: c_int, fflags: u32) -> io::Result<()> {
        let flags = libc::EV_ADD | libc::EV_CLEAR;
        let change = libc::kevent { ident: subject as _, filter, flags, fflags, data: 0, udata: null_mut() };
        // SAFETY: there is one change, and no event is asked for.
        checked(unsafe { libc::kevent(self.queue.as_raw_fd(), &change, 1, null_mut(), 0, null()) }).map(drop)
    }

    fn next_events(&self, limit: Option<&libc::timespec>) -> bool {
        const BATCH: usize = 64;
        // SAFETY: all zeros is a valid event.
        let mut events: [libc::kevent; BATCH] = unsafe { std::mem::zeroed() };
        let limit = limit.map_or(null(), std::ptr::from_ref);
        // SAFETY: the array has room for the batch.
        let count = unsafe {
            libc::kevent(self.queue.as_raw_fd(), null(), 0, events.as_mut_ptr(), BATCH as c_int, limit)
        };
        events[..count.max(0) as usize].iter().any(|&libc::kevent { filter, ident, .. }| {
            filter == libc::EVFILT_READ || (filter == libc::EVFILT_SIGNAL && ident == libc::SIGTERM as usize)
        })
    }
}

fn own_pid() -> pid_t {
    std::process::id() as pid_t
}

fn session(pid: pid_t) -> Option<pid_t> {
    // SAFETY: the call takes no pointer.
    checked(unsafe { libc::getsid(pid) }).ok()
}

fn info(pid: pid_t) -> Option<libc::proc_bsdinfo> {
    let size = size_of::<libc::proc_bsdinfo>() as c_int;
    // SAFETY: all zeros is a valid value, and the size is the buffer's.
    unsafe {
        let mut info: libc::proc_bsdinfo = std::mem::zeroed();
        let written = libc::proc_pidinfo(pid, libc::PROC_PIDTBSDINFO, 0, (&raw mut info).cast(), size);
        (written == size && info.pbi_status != libc::SZOMB).then_some(info)
    }
}

fn start_time(info: &libc::proc_bsdinfo) -> (u64, u64) {
    (info.pbi_start_tvsec, info.pbi_start_tvusec)
}

fn is_alive(pid: pid_t, started: (u64, u64)) -> bool {
    info(pid).is_some_and(|info| start_time(&info) == started)
}

/// Calls one of libproc's listing functions with a buffer that grows until the list fits.
fn list(fill: impl Fn(*mut c_void, c_int) -> c_int) -> Vec<pid_t> {
    let mut pids: Vec<pid_t> = vec![0; 256];
    loop {
        let count = fill(pids.as_mut_ptr().cast(), size_of_val(&*pids) as c_int).max(0) as usize;
        if count < pids.len() {
            pids.truncate(count);
            pids.retain(|&pid| pid > 0);
            return pids;
        }
        pids.resize(pids.len() * 4, 0);
    }
}
