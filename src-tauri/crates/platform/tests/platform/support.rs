use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use goal_loop_platform::environment;
use goal_loop_platform::process::{self, Process, Spec};
use tokio::io::{AsyncRead, AsyncReadExt};

const SECOND_RUN: &str = "PLATFORM_TEST_SECOND_RUN";
pub const PATIENCE: Duration = Duration::from_secs(20);

/// Runs the calling test again in a process of its own, which may have another environment or be killed.
pub fn second_run() -> Command {
    second_run_of(&std::env::current_exe().unwrap())
}

pub fn second_run_of(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.args([std::thread::current().name().unwrap(), "--exact", "--nocapture"]).env(SECOND_RUN, "1");
    command
}

pub fn is_second_run() -> bool {
    std::env::var_os(SECOND_RUN).is_some()
}

/// Gives the first run its answer, on stderr because the harness writes to stdout.
pub fn answer(value: impl std::fmt::Display) {
    eprintln!("{value}");
}

pub fn answer_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let answer = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{answer}");
    answer.trim_end().to_owned()
}

pub fn shell(script: &str) -> Process {
    process::spawn(Spec::shell(script, Path::new("/"), &environment())).unwrap()
}

pub async fn line(stream: &mut Option<impl AsyncRead + Unpin>) -> String {
    let mut line = Vec::new();
    loop {
        match tokio::time::timeout(PATIENCE, stream.as_mut().unwrap().read_u8()).await.unwrap().unwrap() {
            b'\n' => return String::from_utf8(line).unwrap(),
            byte => line.push(byte),
        }
    }
}

pub async fn rest(stream: &mut Option<impl AsyncRead + Unpin>) -> String {
    let mut text = String::new();
    tokio::time::timeout(PATIENCE, stream.as_mut().unwrap().read_to_string(&mut text))
        .await
        .unwrap()
        .unwrap();
    text
}

pub fn pids(line: &str) -> Vec<i32> {
    let pids: Vec<i32> = line.split_whitespace().map(|pid| pid.parse().expect(line)).collect();
    assert!(!pids.is_empty());
    pids
}

/// One column of `ps` for a process, or nothing if there is no such process.
pub fn ps(column: &str, pid: i32) -> String {
    let output =
        Command::new("ps").args(["-o", &format!("{column}="), "-p", &pid.to_string()]).output().unwrap();
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

pub fn parent(pid: i32) -> i32 {
    ps("ppid", pid).parse().unwrap()
}

pub fn is_alive(pid: i32) -> bool {
    ps("stat", pid).chars().next().is_some_and(|state| state != 'Z')
}

pub fn assert_gone_within(limit: Duration, pids: &[i32]) {
    let deadline = Instant::now() + limit;
    for &pid in pids {
        while is_alive(pid) {
            assert!(Instant::now() < deadline, "{} is alive", ps("args", pid));
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

pub fn signal(pid: i32, signal: libc::c_int) {
    // SAFETY: the call takes no pointer.
    assert_eq!(unsafe { libc::kill(pid, signal) }, 0);
}

/// Has a shell write the file: a fork by another test would keep ours open, and so not executable.
pub fn write_program(path: &Path, text: &str) {
    let script = r#"printf %s "$2" >"$1" && chmod +x "$1""#;
    assert!(Command::new("sh").args(["-c", script, "sh"]).arg(path).arg(text).status().unwrap().success());
}

/// WebKit starts a thread before `main`, so the app's keepers are not alone in their process.
/// This puts every keeper in these tests in the same position.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".init_array.00200")]
static EARLY_THREAD: extern "C" fn() = {
    extern "C" fn start() {
        let (running, is_running) = std::sync::mpsc::channel();
        std::thread::spawn(move || running.send(()).map(|()| std::thread::sleep(Duration::MAX)));
        is_running.recv().unwrap();
    }
    start
};
