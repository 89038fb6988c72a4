//! How a loop begins, pauses, resumes, ends, survives a restart and branches.

use goal_loop_protocol::*;

use crate::{
    Effect, Job, LoopChanges, Session, Step,
    goal::{Halt, Loop, Memory, Tallies, Topic},
    state::{After, Background, CheckpointDue, Link, Troubles, Why},
};

pub(crate) const SWITCHED_OFF: &str =
    "Goal loop is switched off in the settings. Switch it on to run a loop.";

/// The title of the notification for a pause.
pub fn pause_title(reason: Reason) -> String {
    format!("Loop {}", describe_state(State::Paused, Some(reason)))
}

impl Step<'_> {
    pub(crate) fn require_enabled(&self) -> ApiResult<()> {
        if self.world.settings.enabled { Ok(()) } else { Err(ApiError::refused(SWITCHED_OFF)) }
    }

    pub(crate) fn begin_loop(&mut self, changes: LoopChanges, origin: Option<String>) -> ApiResult<()> {
        let id = self.session.next_ticket();
        let mut goal_loop = Loop::new(id, &self.session, self.world.settings, self.now);
        goal_loop.change(changes)?;
        goal_loop.original_cap = goal_loop.cap;
        self.out
            .facts
            .push(EntryBody::LoopStarted { goal: goal_loop.goal.clone(), by_agent: origin.is_some() });
        goal_loop.origin = origin;

        let session = &mut self.session;
        session.goal_loop = Some(goal_loop);
        session.hushed = false;
        session.unseen = false;
        session.troubles = Troubles::default();
        session.recorded = Some((State::Active, None));
        // A checkpoint that the last loop still owes must not take a number in this one.
        if let Some(due) = &mut session.checkpoint_due {
            due.iteration = None;
        }
        Ok(())
    }

    /// A pause that the user did not ask for also tells them.
    pub(crate) fn pause(&mut self, reason: Reason, detail: impl Into<String>) {
        let Some(goal_loop) = self.session.open_loop_mut() else { return };
        let detail = detail.into();
        goal_loop.halt =
            Some(Halt { reason, detail: detail.clone(), until_message: reason == Reason::Blocked });
        self.session.troubles.backoff = None;
        if reason != Reason::User {
            self.alert(pause_title(reason), detail);
        }
    }

    pub(crate) fn resume(&mut self) {
        // The user may have changed the folder meanwhile, unless the pause fell within one review.
        let in_review = matches!(self.session.job(), Some(Job::Review { .. }));
        let Some(goal_loop) = self.session.open_loop_mut() else { return };
        goal_loop.halt = None;
        goal_loop.tallies = Tallies::default();
        goal_loop.limited.clear();
        goal_loop.checks_passed &= in_review;
        if let Some(claim) = &mut goal_loop.claim {
            claim.failed_reviews = 0;
        }
        self.session.troubles = Troubles::default();
        self.release_messages();
        if self.session.turn().is_none() {
            self.session.want_checkpoint(After::Work, "On resuming");
        }
    }

    pub(crate) fn end_loop(&mut self, reason: Reason, detail: &str) {
        self.cancel_wait();
        self.cancel_judging();
        self.drop_own_requests();
        let Some(goal_loop) = self.session.open_loop_mut() else { return };
        match reason {
            Reason::Done => goal_loop.judge_round(Verdict::Done),
            _ if goal_loop.claim.is_some() => goal_loop.void_claim(),
            _ if goal_loop.round.as_ref().is_some_and(|round| round.verdict.is_some()) => {}
            _ => goal_loop.judge_round(Verdict::Interrupted),
        }
        goal_loop.claim = None;
        self.settle_round();
        if let Some(goal_loop) = self.session.open_loop_mut() {
            goal_loop.halt = Some(Halt { reason, detail: detail.into(), until_message: false });
        }
        self.session.hushed = true;
        self.session.troubles.backoff = None;
    }

    pub(crate) fn alert(&mut self, title: String, body: String) {
        self.session.unseen = true;
        self.out.effects.push(Effect::Notify { title, body });
    }

    pub(crate) fn abandoned(&mut self) {
        if self.session.is_live() {
            self.pause(Reason::User, "The `goal-loop run` that started it was ended. Resume to carry on.");
            self.hold_messages();
            self.halt_work(Why::User);
        }
    }

    pub(crate) fn recover(&mut self, resuming: bool) {
        self.drop_processes();
        self.hold_messages();
        if self.session.is_live() {
            self.pause(Reason::Interrupted, "Goal Loop was closed while this loop ran. Resume to carry on.");
        }
        if resuming {
            self.out.effects.retain(|effect| !matches!(effect, Effect::Notify { .. }));
        }
    }

    /// Forgets all that was running, for a state whose processes do not exist.
    fn drop_processes(&mut self) {
        self.session.link = Link::Down;
        self.session.background = Background::None;
        self.session.troubles.backoff = None;
        self.deny_all_requests();
        self.cancel_job();
        self.lose_turn(Why::User);
        if self.session.open_loop().is_some_and(|goal_loop| goal_loop.wait.is_some()) {
            self.end_wait("Your wait was cut short by a restart. Check again whether it is needed.".into());
        }
    }

    /// Closes the agent, so that the next prompt begins a new conversation with a brief.
    pub(crate) fn new_context(&mut self) {
        self.close_agent();
        self.session.conversation = None;
        self.session.context_used = false;
        if let Some(goal_loop) = self.session.open_loop_mut() {
            goal_loop.memory = Memory::Blank;
        }
    }

    pub(crate) fn restored(&mut self, tree: String, name: &str) {
        self.out.notice(Level::Info, format!("The folder was restored to checkpoint {name}."));
        self.record_checkpoint(tree, CheckpointDue::new(None, format!("After restoring {name}")), false);
        if let Some(goal_loop) = self.session.open_loop_mut() {
            goal_loop.void_claim();
            let text = format!("The user restored the folder to checkpoint {name}, which undid later work.");
            goal_loop.tell(Topic::Folder, text);
        }
    }

    pub(crate) fn record_state_change(&mut self) {
        let Some(goal_loop) = &self.session.goal_loop else { return };
        let status = self.session.status(goal_loop);
        let state = Some((status.state, status.reason));
        if self.session.recorded != state {
            self.out.facts.push(EntryBody::State {
                state: status.state,
                reason: status.reason,
                detail: status.detail,
                until: status.until,
                proof: goal_loop.proof.clone(),
            });
            self.session.recorded = state;
        }
    }
}

impl Session {
    /// A copy that carries the goal, the count and the spend, with its loop paused. `conversation` is
    /// the agent's own fork; without one the copy begins a new conversation with a brief.
    pub fn branch(
        &self,
        conversation: Option<String>,
        now: Millis,
        world: crate::World,
    ) -> (Self, Vec<EntryBody>) {
        let mut step = Step { session: self.clone(), now, world, out: Default::default() };
        step.session.requests.clear();
        step.drop_processes();
        step.session.outbox.clear();
        step.session.unseen = false;
        step.session.clock = now;
        match conversation {
            Some(_) => step.session.conversation = conversation,
            None => step.new_context(),
        }
        step.pause(Reason::User, "This is a new branch. Resume to carry on from here.");
        step.record_state_change();
        (step.session, step.out.facts)
    }

    /// What to show when the store cannot be written: nothing runs, and the loop is paused.
    pub fn halted_by(&self, detail: &str, now: Millis, world: crate::World) -> Self {
        let mut step = Step { session: self.clone(), now, world, out: Default::default() };
        step.drop_processes();
        step.hold_messages();
        step.pause(Reason::Error, detail);
        step.session
    }
}
