//! Finds a program that a check needs and that is not there, without running anything.

use std::path::Path;

use goal_loop_platform::process::{SHELL, Shell};
use goal_loop_protocol::Env;

use crate::shell;

const BUILT_IN: [&str; 22] = [
    ":", "[", "[[", "test", "true", "false", "echo", "printf", "pwd", "exit", "set", "unset", "read", "wait",
    "trap", "type", "command", "kill", "umask", "ulimit", "dir", "rem",
];

/// After these, what a name means cannot be told from the text.
const OPAQUE: [&str; 10] =
    [".", "source", "eval", "export", "alias", "for", "case", "function", "pushd", "exist"];

/// The first program that the command names and that cannot be found. In doubt, there is none.
pub fn missing_program(command: &str, dir: &Path, env: &Env) -> Option<String> {
    if ["()", "((", "<<", "||"].iter().any(|syntax| command.contains(syntax))
        || SHELL == Shell::Cmd && command.contains('\\')
    {
        return None;
    }
    let search = env.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH")).map(|(_, path)| path)?;
    let mut dir = dir.to_owned();
    let mut may_have_built = false;
    // What follows a substitution is the rest of a command, which would be taken for a new one.
    let end = ["$(", "<(", ">(", "`"].iter().filter_map(|syntax| command.find(syntax)).min();
    for simple in shell::commands(&command[..end.map_or(command.len(), |end| end + 1)]) {
        let program = simple.words[0].as_str();
        if simple.sets_path
            || OPAQUE.contains(&program)
            || program.contains(['$', '`', '~', '*', '<', '>', '%'])
        {
            return None;
        }
        if program == "cd" {
            dir = Some(dir.join(simple.words.get(1)?)).filter(|dir| dir.is_dir())?;
        } else if !BUILT_IN.contains(&program) && !program.starts_with('-') {
            let may_appear = may_have_built && program.contains('/');
            if !may_appear && which::which_in(program, Some(search), &dir).is_err() {
                return Some(program.to_owned());
            }
            may_have_built = true;
        }
    }
    None
}
