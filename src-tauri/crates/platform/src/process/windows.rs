//! Custody on Windows: a job object, which no descendant can leave and whose closing ends them all.

use std::collections::BTreeMap;
use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::time::Duration;

use tokio::process::Child;
use tokio::task::JoinHandle;
use windows_sys::Win32::Foundation::{
    HANDLE, HANDLE_FLAG_INHERIT, INVALID_HANDLE_VALUE, SetHandleInformation,
};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectBasicAccountingInformation, JobObjectExtendedLimitInformation, QueryInformationJobObject,
    SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, CREATE_SUSPENDED, OpenThread,
    ResumeThread, THREAD_SUSPEND_RESUME,
};

use super::{END_PATIENCE, Process, Spec, piped};

pub const DEFAULT_PATH: &str = r"C:\Windows\System32";

pub fn shell(command: &str, dir: PathBuf, mut env: BTreeMap<String, String>) -> Spec {
    // cmd does not read arguments as they are quoted for other programs. A variable that is expanded
    // after the line has been parsed reaches the second cmd untouched.
    env.insert("GOAL_LOOP_SHELL_COMMAND".into(), format!("\"{command}\""));
    let program = env.entry("COMSPEC".into()).or_insert_with(|| format!(r"{DEFAULT_PATH}\cmd.exe"));
    let program = Path::new(program).to_owned();
    let args = ["/d", "/v:on", "/c", "%COMSPEC%", "/d", "/s", "/c", "!GOAL_LOOP_SHELL_COMMAND!", "2>&1"];
    Spec { program, args: args.map(String::from).into(), dir, env }
}

#[derive(Debug)]
pub struct Custody {
    job: Arc<Job>,
    watcher: JoinHandle<io::Result<ExitStatus>>,
    outcome: Option<Result<ExitStatus, io::ErrorKind>>,
}

/// The standard library runs a `.cmd` file, such as npm's shims, through cmd with its arguments escaped.
pub fn spawn(spec: &Spec) -> io::Result<Process> {
    let job = Arc::new(Job::new()?);
    let mut command = spec.command();
    // Suspended, it cannot start anything before it is in the job.
    command.creation_flags(CREATE_NO_WINDOW | CREATE_SUSPENDED);
    let mut child = piped(command).kill_on_drop(true).spawn()?;
    job.adopt(&child)?;
    resume(&child)?;

    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let watcher = tokio::spawn(end_after(child, job.clone()));
    Ok(Process { stdin, stdout, stderr, custody: Custody { job, watcher, outcome: None } })
}

async fn end_after(mut program: Child, job: Arc<Job>) -> io::Result<ExitStatus> {
    let status = program.wait().await;
    job.terminate();
    let emptied = async {
        while job.has_processes() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    let _ = tokio::time::timeout(END_PATIENCE, emptied).await;
    status
}

impl Custody {
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        let outcome = match self.outcome {
            Some(outcome) => outcome,
            None => (&mut self.watcher)
                .await
                .unwrap_or_else(|error| Err(error.into()))
                .map_err(|error| error.kind()),
        };
        Ok((*self.outcome.insert(outcome))?)
    }

    pub fn begin_ending(&mut self) {
        self.job.terminate();
    }
}

#[derive(Debug)]
struct Job(OwnedHandle);

impl Job {
    fn new() -> io::Result<Job> {
        // SAFETY: both pointers may be null, which also keeps children from inheriting the handle.
        let job = Job(unsafe { owned(CreateJobObjectW(null(), null())) }?);
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: the class, the value and the size agree.
        checked(unsafe {
            SetInformationJobObject(job.0.as_raw_handle(), class, (&raw const limits).cast(), size)
        })?;
        Ok(job)
    }

    fn adopt(&self, child: &Child) -> io::Result<()> {
        let process = child.raw_handle().ok_or(io::ErrorKind::NotFound)?;
        // SAFETY: both handles are open.
        checked(unsafe { AssignProcessToJobObject(self.0.as_raw_handle(), process) })
    }

    fn terminate(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), 1) };
    }

    fn has_processes(&self) -> bool {
        let mut counts = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let (class, size) = (JobObjectBasicAccountingInformation, size_of_val(&counts) as u32);
        // SAFETY: the class, the value and the size agree.
        unsafe {
            QueryInformationJobObject(
                self.0.as_raw_handle(),
                class,
                (&raw mut counts).cast(),
                size,
                null_mut(),
            )
        };
        counts.ActiveProcesses > 0
    }
}

/// The standard library does not hand out the first thread, so it is looked up by its process.
fn resume(child: &Child) -> io::Result<()> {
    let mut entry = THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..Default::default() };
    // SAFETY: each handle is new, and `entry` states its size.
    unsafe {
        let threads = owned(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0))?;
        checked(Thread32First(threads.as_raw_handle(), &mut entry))?;
        while Some(entry.th32OwnerProcessID) != child.id() {
            checked(Thread32Next(threads.as_raw_handle(), &mut entry))?;
        }
        let thread = owned(OpenThread(THREAD_SUSPEND_RESUME, 0, entry.th32ThreadID))?;
        checked((ResumeThread(thread.as_raw_handle()) != u32::MAX).into())
    }
}

pub fn spawn_detached(mut command: Command) -> io::Result<std::process::Child> {
    // A child inherits every inheritable handle, whatever its own streams are.
    for stream in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: the call fails cleanly on a missing stream.
        unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) };
    }
    let flags = CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP;
    // A terminal may end its job when it closes, and may also forbid leaving it.
    command
        .creation_flags(flags | CREATE_BREAKAWAY_FROM_JOB)
        .spawn()
        .or_else(|_| command.creation_flags(flags).spawn())
}

pub fn hide_console(command: &mut Command) {
    command.creation_flags(CREATE_NO_WINDOW);
}

/// # Safety
/// A valid `handle` must have no other owner.
unsafe fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    checked((!handle.is_null() && handle != INVALID_HANDLE_VALUE).into())?;
    // SAFETY: the caller's promise.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

fn checked(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
