//! What each kind of failure leads to.

use goal_loop_protocol::*;

use crate::{
    Step,
    goal::Topic,
    state::{After, Backoff, Troubles},
};

const MAX_FAILED_DELIVERIES: u32 = 3;
const MAX_SETBACKS: u32 = 3;
const MAX_BRIEF_LIMITS: u32 = 10;
const DELIVERY_DELAY: Span = Span::seconds(1);
const FARTHEST_RESET: Span = Span::hours(12);
const MESSAGE_BYTES: usize = 2000;

impl Step<'_> {
    /// The session's own agent could not start, or its turn failed.
    pub(crate) fn handle_fault(&mut self, Fault { kind, message }: Fault) {
        let (kind, message) = (self.count_limit(kind), head(message.trim(), MESSAGE_BYTES));
        match kind {
            FaultKind::Overflow | FaultKind::ConversationLost => {
                self.out
                    .notice(Level::Warning, format!("{message}\nThe work goes on in a new conversation."));
                self.new_context();
            }
            _ if !self.session.is_live() => self.out.notice(Level::Error, &message),
            // The wait or the pause that follows says it.
            FaultKind::Passing | FaultKind::SignIn => {}
            FaultKind::Limit { .. } | FaultKind::Delivery => self.out.notice(Level::Warning, &message),
        }
        if !self.session.is_live() {
            // Nothing is retried for a person who is there, except a message that has yet to arrive.
            if self.session.next_message().is_some() {
                self.delivery_failed(&message);
            }
            return;
        }
        match kind {
            FaultKind::Limit { resets_at } => self.agent_limited(resets_at, Reason::Error),
            FaultKind::Passing => self.retry_later(&message, Reason::Error),
            FaultKind::SignIn => self.agent_unusable(format!("{message}\nThen resume the loop.")),
            FaultKind::Overflow => self.setback("The context overflowed"),
            FaultKind::ConversationLost | FaultKind::Delivery => self.delivery_failed(&message),
        }
    }

    /// A reset that has passed, or that is just ahead time after time, is none: the fault is a passing one.
    pub(crate) fn count_limit(&mut self, kind: FaultKind) -> FaultKind {
        let FaultKind::Limit { resets_at } = kind else { return kind };
        self.session.troubles.limits += 1;
        let keeps_moving = self.session.troubles.limits > MAX_BRIEF_LIMITS;
        let least = if keeps_moving { self.world.settings.timing.retry_longest.0 } else { 0 };
        if resets_at > self.now + least { kind } else { FaultKind::Passing }
    }

    pub(crate) fn went_silent(&mut self) {
        self.out.notice(Level::Warning, "The agent went silent, so its turn was interrupted.");
        self.close_agent();
        if let Some(goal_loop) = self.session.open_loop_mut() {
            let text = "Your last turn went silent and was interrupted. Run long commands in the background.";
            goal_loop.tell(Topic::Trouble, text);
        }
        self.setback("The agent went silent");
    }

    fn setback(&mut self, what: &str) {
        let Some(goal_loop) = self.session.open_loop_mut().filter(|goal_loop| goal_loop.is_live()) else {
            return;
        };
        goal_loop.tallies.setbacks += 1;
        if goal_loop.tallies.setbacks >= MAX_SETBACKS {
            let detail = format!(
                "{what}, the third such setback in one iteration. Read the transcript for the cause, then \
                 steer the agent or resume."
            );
            self.give_up(Reason::Error, detail);
        }
    }

    fn delivery_failed(&mut self, message: &str) {
        self.close_agent();
        self.session.troubles.failed_deliveries += 1;
        if self.session.troubles.failed_deliveries < MAX_FAILED_DELIVERIES {
            return self.back_off(
                Reason::Retry,
                self.now + DELIVERY_DELAY.0,
                format!("Trying again. {message}"),
            );
        }
        let agent = &self.session.agent;
        self.agent_unusable(format!(
            "{agent} failed {MAX_FAILED_DELIVERIES} times in a row. {message}\nCheck it with `goal-loop doctor`, \
             then resume."
        ));
    }

    /// A broken fallback must not cost the night when another agent is free, or will be.
    fn agent_unusable(&mut self, detail: String) {
        self.close_agent();
        let (now, agent) = (self.now, self.session.agent.clone());
        let another_returns = self.session.open_loop().is_some_and(|goal_loop| {
            let returns =
                |name: &String| *name != agent && goal_loop.free_at(name, now) <= now + FARTHEST_RESET.0;
            goal_loop.is_live() && goal_loop.first_choice.0 != agent && goal_loop.agents().any(returns)
        });
        if another_returns {
            self.out.notice(Level::Warning, detail);
            self.agent_limited(Millis::MAX, Reason::Error)
        } else {
            self.give_up(Reason::Error, detail)
        }
    }

    pub(crate) fn give_up(&mut self, reason: Reason, detail: String) {
        self.hold_messages();
        self.session.troubles = Troubles::default();
        if self.session.is_live() {
            self.pause(reason, detail);
        }
    }

    fn back_off(&mut self, reason: Reason, until: Millis, detail: String) {
        self.session.troubles.backoff = Some(Backoff { reason, until, detail });
    }

    /// It may have lasted hours, in which the user has had the folder.
    pub(crate) fn end_backoff(&mut self) {
        if self.session.troubles.backoff.take().is_some() {
            self.session.want_checkpoint(After::Waiting, "After waiting");
            // Only a checkpoint can show that the folder is still the one that the checks passed.
            let can_tell = self.session.checkpoints;
            if let Some(goal_loop) = self.session.open_loop_mut() {
                goal_loop.checks_passed &= can_tell;
            }
        }
    }

    /// Backs off from a passing fault, and pauses with `reason` when it does not pass.
    pub(crate) fn retry_later(&mut self, message: &str, reason: Reason) {
        let Timing { retry_first, retry_longest, retry_for, .. } = self.world.settings.timing;
        let troubles = &mut self.session.troubles;
        let since = *troubles.failing_since.get_or_insert(self.now);
        if self.now - since >= retry_for.0 {
            let detail =
                format!("The provider has failed for {retry_for}: {message}\nResume when it is back.");
            return self.give_up(reason, detail);
        }
        let delay = retry_first.0.saturating_mul(1 << troubles.retries.min(20)).min(retry_longest.0);
        troubles.retries += 1;
        self.back_off(Reason::Retry, self.now + delay, format!("The provider is failing: {message}"));
    }

    /// Moves to an agent that is not limited, or else waits for the earliest reset.
    pub(crate) fn agent_limited(&mut self, resets_at: Millis, reason: Reason) {
        let (now, present) = (self.now, self.session.agent.clone());
        let Some(goal_loop) = self.session.open_loop_mut() else { return };
        goal_loop.limited.retain(|(name, _)| *name != present);
        goal_loop.limited.push((present.clone(), resets_at));

        let agents = [&present].into_iter().chain(goal_loop.agents());
        let Some((until, agent)) =
            agents.map(|agent| (goal_loop.free_at(agent, now), agent.clone())).min_by_key(|(at, _)| *at)
        else {
            return;
        };
        if agent != present && until - now <= FARTHEST_RESET.0 {
            let why = if resets_at == Millis::MAX { "does not work" } else { "hit its usage limit" };
            self.hand_over(agent.clone(), &format!("because {present} {why}"));
        }
        if until > now {
            self.wait_for_reset(&agent, until, reason);
        }
    }

    pub(crate) fn wait_for_reset(&mut self, agent: &str, until: Millis, reason: Reason) {
        if until - self.now > FARTHEST_RESET.0 {
            let left = Span(until - self.now).rounded();
            let detail = format!(
                "The usage limit of {agent} resets in {left}. Resume then, or hand the loop over to another agent."
            );
            return self.give_up(reason, detail);
        }
        self.forget_all_but_limits();
        self.back_off(
            Reason::Limit,
            until,
            format!("The usage limit of {agent} is reached. The loop goes on at the reset."),
        );
    }

    pub(crate) fn hand_over(&mut self, agent: String, why: &str) {
        self.new_context();
        self.out.notice(Level::Info, format!("Handed over from {} to {agent} {why}.", self.session.agent));
        let first_choice = self.session.open_loop().map(|goal_loop| goal_loop.first_choice.clone());
        self.session.model = first_choice.filter(|(name, _)| *name == agent).and_then(|(_, model)| model);
        self.session.agent = agent;
        self.forget_all_but_limits();
    }

    fn forget_all_but_limits(&mut self) {
        self.end_backoff();
        self.session.troubles = Troubles { limits: self.session.troubles.limits, ..Troubles::default() };
    }
}
