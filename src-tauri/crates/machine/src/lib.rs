//! The rules of a session and its loop. No clock, file or socket is touched here: an input and the
//! time go in, and the next state, the facts to record and the effects to carry out come back.
//!
//! A session does one piece of [`state::Work`] at a time. Inputs only note what happened. After each,
//! `schedule` picks the next piece of work from the state alone, taking the first that applies:
//!
//! | Condition | Next |
//! |---|---|
//! | a turn, a wait or the checks have ended, or the user is about to begin a turn | checkpoint |
//! | a message is queued | deliver it |
//! | background subagents run, or a request is open | wait |
//! | the agent has claimed done | all checks, then the reviewer, then `ended(done)` |
//! | the folder has changed | the quick checks |
//! | an iteration has finished | record its verdict |
//! | at the cap, or stalled | pause |
//! | a declared wait, a usage limit or a back-off | wait |
//! | otherwise | the same iteration again if it failed, or else the next |
//!
//! Turns, jobs and waits carry a ticket, so a stale or repeated input is a no-op.

mod approvals;
mod clock;
mod commands;
mod faults;
mod goal;
mod io;
mod lifecycle;
mod outbox;
mod prompts;
mod proof;
mod schedule;
mod state;
mod tools;
mod turns;
mod view;

use goal_loop_protocol::{ApiResult, Millis};

pub use goal::Loop;
pub use io::*;
pub use lifecycle::pause_title;
pub use prompts::{Evidence, describe_changes, review_prompt};
pub use state::Session;

/// One input being applied.
struct Step<'a> {
    session: Session,
    now: Millis,
    world: World<'a>,
    out: Output,
}

impl Session {
    /// The caller must store the new state and the facts before it carries out any effect.
    /// A refused input changes nothing.
    pub fn step(&self, input: Input, now: Millis, world: World) -> ApiResult<(Session, Output)> {
        let mut step = Step { session: self.clone(), now, world, out: Output::default() };
        step.pass_time(&input);
        step.apply(input)?;
        step.enforce_limits();
        step.schedule();
        step.record_state_change();
        Ok((step.session, step.out))
    }
}

impl Step<'_> {
    fn apply(&mut self, input: Input) -> ApiResult<()> {
        match input {
            Input::User(command) => return self.command(command),
            Input::Tool(call) => return self.tool_call(call),
            Input::Agent(event) => self.agent_event(event),
            Input::JobDone { ticket, outcome } => self.job_done(ticket, outcome),
            Input::ReviewerAlive { tool_ended } => self.reviewer_alive(tool_ended),
            Input::Spent(usage) => self.spend(usage),
            Input::Woken { ticket, news } => self.wake(ticket, news),
            Input::Tick { .. } => self.fire_deadlines(),
            Input::Saved { tree, label } => {
                self.record_checkpoint(tree, state::CheckpointDue::new(None, label), true)
            }
            Input::Restored { tree, name } => self.restored(tree, &name),
            Input::EnvironmentChanged => self.outdate_agent(),
            Input::Abandoned => self.abandoned(),
            Input::Recover { resuming } => self.recover(resuming),
        }
        Ok(())
    }
}
