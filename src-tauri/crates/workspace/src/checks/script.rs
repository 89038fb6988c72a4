//! What a shell is given for a check, so that it cannot pass without having run.

use goal_loop_platform::process::Shell;

/// The error says why the check cannot be run.
pub fn script(command: &str, shell: Shell) -> Result<String, &'static str> {
    let lines: Vec<&str> = command.trim().lines().collect();
    match (&lines[..], shell) {
        ([], _) => Err("It is empty."),
        ([line], _) => Ok((*line).to_owned()),
        (_, Shell::Cmd) => {
            Err("cmd would run only its first line. Join the lines with &&, or make each a check.")
        }
        // Without this the last line alone would decide.
        (_, Shell::Sh) => Ok(format!("set -e; {}", lines.join("\n"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cmd_is_never_given_more_than_one_line() {
        assert!(script("npm run build\r\nnpm test", Shell::Cmd).unwrap_err().contains("&&"));
        assert_eq!(script("\r\nnpm test\r\n", Shell::Cmd).unwrap(), "npm test");
    }
}
