//! The state as clients see it.

use goal_loop_protocol::*;

use crate::{
    Job, Loop, Session,
    state::{Background, Link, Work},
};

pub(crate) struct Status {
    pub state: State,
    pub reason: Option<Reason>,
    pub detail: Option<String>,
    pub until: Option<Millis>,
}

impl Session {
    /// Waiting is derived from what holds the loop up, so it cannot outlast its cause.
    pub(crate) fn status(&self, goal_loop: &Loop) -> Status {
        if let Some(halt) = &goal_loop.halt {
            let mut detail = halt.detail.clone();
            if halt.reason != Reason::Review && goal_loop.can_accept() {
                detail.push_str(" The agent has claimed done, which is judged when the loop resumes.");
            }
            return Status {
                state: halt.reason.state(),
                reason: Some(halt.reason),
                detail: Some(detail),
                until: None,
            };
        }
        match self.waiting_for() {
            Some((reason, until, detail)) => Status {
                state: State::Waiting,
                reason: Some(reason),
                detail: Some(detail),
                until: Some(until),
            },
            None => Status { state: State::Active, reason: None, detail: None, until: None },
        }
    }

    fn waiting_for(&self) -> Option<(Reason, Millis, String)> {
        if let Some(request) = self.requests.first().filter(|_| self.is_idle() || self.agent_is_asking()) {
            return Some((Reason::Approval, request.approval.until, request.approval.title.clone()));
        }
        if !self.is_idle() {
            return None;
        }
        if let Some(backoff) = &self.troubles.backoff {
            return Some((backoff.reason, backoff.until, backoff.detail.clone()));
        }
        if let Background::Awaited { until } = self.background {
            return Some((Reason::Agent, until, "The agent's background subagents are at work.".into()));
        }
        self.running_wait()
            .map(|(spec, _, until)| (Reason::Agent, until, format!("The agent is waiting: {}", spec.reason)))
    }

    pub fn activity(&self) -> Activity {
        match &self.work {
            Work::Turn(turn) if turn.interrupt.is_some() => Activity::Interrupting,
            Work::Turn(_) => Activity::Turn,
            Work::Job { job: Job::Checkpoint | Job::ListChanges { .. }, .. } => Activity::Checkpoint,
            Work::Job { job: Job::Checks { .. }, .. } => Activity::Checks,
            Work::Job { job: Job::Review { .. }, .. } => Activity::Review,
            Work::Idle { .. } if matches!(self.link, Link::Starting { .. }) => Activity::Starting,
            // Its subagents are still changing the folder.
            Work::Idle { .. } if self.background != Background::None && !self.is_live() => Activity::Turn,
            Work::Idle { .. } => Activity::Idle,
        }
    }

    pub fn approvals(&self) -> Vec<Approval> {
        self.requests.iter().map(|request| request.approval.clone()).collect()
    }

    pub fn loop_view(&self) -> Option<LoopView> {
        let goal_loop = self.goal_loop.as_ref()?;
        let Status { state, reason, detail, until } = self.status(goal_loop);
        let without_output = |check: &Check| Check {
            command: check.command.clone(),
            last: check.last.as_ref().map(|last| CheckResult { output: String::new(), ..last.clone() }),
        };
        let paused = state == State::Paused;
        Some(LoopView {
            goal: goal_loop.goal.clone(),
            loop_prompt: goal_loop.loop_prompt.clone(),
            state,
            reason,
            detail,
            until,
            iteration: goal_loop.iteration,
            cap: goal_loop.cap,
            original_cap: goal_loop.original_cap,
            at_cap: paused && goal_loop.is_at_cap(),
            over_budget: paused && goal_loop.spent_budget(self.clock).is_some(),
            can_accept: goal_loop.can_accept(),
            budget: goal_loop.budget,
            spend: goal_loop.spend,
            checks: goal_loop.checks.iter().map(without_output).collect(),
            review: goal_loop.review,
            reviewer: goal_loop.reviewer.clone(),
            fallback: goal_loop.fallback.clone(),
            fresh: goal_loop.fresh,
            proof: goal_loop.proof.clone(),
            summary: goal_loop.summary.clone(),
            started_at: goal_loop.started_at,
        })
    }
}
