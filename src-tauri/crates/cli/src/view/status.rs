//! The status that scripts read. Its keys are a public contract.

use goal_loop_protocol::{Proof, Reason, SessionView, State};
use jiff::Timestamp;
use serde::Serialize;

#[derive(Default, Serialize)]
pub struct Status<'a> {
    id: &'a str,
    agent: &'a str,
    dir: &'a str,
    goal: Option<&'a str>,
    state: Option<State>,
    reason: Option<Reason>,
    detail: Option<&'a str>,
    iteration: u32,
    cap: Option<u32>,
    tokens: u64,
    until: Option<String>,
    proof: &'a [Proof],
    summary: Option<&'a str>,
}

impl<'a> Status<'a> {
    pub fn of(session: &'a SessionView) -> Self {
        let bare = Self { id: &session.id, agent: &session.agent, dir: &session.dir, ..Self::default() };
        let Some(goal_loop) = &session.goal_loop else { return bare };
        Self {
            goal: Some(&goal_loop.goal),
            state: Some(goal_loop.state),
            reason: goal_loop.reason,
            detail: goal_loop.detail.as_deref(),
            iteration: goal_loop.iteration,
            cap: Some(goal_loop.cap),
            tokens: goal_loop.spend.tokens,
            until: goal_loop
                .until
                .and_then(|at| Timestamp::from_millisecond(at).ok())
                .map(|at| at.to_string()),
            proof: &goal_loop.proof,
            summary: goal_loop.summary.as_deref(),
            ..bare
        }
    }
}
