//! Nothing outlives its owner, and nothing else is touched. Every script here also ends by itself.

use std::io::{BufRead, BufReader};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use goal_loop_platform::process::Process;

use crate::support::*;

const PROMISED: Duration = Duration::from_secs(3);

/// Prints its own id, then those of a plain child, an orphan, an orphan in a new session, a child that
/// ignores SIGTERM and a stopped one. It exits with 7 when a line arrives, and lingers if stdin closes.
const FAMILY: &str = r#"
sleep 60 & plain=$!
orphan=$(sleep 60 >/dev/null & echo $!)
daemon=$(perl -MPOSIX -e 'fork and exit; setsid; fork and exit; print $$; close STDOUT; %ENV = (); sleep 60')
deaf=$(sh -c 'trap "" TERM HUP INT; echo $$; exec sleep 60 >/dev/null' &)
sleep 60 & stopped=$!; kill -STOP $stopped
echo $$ $plain $orphan $daemon $deaf $stopped
read -r _ && exit 7
sleep 60
"#;

async fn family() -> (Process, Vec<i32>) {
    let mut process = shell(FAMILY);
    let members = pids(&line(&mut process.stdout).await);
    assert_eq!(members.iter().filter(|&&pid| is_alive(pid)).count(), 6);
    (process, members)
}

/// The inner keeper and the outer one.
fn keepers(program: i32) -> [i32; 2] {
    let inner = parent(program);
    let both = [inner, parent(inner)];
    assert_eq!(both.map(|pid| ps("args", pid)), ["loop-keeper"; 2]);
    both
}

async fn own_a_family() {
    let (_process, members) = family().await;
    // A sibling that outlives us must not keep the family's lifeline open.
    let mut sibling =
        Command::new("sleep").arg("5").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    answer(members.iter().map(|pid| format!("{pid} ")).collect::<String>());
    sibling.wait().unwrap();
    std::thread::sleep(PATIENCE);
}

fn start_owner() -> (Child, Vec<i32>) {
    let mut owner =
        second_run().process_group(0).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut members = pids(&BufReader::new(owner.stderr.take().unwrap()).lines().next().unwrap().unwrap());
    members.extend(keepers(members[0]));
    (owner, members)
}

#[tokio::test]
async fn end_returns_when_every_descendant_is_gone() {
    let (mut process, mut members) = family().await;
    members.extend(keepers(members[0]));
    process.end().await;
    assert_gone_within(Duration::ZERO, &members);
    assert_eq!(process.wait().await.unwrap().signal(), Some(libc::SIGTERM));
}

#[tokio::test]
async fn dropping_ends_every_descendant() {
    let (process, mut members) = family().await;
    members.extend(keepers(members[0]));
    drop(process);
    assert_gone_within(PROMISED, &members);
}

#[tokio::test]
async fn descendants_end_when_the_program_exits_though_nobody_waits() {
    let (mut process, members) = family().await;
    tokio::io::AsyncWriteExt::write_all(process.stdin.as_mut().unwrap(), b"\n").await.unwrap();
    assert_gone_within(PROMISED, &members);
    assert_eq!(process.wait().await.unwrap().code(), Some(7));
}

#[tokio::test]
async fn descendants_end_when_the_owner_is_killed() {
    if is_second_run() {
        return own_a_family().await;
    }
    let (mut owner, members) = start_owner();
    owner.kill().unwrap();
    assert_gone_within(PROMISED, &members);
    signal(-(owner.id() as i32), libc::SIGKILL);
    owner.wait().unwrap();
}

#[tokio::test]
async fn descendants_end_when_the_owners_whole_group_is_killed() {
    if is_second_run() {
        return own_a_family().await;
    }
    let (mut owner, members) = start_owner();
    signal(-(owner.id() as i32), libc::SIGKILL);
    owner.wait().unwrap();
    assert_gone_within(PROMISED, &members);
}

#[tokio::test]
async fn killing_either_keeper_frees_nothing() {
    for half in 0..2 {
        for fatal in [libc::SIGKILL, libc::SIGTERM] {
            let (mut process, members) = family().await;
            signal(keepers(members[0])[half], fatal);
            let status = tokio::time::timeout(PATIENCE, process.wait()).await.unwrap().unwrap();
            assert!(status.signal().is_some(), "{status}");
            assert_gone_within(Duration::ZERO, &members);
        }
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_program_ends_when_both_keepers_are_killed() {
    let mut process = shell("echo $$; exec sleep 60");
    let program = pids(&line(&mut process.stdout).await);
    signal(-keepers(program[0])[1], libc::SIGKILL);
    assert_gone_within(PROMISED, &program);
    assert_eq!(process.wait().await.unwrap().signal(), Some(libc::SIGKILL));
}

#[tokio::test]
async fn a_program_gets_one_sigterm_and_time_to_clean_up() {
    let mut process = shell(
        r#"exec perl -e '$| = 1; $SIG{TERM} = sub { $terms++ }; print "ready\n";
           select undef, undef, undef, 0.01 until $terms or time > $^T + 60;
           select undef, undef, undef, 0.05; print "cleaned up after $terms"; exit 3'"#,
    );
    line(&mut process.stdout).await;
    process.end().await;
    assert_eq!(rest(&mut process.stdout).await, "cleaned up after 1");
    assert_eq!(process.wait().await.unwrap().code(), Some(3));
}

#[tokio::test]
async fn a_program_that_keeps_forking_is_ended() {
    let mut process = shell(
        r#"exec perl -MPOSIX -e '$| = 1; $SIG{TERM} = "IGNORE"; print "ready\n";
           for (1..200) { fork or do { setsid; fork; sleep 60; exit }; select undef, undef, undef, 0.005 } sleep 60'"#,
    );
    assert_all_let_go_of_stdout(&mut process).await;
}

#[tokio::test]
async fn a_process_that_keeps_changing_its_id_is_ended() {
    let mut process = shell(
        r#"perl -MPOSIX -e '$| = 1; $SIG{TERM} = "IGNORE"; setsid; print "ready\n";
           while (time < $^T + 8) { fork and _exit 0 }' & sleep 60"#,
    );
    assert_all_let_go_of_stdout(&mut process).await;
}

async fn assert_all_let_go_of_stdout(process: &mut Process) {
    assert_eq!(line(&mut process.stdout).await, "ready");
    let began = Instant::now();
    process.end().await;
    rest(&mut process.stdout).await;
    assert!(began.elapsed() < PROMISED, "{:?}", began.elapsed());
}

#[tokio::test]
async fn bystanders_and_other_trees_are_left_alone() {
    let mut bystander = Command::new("sleep").arg("60").spawn().unwrap();
    let (mut first, ended) = family().await;
    let (mut second, spared) = family().await;
    first.end().await;
    assert_gone_within(Duration::ZERO, &ended);
    assert!(spared.iter().all(|&pid| is_alive(pid)));
    assert!(ps("stat", spared[5]).starts_with('T'), "not even SIGCONT reached it");
    assert_eq!(bystander.try_wait().unwrap(), None);
    second.end().await;
    bystander.kill().unwrap();
    bystander.wait().unwrap();
}

#[tokio::test]
async fn a_script_that_kills_its_own_group_does_not_reach_the_keeper() {
    let mut process =
        shell(r#"perl -MPOSIX -e 'setsid; print "$$\n"; close STDOUT; sleep 60' & read -r _; kill -KILL 0"#);
    let daemon = pids(&line(&mut process.stdout).await);
    process.stdin = None;
    assert_eq!(process.wait().await.unwrap().signal(), Some(libc::SIGKILL));
    assert_gone_within(Duration::ZERO, &daemon);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn idle_keepers_never_wake() {
    let (mut process, members) = family().await;
    let switches = |pid: i32| {
        let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
        status.lines().filter(|line| line.contains("ctxt_switches")).collect::<String>()
    };
    let keepers = keepers(members[0]);
    while !keepers.iter().all(|&pid| ps("stat", pid).starts_with('S')) {}
    let before = keepers.map(switches);
    tokio::time::sleep(Duration::from_millis(1200)).await;
    assert_eq!(keepers.map(switches), before);
    process.end().await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn programs_still_start_after_our_own_file_is_replaced() {
    if is_second_run() {
        let own_file = std::env::current_exe().unwrap();
        std::fs::remove_file(&own_file).unwrap();
        write_program(&own_file, "#!/bin/sh\necho the new version");
        return answer(rest(&mut shell("echo started").stdout).await);
    }
    let (_folder, copy) = install_as("goal-loop");
    assert_eq!(answer_of(&mut second_run_of(&copy)), "started");
}

#[tokio::test]
async fn the_app_takes_the_command_line_beside_it_as_its_keeper() {
    if is_second_run() {
        return answer(line(&mut shell("echo its own keeper").stdout).await);
    }
    let (folder, app) = install_as("goal-loop-desktop");
    assert_eq!(answer_of(&mut second_run_of(&app)), "its own keeper");
    write_program(&folder.path().join("goal-loop"), "#!/bin/sh\necho the command line; exec cat");
    assert_eq!(answer_of(&mut second_run_of(&app)), "the command line");
}

fn install_as(name: &str) -> (tempfile::TempDir, std::path::PathBuf) {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let copy = folder.path().join(name);
    assert!(Command::new("cp").arg(std::env::current_exe().unwrap()).arg(&copy).status().unwrap().success());
    (folder, copy)
}
