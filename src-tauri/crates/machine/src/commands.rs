//! What a person can do.

use goal_loop_protocol::*;

use crate::{
    Command, Job, Loop, LoopChanges, Step,
    goal::Topic,
    state::{CheckpointDue, Presence, Why},
};

const GOAL_REWRITTEN: &str = "(Then the user rewrote the goal, so it wins over the words before this line.)";

impl Step<'_> {
    pub(crate) fn command(&mut self, command: Command) -> ApiResult<()> {
        self.session.presence = Presence::Here;
        self.session.unseen = false;
        match command {
            Command::StartLoop { changes, unattended } => self.start_loop(changes, unattended)?,
            Command::EditLoop(changes) => self.edit_loop(changes)?,
            Command::Say { text, now } => self.say(text, now)?,
            Command::SendNow(id) => self.send_now(id)?,
            Command::Withdraw(id) => self.withdraw(id)?,
            Command::Resend(id) => self.resend(id)?,
            Command::Interrupt => self.interrupt_by_user(),
            Command::Pause => self.pause_by_user()?,
            Command::Resume => self.resume_by_user()?,
            Command::Stop => self.stop()?,
            Command::RaiseCap(cap) => self.raise_cap(cap)?,
            Command::Accept => self.accept()?,
            Command::Answer { approval, allow, answers } => self.answer(approval, allow, answers)?,
            Command::HandOver(agent) => self.hand_over_by_user(agent)?,
            Command::Configure { permissions, model, checkpoints } => {
                self.configure(permissions, model, checkpoints);
            }
            Command::MarkSeen => {}
        }
        Ok(())
    }

    fn require_open_loop(&mut self) -> ApiResult<&mut Loop> {
        match &mut self.session.goal_loop {
            Some(goal_loop) if goal_loop.is_open() => Ok(goal_loop),
            Some(_) => Err(ApiError::refused("This session's loop has ended. Start a new one to do more.")),
            None => Err(ApiError::refused("This session has no loop. Start one with a goal.")),
        }
    }

    fn start_loop(&mut self, changes: LoopChanges, unattended: bool) -> ApiResult<()> {
        self.require_enabled()?;
        if self.session.open_loop().is_some() {
            return Err(ApiError::refused("This session has an open loop. Edit its goal, or stop it first."));
        }
        self.begin_loop(changes, None)?;
        self.outdate_turn();
        if unattended {
            self.session.presence = Presence::NoTerminal;
        }
        Ok(())
    }

    fn outdate_turn(&mut self) {
        if let Some(turn) = self.session.turn_mut() {
            turn.outdated = true;
        }
    }

    fn edit_loop(&mut self, changes: LoopChanges) -> ApiResult<()> {
        let now = self.now;
        let goal_loop = self.require_open_loop()?;
        let before = goal_loop.clone();
        goal_loop.change(changes)?;
        let after = goal_loop.clone();

        if after.goal != before.goal {
            goal_loop.origin = None;
            if goal_loop.steering.last().is_some_and(|last| last != GOAL_REWRITTEN) {
                goal_loop.steering.push(GOAL_REWRITTEN.into());
            }
            goal_loop.forget(Topic::Review);
            goal_loop
                .tell(Topic::Goal, "The user has changed the goal. The text above replaces the old one.");
        }
        if after.goal != before.goal || after.check_commands() != before.check_commands() {
            goal_loop.void_claim();
            goal_loop.forget(Topic::Checks);
            goal_loop.checks_due = true;
            goal_loop.tallies = Default::default();
            self.cancel_judging();
            self.outdate_turn();
            self.out
                .facts
                .push(EntryBody::GoalEdited { checks: after.check_commands(), goal: after.goal.clone() });
        }

        let was_held = (before.reason() == Some(Reason::Cap) || before.is_at_cap()) && after.cap > before.cap
            || before.reason() == Some(Reason::Budget) && after.spent_budget(now).is_none();
        if was_held && !after.is_live() && self.world.settings.enabled {
            self.resume();
        }
        Ok(())
    }

    fn raise_cap(&mut self, cap: u32) -> ApiResult<()> {
        let present = self.require_open_loop()?.cap;
        if cap <= present {
            return Err(ApiError::invalid(format!("The cap is already {present}. Give a higher number.")));
        }
        let options = LoopOptions { cap: Some(cap), ..Default::default() };
        self.edit_loop(LoopChanges { options, finish_by: None })
    }

    fn interrupt_by_user(&mut self) {
        if self.session.is_live() {
            self.pause(Reason::User, "You interrupted it. Your next message resumes the loop.");
            self.set_resumed_by_message(true);
        }
        // Or a message that is still waiting for its checkpoint or its agent would start a turn after all.
        self.hold_messages();
        self.halt_work(Why::User);
    }

    fn set_resumed_by_message(&mut self, until_message: bool) {
        if let Some(halt) = self.session.open_loop_mut().and_then(|goal_loop| goal_loop.halt.as_mut()) {
            halt.until_message = until_message;
        }
    }

    fn pause_by_user(&mut self) -> ApiResult<()> {
        if matches!(self.require_open_loop()?.reason(), None | Some(Reason::User)) {
            self.pause(Reason::User, "You paused it. Resume to carry on.");
        }
        Ok(())
    }

    fn resume_by_user(&mut self) -> ApiResult<()> {
        self.require_enabled()?;
        let now = self.now;
        let goal_loop = self.require_open_loop()?;
        if goal_loop.is_live() {
            // Resume on a waiting loop means "try now".
            self.end_backoff();
            return Ok(());
        }
        if goal_loop.is_at_cap() {
            let (cap, more) = (goal_loop.cap, goal_loop.cap.saturating_add(goal_loop.original_cap));
            let message = format!(
                "The loop has used all {cap} of its iterations. Allow more with `goal-loop raise-cap ID {more}`."
            );
            return Err(ApiError::new(ErrorCode::AtCap, message));
        }
        if let Some(spent) = goal_loop.spent_budget(now) {
            return Err(ApiError::new(ErrorCode::OverBudget, format!("{spent} Raise it to carry on.")));
        }
        self.resume();
        Ok(())
    }

    fn stop(&mut self) -> ApiResult<()> {
        self.require_open_loop()?;
        self.end_loop(Reason::Stopped, "You stopped it.");
        self.hold_messages();
        self.interrupt(Why::Stop);
        if self.session.turn().is_none() {
            self.close_agent();
        }
        Ok(())
    }

    fn accept(&mut self) -> ApiResult<()> {
        let idle = self.session.turn().is_none();
        if !(self.require_open_loop()?.can_accept() && idle) {
            return Err(ApiError::refused("There is no claim to accept. Resume the loop, or stop it."));
        }
        self.finish(false, "You accepted the agent's claim.");
        Ok(())
    }

    fn hand_over_by_user(&mut self, agent: String) -> ApiResult<()> {
        if agent == self.session.agent {
            return Err(ApiError::invalid(format!(
                "This session already runs on {agent}. Name another agent."
            )));
        }
        let goal_loop = self.require_open_loop()?;
        goal_loop.first_choice = (agent.clone(), None);
        goal_loop.limited.retain(|(name, _)| *name != agent);
        self.lose_turn(Why::HandOver);
        self.hand_over(agent, "at your request");
        Ok(())
    }

    fn configure(
        &mut self,
        permissions: Option<Permissions>,
        model: Option<String>,
        checkpoints: Option<bool>,
    ) {
        let session = &mut self.session;
        let launch = (session.permissions, session.model.clone());
        session.permissions = permissions.unwrap_or(session.permissions);
        if let Some(model) = model {
            session.model = Some(model).filter(|model| !model.is_empty());
        }
        if launch != (session.permissions, session.model.clone()) {
            self.outdate_agent();
        }
        if let Some(on) = checkpoints.filter(|on| *on != self.session.checkpoints) {
            let was_saving = self.session.job() == Some(&Job::Checkpoint);
            if was_saving {
                self.cancel_job();
            }
            self.session.checkpoints = on;
            self.session.checkpoint_due = on.then(|| CheckpointDue::new(None, "On turning checkpoints on"));
            // An old tree would pass for the present one.
            self.session.tree = None;
            if let Some(goal_loop) = self.session.open_loop_mut() {
                goal_loop.has_unsaved_work |= goal_loop.base_tree.is_some();
                // That checkpoint might have shown a change.
                goal_loop.checks_passed &= !was_saving;
            }
        }
    }
}
