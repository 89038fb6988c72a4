//! A program behind a keeper behaves as if it had been started directly.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use goal_loop_platform::process::{self, Spec};
use tokio::io::AsyncWriteExt;

use crate::support::*;

fn spec(program: impl AsRef<Path>, args: &[&str], dir: &Path) -> Spec {
    let args = args.iter().map(|&arg| arg.into()).collect();
    Spec { program: program.as_ref().into(), args, dir: dir.into(), env: BTreeMap::new() }
}

#[tokio::test]
async fn arguments_folder_and_streams_reach_the_program() {
    let folder = tempfile::Builder::new().prefix("café 'x' ").tempdir().unwrap();
    let script = r#"pwd -P; printf '[%s]' "$@"; cat >&2"#;
    let mut process =
        process::spawn(spec("sh", &["-c", script, "sh", "", "a\n$b \"é\""], folder.path())).unwrap();
    process.stdin.take().unwrap().write_all(b"input").await.unwrap();
    assert_eq!(Path::new(&line(&mut process.stdout).await), folder.path().canonicalize().unwrap());
    assert_eq!(rest(&mut process.stdout).await, "[][a\n$b \"é\"]");
    assert_eq!(rest(&mut process.stderr).await, "input");
    assert!(process.wait().await.unwrap().success());
}

#[tokio::test]
async fn the_environment_is_exactly_the_given_one_even_when_large() {
    let mut spec = spec("env", &[], Path::new("/"));
    spec.env = (0..8).map(|index| (format!("NAME{index}"), "x".repeat(60_000))).collect();
    let expected: String = spec.env.iter().map(|(name, value)| format!("{name}={value}\n")).collect();
    assert!(rest(&mut process::spawn(spec).unwrap().stdout).await == expected);
}

#[tokio::test]
async fn the_status_is_the_programs_however_often_it_is_asked_for() {
    let mut process = shell("read -r _; exit 42");
    assert!(tokio::time::timeout(Duration::from_millis(50), process.wait()).await.is_err());
    process.stdin = None;
    assert_eq!(process.wait().await.unwrap().code(), Some(42));
    process.end().await;
    assert_eq!(process.wait().await.unwrap().code(), Some(42));
    assert_eq!(shell("kill -USR1 $$").wait().await.unwrap().signal(), Some(libc::SIGUSR1));
}

#[tokio::test]
async fn streams_close_when_the_program_closes_them() {
    let mut process =
        process::spawn(spec("sh", &["-c", "exec sleep 60 <&- >&- 2>&-"], Path::new("/"))).unwrap();
    assert_eq!(rest(&mut process.stdout).await + &rest(&mut process.stderr).await, "");
    let written = process.stdin.as_mut().unwrap().write_all(&vec![0; 1 << 20]).await;
    assert_eq!(written.unwrap_err().kind(), ErrorKind::BrokenPipe);
    process.end().await;
}

#[tokio::test]
async fn a_shell_command_has_all_its_output_on_stdout_in_order() {
    assert_eq!(rest(&mut shell("echo 1; echo 2 >&2; echo 3 # comment").stdout).await, "1\n2\n3\n");
    assert!(rest(&mut shell("if then").stdout).await.to_lowercase().contains("syntax error"));
}

#[tokio::test]
async fn what_cannot_start_says_why() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    std::fs::write(folder.join("text"), "").unwrap();
    let refusal = |spec| process::spawn(spec).unwrap_err().to_string();
    assert_eq!(refusal(spec("no-such-agent", &[], folder)), "no-such-agent was not found on PATH.");
    assert_eq!(refusal(spec("./gone", &[], folder)), "./gone does not exist.");
    assert_eq!(refusal(spec("./text", &[], folder)), "./text is not an executable file.");
    assert_eq!(refusal(spec("sh", &[], Path::new("/no/such"))), "The folder /no/such does not exist.");

    write_program(&folder.join("script"), "#!/no/such/interpreter\n");
    for (spec, cause) in
        [(spec("./script", &[], folder), "interpreter"), (spec("sh", &["\0"], folder), "nul")]
    {
        let mut process = process::spawn(spec).unwrap();
        let complaint = rest(&mut process.stderr).await;
        assert!(complaint.starts_with("Cannot run /") && complaint.contains(cause), "{complaint}");
        assert_eq!(process.wait().await.unwrap().code(), Some(127));
    }
}

#[tokio::test]
async fn a_name_is_looked_up_in_the_given_path() {
    let folder = tempfile::tempdir().unwrap();
    write_program(&folder.path().join("ls"), "#!/bin/sh\necho ours");
    let mut spec = spec("ls", &[], Path::new("/"));
    spec.env.insert("PATH".into(), folder.path().to_str().unwrap().into());
    assert_eq!(rest(&mut process::spawn(spec).unwrap().stdout).await, "ours\n");
}

/// Lists the open descriptors above stderr, and the signals that are ignored or blocked.
const INHERITANCE: &str = r#"exec perl -MPOSIX -e 'sigprocmask(SIG_BLOCK, undef, $mask = POSIX::SigSet->new);
    print join " ", "inherited:", (grep { -e "/dev/fd/$_" } 3..200), (grep { $SIG{$_} } qw(HUP INT PIPE TERM)),
    (map { "blocked-$_" } grep { $mask->ismember($_) } 1..31)'"#;

/// Starts the second run as a careless caller would: under `nohup`, and with a pipe left open.
fn careless_second_run() -> String {
    let (_reader, writer) = std::io::pipe().unwrap();
    let mut command = second_run();
    // SAFETY: the closure only makes system calls.
    unsafe {
        command.pre_exec(move || {
            libc::signal(libc::SIGHUP, libc::SIG_IGN);
            libc::dup2(writer.as_raw_fd(), 199);
            Ok(())
        });
    }
    answer_of(&mut command)
}

#[tokio::test]
async fn a_program_inherits_no_descriptor_or_signal_setting() {
    if is_second_run() {
        return answer(rest(&mut shell(INHERITANCE).stdout).await);
    }
    assert_eq!(careless_second_run(), "inherited:");
}

#[test]
fn a_detached_program_holds_none_of_our_pipes() {
    if is_second_run() {
        let mut command = Command::new("sh");
        command.args(["-c", INHERITANCE]).stdout(Stdio::piped());
        let output = process::spawn_detached(command).unwrap().wait_with_output().unwrap();
        return answer(String::from_utf8(output.stdout).unwrap());
    }
    let inherited = careless_second_run();
    assert!(inherited.starts_with("inherited:") && !inherited.contains("199"), "{inherited}");
}

#[test]
fn a_detached_program_outlives_us_in_a_session_of_its_own() {
    if is_second_run() {
        let mut command = Command::new("sleep");
        command.arg("60").stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        return answer(process::spawn_detached(command).unwrap().id());
    }
    let detached = pids(&answer_of(&mut second_run()))[0];
    assert!(is_alive(detached));
    // SAFETY: the call takes no pointer.
    assert_eq!(unsafe { libc::getsid(detached) }, detached);
    signal(detached, libc::SIGKILL);
}

#[tokio::test]
async fn shutdown_is_asked_for_by_each_signal_except_an_ignored_hangup() {
    if is_second_run() {
        let mut shutdown = std::pin::pin!(goal_loop_platform::shutdown_signal());
        let _ = tokio::time::timeout(Duration::ZERO, &mut shutdown).await;
        let Ok(_) = std::env::var("SIGNAL_FOLLOWS") else {
            signal(std::process::id() as i32, libc::SIGHUP);
            return answer(tokio::time::timeout(Duration::from_millis(300), shutdown).await.is_ok());
        };
        answer("listening");
        return tokio::time::timeout(PATIENCE, shutdown).await.unwrap();
    }
    for request in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        let mut command = second_run();
        // SAFETY: the closure only makes a system call. The tests themselves may run under `nohup`.
        unsafe { command.pre_exec(|| Ok(_ = libc::signal(libc::SIGHUP, libc::SIG_DFL))) };
        let mut run =
            command.env("SIGNAL_FOLLOWS", "1").stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        BufReader::new(run.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
        signal(run.id() as i32, request);
        assert!(run.wait().unwrap().success());
    }
    assert_eq!(careless_second_run(), "false");
}
