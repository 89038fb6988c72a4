//! What a person can do next about a session.

use goal_loop_platform::now;
use goal_loop_protocol::{Delivery, LoopView, Reason, SessionView, State, Tokens, WorktreeState};

use super::span;

/// Command lines to copy, the likeliest first.
pub fn commands(session: &SessionView) -> Vec<String> {
    let id = &session.id;
    let line = |(command, arguments)| format!("goal-loop {command} {id} {arguments}").trim_end().into();
    steps(session).into_iter().map(line).collect()
}

/// Commands, each with the arguments that follow the id.
fn steps(session: &SessionView) -> Vec<(&'static str, String)> {
    let bare = |command| (command, String::new());
    let mut steps = Vec::new();
    for approval in &session.approvals {
        steps.push(match approval.questions.len() {
            0 => ("approve", approval.id.to_string()),
            count => ("answer", format!("--request {}{}", approval.id, " ANSWER".repeat(count))),
        });
        steps.push(("deny", approval.id.to_string()));
    }
    let stuck = session.outbox.iter().filter(|message| message.delivery != Delivery::Queued);
    steps.extend(stuck.map(|message| ("resend", message.id.to_string())));
    let Some(goal_loop) = session.goal_loop.as_ref().filter(|it| !it.state.is_live()) else { return steps };
    if goal_loop.state == State::Paused {
        if goal_loop.over_budget {
            steps.push(("raise-budget", higher_budgets(goal_loop)));
        }
        if goal_loop.at_cap {
            steps.push(("raise-cap", goal_loop.cap.saturating_add(goal_loop.original_cap).to_string()));
        }
        if goal_loop.reason == Some(Reason::Blocked) {
            steps.push(("say", "\"YOUR ANSWER\"".into()));
        } else if !goal_loop.over_budget && !goal_loop.at_cap {
            steps.push(bare("resume"));
        }
        steps.extend(goal_loop.can_accept.then(|| bare("accept")));
    }
    steps.push(bare("report"));
    if goal_loop.state == State::Ended {
        steps.extend(session.checkpoints.then(|| bare("diff")));
        if session.worktree.as_ref().is_some_and(|worktree| worktree.state == WorktreeState::Open) {
            steps.extend([bare("apply"), bare("discard")]);
        }
    }
    steps
}

/// Flags that give each spent budget as much again.
fn higher_budgets(LoopView { budget, spend, .. }: &LoopView) -> String {
    let mut flags = Vec::new();
    if spend.time_ms >= budget.time_ms {
        flags.push(format!(
            "--max-time {}",
            span(spend.time_ms + budget.time_ms).to_string().replace(' ', "")
        ));
    }
    if spend.tokens >= budget.tokens {
        let total = spend.tokens.next_multiple_of(budget.tokens.max(1)).saturating_add(budget.tokens);
        flags.push(format!("--max-tokens {}", Tokens(total)));
    }
    if let Some(cost) = spend.cost.filter(|cost| *cost >= budget.cost) {
        flags.push(format!("--max-cost {}", (cost + budget.cost).ceil()));
    }
    if budget.finish_by.is_some_and(|at| at <= now()) {
        flags.push("--until TIME".into());
    }
    flags.join(" ")
}
