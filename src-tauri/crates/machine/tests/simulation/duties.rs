//! What the machine must do, as against what it must not: a machine that did nothing would break these.

use goal_loop_machine::*;
use goal_loop_protocol::*;

const STOP_LIMIT: Span = Span::seconds(5);

#[derive(Default)]
pub struct Duties {
    steering: Vec<String>,
    /// The agent's context has lost the steering.
    forgotten: bool,
    /// When the agent that was stopped must be gone.
    gone_by: Option<Millis>,
    /// No prompt may go out before this.
    rest_until: Millis,
    subagents_since: Option<Millis>,
    /// The turn of the last iteration, and whether it failed.
    iteration: (Option<u64>, bool),
    failure_is_untold: bool,
}

impl Duties {
    pub fn check(
        &mut self,
        input: &Input,
        before: &Session,
        after: &Session,
        output: &Output,
        settings: &Settings,
        now: Millis,
    ) {
        self.check_steering(input, before, output);
        self.check_stop(input, before, output, now);
        self.note_delays(input, before, settings, now);
        self.check_iterations(output, settings, now);
        let (Some(old), Some(new)) = (before.loop_view(), after.loop_view()) else { return };
        let has = |wanted: fn(&Effect) -> bool| output.effects.iter().any(wanted);

        let by_the_user = matches!(new.reason, Some(Reason::User | Reason::Stopped));
        if old.state.is_live() && !new.state.is_live() && !by_the_user {
            assert!(
                after.unseen && has(|effect| matches!(effect, Effect::Notify { .. })),
                "it ended quietly"
            );
        }
        if !new.state.is_live() {
            let judges = |effect: &Effect| {
                matches!(effect, Effect::StartJob { job: Job::Checks { .. } | Job::Review { .. }, .. })
            };
            assert!(!has(judges), "judging began in a loop that is not live");
        }
        match input {
            Input::User(Command::RaiseCap(_)) if old.reason == Some(Reason::Cap) && settings.enabled => {
                assert_ne!(new.reason, Some(Reason::Cap), "raising the cap did not resume");
            }
            Input::Spent(usage) if old.state != State::Ended => {
                assert_eq!(new.spend.tokens, old.spend.tokens + usage.tokens + usage.cache_reads / 10);
            }
            Input::Agent(AgentEvent::UnaskedTurn) if old.state == State::Paused => {
                assert!(has(|effect| *effect == Effect::Interrupt), "the agent works on in a paused loop");
            }
            _ => {}
        }
    }

    fn check_steering(&mut self, input: &Input, before: &Session, output: &Output) {
        self.forgotten |= matches!(input, Input::Agent(AgentEvent::Compacted));
        for fact in &output.facts {
            match fact {
                EntryBody::User { text } if before.open_loop().is_some() => self.steering.push(text.clone()),
                EntryBody::LoopStarted { .. } => (self.steering, self.forgotten) = (Vec::new(), false),
                _ => {}
            }
        }
        for effect in &output.effects {
            if let Effect::Prompt { text, .. } = effect
                && text.starts_with("[Goal Loop]")
                && std::mem::take(&mut self.forgotten)
            {
                assert!(self.steering.iter().all(|words| text.contains(words)), "steering was lost: {text}");
            }
        }
    }

    fn note_delays(&mut self, input: &Input, before: &Session, settings: &Settings, now: Millis) {
        match input {
            Input::Agent(AgentEvent::TurnEnded { turn, end: TurnEnd::Failed(fault), .. })
                if before.activity() == Activity::Turn =>
            {
                self.iteration.1 |= turn.is_some() && *turn == self.iteration.0;
                if fault.kind == FaultKind::Passing && before.is_live() {
                    self.rest_until = now + settings.timing.retry_first.0;
                }
            }
            Input::User(_) | Input::Agent(AgentEvent::UnaskedTurn) => self.rest_until = 0,
            Input::Agent(AgentEvent::Background(true)) => drop(self.subagents_since.get_or_insert(now)),
            Input::Agent(AgentEvent::Background(false) | AgentEvent::Ready) => self.subagents_since = None,
            _ => {}
        }
    }

    fn check_iterations(&mut self, output: &Output, settings: &Settings, now: Millis) {
        for fact in &output.facts {
            match fact {
                EntryBody::Checks { results, .. } => {
                    self.failure_is_untold = !results.iter().all(CheckResult::passed);
                }
                EntryBody::GoalEdited { .. } => self.failure_is_untold = false,
                EntryBody::LoopStarted { .. } => {
                    (self.failure_is_untold, self.iteration) = (false, (None, false))
                }
                EntryBody::Iteration { retry, prompt, .. } => {
                    assert!(now >= self.rest_until, "retried without a back-off");
                    assert!(*retry || !self.iteration.1, "a fault used up an iteration");
                    let overdue = |since| now >= since + settings.timing.background_wait.0;
                    assert!(self.subagents_since.is_none_or(overdue), "subagents were not waited for");
                    let untold = std::mem::take(&mut self.failure_is_untold);
                    assert!(!untold || prompt.contains("hecks fail"), "a failing check was not told");
                    let turn = output.effects.iter().find_map(|effect| match effect {
                        Effect::Prompt { turn, .. } => Some(*turn),
                        _ => None,
                    });
                    self.iteration = (turn, false);
                }
                _ => {}
            }
        }
    }

    fn check_stop(&mut self, input: &Input, before: &Session, output: &Output, now: Millis) {
        match input {
            Input::User(Command::Stop) if before.activity() == Activity::Turn => {
                self.gone_by = Some(now + STOP_LIMIT.0);
            }
            Input::Recover { .. } | Input::Tick { asleep: 1.. } => self.gone_by = None,
            _ => {}
        }
        assert!(self.gone_by.is_none_or(|limit| now <= limit), "the agent outlived Stop");
        if output.effects.contains(&Effect::CloseAgent) {
            self.gone_by = None;
        }
    }
}
