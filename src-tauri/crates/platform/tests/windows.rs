//! Custody and `cmd` on Windows.
#![cfg(windows)]

use std::time::Duration;

use goal_loop_platform::environment;
use goal_loop_platform::process::{self, Process, Spec};
use tokio::io::AsyncReadExt;

const LINGER: &str = "ping -n 60 127.0.0.1";

fn shell(command: &str) -> Process {
    process::spawn(Spec::shell(command, &std::env::temp_dir(), &environment())).unwrap()
}

/// Returns only when every process that inherited the pipe is gone.
async fn output(process: &mut Process) -> String {
    let mut bytes = Vec::new();
    let read = process.stdout.as_mut().unwrap().read_to_end(&mut bytes);
    tokio::time::timeout(Duration::from_secs(20), read).await.unwrap().unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}

#[tokio::test]
async fn a_shell_command_arrives_as_typed_with_its_stderr_on_stdout() {
    let mut process = shell(r#"echo "a & b" (c)!& (echo d)>&2& exit 3"#);
    assert_eq!(output(&mut process).await, "\"a & b\" (c)!\r\nd\r\n");
    assert_eq!(process.wait().await.unwrap().code(), Some(3));
}

#[tokio::test]
async fn an_npm_shim_is_found_and_run() {
    let folder = tempfile::Builder::new().prefix("with space").tempdir().unwrap();
    std::fs::write(folder.path().join("agent"), "#!/bin/sh\n").unwrap();
    std::fs::write(folder.path().join("agent.cmd"), "@echo %1\r\n").unwrap();
    let mut env = environment();
    env.insert("PATH".into(), folder.path().to_str().unwrap().into());
    let spec = Spec { program: "agent".into(), args: vec!["a & b".into()], dir: folder.path().into(), env };
    assert_eq!(output(&mut process::spawn(spec).unwrap()).await, "\"a & b\"\r\n");
}

#[tokio::test]
async fn descendants_end_when_the_program_exits() {
    let mut process = shell(&format!("start /b {LINGER}"));
    output(&mut process).await;
    assert!(process.wait().await.unwrap().success());
}

#[tokio::test]
async fn descendants_end_on_request() {
    let mut process = shell(&format!("start /b {LINGER} & {LINGER}"));
    process.stdout.as_mut().unwrap().read_u8().await.unwrap();
    process.end().await;
    output(&mut process).await;
    assert!(!process.wait().await.unwrap().success());
}
