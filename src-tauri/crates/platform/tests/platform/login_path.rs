use std::path::Path;
use std::time::{Duration, Instant};

use crate::support::*;

fn report_login_path() {
    answer(goal_loop_platform::login_path().unwrap_or("none".into()));
    assert!(!goal_loop_platform::environment().contains_key("API_KEY"));
}

fn login_path_with(shell: &Path, home: &Path) -> String {
    let mut command = second_run();
    command.env("HOME", home).env("SHELL", shell).env("PATH", "/usr/bin:/bin").env_remove("API_KEY");
    answer_of(&mut command)
}

fn home_with(profile: &str) -> tempfile::TempDir {
    let home = tempfile::tempdir().unwrap();
    std::fs::write(home.path().join(".bash_profile"), profile).unwrap();
    home
}

#[test]
fn only_path_is_taken_from_a_noisy_interactive_profile() {
    if is_second_run() {
        return report_login_path();
    }
    let home = home_with(
        r#"case $- in *i*) ;; *) return ;; esac
        head -c 200000 /dev/zero >&2; printf 'Welcome \377\033[1m'; read -r _
        sleep 60 & echo $! >"$HOME/daemon"
        trap 'echo goodbye' EXIT
        export API_KEY=secret PATH="/versions/node é/bin:/bin"; set -xv"#,
    );
    assert_eq!(login_path_with(Path::new("/bin/bash"), home.path()), "/versions/node é/bin:/bin");
    assert_gone_within(Duration::ZERO, &pids(&std::fs::read_to_string(home.path().join("daemon")).unwrap()));
}

#[test]
fn a_profile_that_execs_another_program_when_interactive_still_gives_its_path() {
    if is_second_run() {
        return report_login_path();
    }
    let home = home_with("export PATH=/tools:/usr/bin:/bin; case $- in *i*) exec true ;; esac");
    assert_eq!(login_path_with(Path::new("/bin/bash"), home.path()), "/tools:/usr/bin:/bin");
}

#[test]
fn a_shell_that_hangs_or_is_missing_gives_nothing() {
    if is_second_run() {
        return report_login_path();
    }
    let home = home_with("echo $$ >>~/shells; sleep 60");
    let began = Instant::now();
    assert_eq!(login_path_with(Path::new("/bin/bash"), home.path()), "none");
    assert!(began.elapsed() < PATIENCE);
    assert_gone_within(Duration::ZERO, &pids(&std::fs::read_to_string(home.path().join("shells")).unwrap()));
    assert_eq!(login_path_with(Path::new("/no/such/shell"), home.path()), "none");
}
