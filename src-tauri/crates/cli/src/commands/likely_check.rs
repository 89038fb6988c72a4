//! The check that a folder probably has, for a loop that is started without one.

use std::path::Path;

use goal_loop_protocol::LoopOptions;
use goal_loop_workspace::checks::suggest;

use crate::terminal::{keyboard, output};

/// Adds the check if the person at the terminal agrees. Returns one that nobody could be asked about.
pub async fn offer(goal_loop: &mut LoopOptions, dir: &str, may_ask: bool) -> Option<String> {
    if goal_loop.checks.is_some() {
        return None;
    }
    let check = suggest(Path::new(dir)).into_iter().next()?;
    if !may_ask || !keyboard::is_attended() {
        return Some(check);
    }
    let question = format!("No check was given. Must `{check}` pass for the goal to be done?");
    if keyboard::confirm(question, true).await {
        goal_loop.checks = Some(vec![check]);
    }
    None
}

pub fn hint(unasked: Option<String>) {
    if let Some(check) = unasked {
        output::hint(format!("hint: no check was given. To have the work tested, add --check \"{check}\"."));
    }
}
