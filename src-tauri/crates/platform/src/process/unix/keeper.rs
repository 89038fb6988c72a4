//! The keeper: one of our own executables, started to stand between the owner and one program.
//!
//! ```text
//! owner ── outer keeper ── inner keeper ── program ── descendants
//! ```
//!
//! The inner half starts the program, and ends the tree when the program exits or the lifeline closes.
//! The outer half ends what is left when the inner one is gone, so killing either frees nothing.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::time::{Duration, Instant};

use libc::{c_int, pid_t};

use super::tree::{self, Tree};
use super::{checked, set_signal_mask};
use crate::process::Spec;

/// Unlike the product's name, so that killing the engine by name leaves the keepers to clean up.
pub const NAME: &str = "loop-keeper";
/// The variable that holds the lifeline's descriptor, and so marks a process as a keeper.
pub const LIFELINE: &str = "GOAL_LOOP_KEEPER_LIFELINE";

const GRACE: Duration = Duration::from_millis(500);
/// What survives SIGKILL for this long is another user's, or dies when the kernel lets go of it.
const KILL_PATIENCE: Duration = Duration::from_secs(3);
const KILL_INTERVAL: Duration = Duration::from_millis(10);
const CANNOT_RUN: c_int = 127;

/// Running before `main` lets every executable that links this crate be a keeper, test harnesses too.
#[used]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
#[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
static BEFORE_MAIN: extern "C" fn() = run_if_asked;

extern "C" fn run_if_asked() {
    let Some(descriptor) = std::env::var(LIFELINE).ok().and_then(|text| text.parse::<RawFd>().ok()) else {
        return;
    };
    // SAFETY: the owner left this descriptor open for us alone.
    let lifeline = unsafe { UnixStream::from_raw_fd(descriptor) };
    let code = keep(&lifeline).map_or_else(
        |error| {
            let _ = writeln!(io::stderr(), "{error}");
            CANNOT_RUN
        },
        |()| 0,
    );
    // SAFETY: nothing is buffered, and the exit handlers of linked libraries have no business here.
    unsafe { libc::_exit(code) }
}

fn keep(mut lifeline: &UnixStream) -> io::Result<()> {
    reset_signal_actions();
    // SAFETY: the descriptor is open.
    checked(unsafe { libc::fcntl(lifeline.as_raw_fd(), libc::F_SETFD, libc::FD_CLOEXEC) })?;

    let outer_tree = Tree::new()?;
    // SAFETY: any other thread is a linked library's. We share only malloc with it, which survives a fork.
    let mut keeper = match checked(unsafe { libc::fork() })? {
        0 => {
            // A kqueue is not inherited, so its descriptor is not ours to close.
            std::mem::forget(outer_tree);
            let mut tree = Tree::new()?;
            let spec = read_spec(lifeline)?;
            tree.watch(lifeline.as_fd())?;
            Keeper { tree, child: start(&spec)?, status: None }
        }
        inner => Keeper { tree: outer_tree, child: inner, status: None },
    };
    let _ = let_go();
    while keeper.reap() && keeper.status.is_none() && !keeper.tree.wait_for_end_request() {}
    keeper.end_tree();
    // The inner half reports first. If it could not, the outer half's report says how it died.
    if let Some(status) = keeper.status {
        let _ = lifeline.write_all(&status.to_ne_bytes());
    }
    Ok(())
}

/// The spec does not travel in the arguments, where `pkill -f` for the program would match the keeper.
fn read_spec(lifeline: &UnixStream) -> io::Result<Spec> {
    let mut line = String::new();
    BufReader::new(lifeline).read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}

fn start(spec: &Spec) -> io::Result<pid_t> {
    let mut command = spec.command();
    // In a group of its own, a script's `kill 0` does not reach the keeper.
    command.process_group(0);
    // SAFETY: the closure only makes system calls.
    unsafe {
        command.pre_exec(|| {
            set_signal_mask(libc::sigemptyset);
            tree::die_with_parent();
            Ok(())
        });
    }
    let program = command.spawn().map_err(|error| {
        let hint = match error.kind() {
            io::ErrorKind::NotFound => " Check that the interpreter on its first line is installed.",
            _ => "",
        };
        io::Error::other(format!("Cannot run {}: {error}.{hint}", spec.program.display()))
    })?;
    Ok(program.id() as pid_t)
}

/// Releases the program's pipes, so that they close when it closes them, and the owner's folder.
fn let_go() -> io::Result<()> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    for stream in 0..3 {
        // SAFETY: both descriptors are open.
        checked(unsafe { libc::dup2(null.as_raw_fd(), stream) })?;
    }
    std::env::set_current_dir("/")
}

/// Signals that the owner ignores, as under `nohup`, would stay ignored in the program.
fn reset_signal_actions() {
    for signal in 1..32 {
        // SAFETY: the default action needs no handler.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
}

struct Keeper {
    tree: Tree,
    child: pid_t,
    status: Option<c_int>,
}

impl Keeper {
    /// Collects the children that have exited, and tells whether any descendant is left.
    fn reap(&mut self) -> bool {
        loop {
            let mut status = 0;
            // SAFETY: `status` is a valid place to write.
            match unsafe { libc::waitpid(-1, &mut status, libc::WNOHANG) } {
                0 => return true,
                -1 => return self.tree.has_orphans(),
                pid if pid == self.child => self.status = self.status.or(Some(status)),
                _ => {}
            }
        }
    }

    fn end_tree(&mut self) {
        if !self.reap() {
            return;
        }
        // A stopped process acts on SIGTERM only once it runs again.
        self.tree.signal(&[libc::SIGTERM, libc::SIGCONT]);
        let deadline = Instant::now() + GRACE;
        while self.reap()
            && let Some(left) = deadline.checked_duration_since(Instant::now())
        {
            self.tree.wait_for_change(left);
        }
        // A child that is forked during one round is found in the next.
        let deadline = Instant::now() + KILL_PATIENCE;
        while self.reap() && Instant::now() < deadline {
            self.tree.signal(&[libc::SIGKILL]);
            self.tree.wait_for_change(KILL_INTERVAL);
        }
    }
}
