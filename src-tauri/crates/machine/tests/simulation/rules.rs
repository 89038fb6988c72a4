//! What must hold in every night, judged from inputs, facts, effects and the public view alone.

use std::collections::{BTreeSet, HashMap, HashSet};

use goal_loop_machine::*;
use goal_loop_protocol::*;

use crate::night::Running;

#[derive(Default)]
pub struct Rules {
    pub reasons: BTreeSet<String>,
    /// Messages that were typed and are neither delivered nor withdrawn.
    undelivered: HashSet<String>,
    /// Messages that may have reached the agent, with the turn that carried each.
    sent: HashMap<String, u64>,
    /// The last iteration number in a prompt of this loop, and whether its turn was completed.
    iteration: (u32, bool),
    iteration_turn: Option<u64>,
    /// Since the last turn began or the goal changed.
    passed_checks: bool,
    passed_review: bool,
}

fn message_in(prompt: &str) -> Option<&str> {
    prompt.lines().last().filter(|line| line.starts_with('<'))
}

impl Rules {
    /// The agent said that it did not act on this turn, so its message may go out again.
    pub fn note_refusal(&mut self, turn: Option<u64>) {
        self.sent.retain(|_, carrier| Some(*carrier) != turn);
    }

    pub fn check_input(&mut self, input: &Input, before: &Session, after: &Session, output: &Output) {
        let text_of = |id: &u64| before.outbox.iter().find(|message| message.id == *id).unwrap().text.clone();
        match input {
            Input::User(Command::Say { text, .. }) => drop(self.undelivered.insert(text.clone())),
            Input::User(Command::Withdraw(id)) => drop(self.undelivered.remove(&text_of(id))),
            Input::User(Command::Resend(id) | Command::SendNow(id)) => drop(self.sent.remove(&text_of(id))),
            Input::Agent(AgentEvent::TurnEnded { turn, end: TurnEnd::Completed, .. })
                if *turn == self.iteration_turn =>
            {
                self.iteration.1 |= turn.is_some() && before.activity() == Activity::Turn;
            }
            Input::Agent(AgentEvent::UnaskedTurn) => {
                (self.passed_checks, self.passed_review) = (false, false)
            }
            _ => {}
        }
        for fact in &output.facts {
            self.check_fact(fact, input, after);
        }

        let (Some(old), Some(new)) = (before.loop_view(), after.loop_view()) else { return };
        if before.goal_loop.as_ref().map(|last| last.id) != after.goal_loop.as_ref().map(|last| last.id) {
            return;
        }
        assert!(new.iteration >= old.iteration, "the count fell");
        assert!(
            new.spend.tokens >= old.spend.tokens && new.spend.time_ms >= old.spend.time_ms,
            "spend was refunded"
        );
        assert!(old.state != State::Ended || new.reason == old.reason, "an ended loop was re-armed");
        let by_user = matches!(input, Input::User(_));
        assert!(by_user || (new.cap, new.budget) == (old.cap, old.budget), "limits changed without the user");
        let judges_claim = old.reason == Some(Reason::Cap) && new.iteration == old.iteration;
        assert!(
            by_user || judges_claim || old.state.is_live() || !new.state.is_live(),
            "it resumed by itself"
        );
        if let Input::Tick { asleep: 1.. } | Input::Recover { .. } = input {
            assert_eq!(new.spend.time_ms, old.spend.time_ms, "time asleep was counted as work");
        }
    }

    fn check_fact(&mut self, fact: &EntryBody, input: &Input, after: &Session) {
        match fact {
            EntryBody::User { text } => assert!(self.undelivered.remove(text), "{text} was delivered twice"),
            EntryBody::LoopStarted { .. } => {
                (self.iteration, self.iteration_turn) = ((0, false), None);
                (self.passed_checks, self.passed_review) = (false, false);
            }
            EntryBody::GoalEdited { .. } => (self.passed_checks, self.passed_review) = (false, false),
            EntryBody::Checks { phase: CheckPhase::Claim, results, .. } => {
                self.passed_checks = results.iter().all(CheckResult::passed);
            }
            EntryBody::Review { met, .. } => self.passed_review = *met,
            EntryBody::State { reason: Some(Reason::Done), proof, .. } => {
                let view = after.loop_view().unwrap();
                assert!(!proof.contains(&Proof::Checks) || self.passed_checks, "false proof of checks");
                assert!(!proof.contains(&Proof::Review) || self.passed_review, "false proof of review");
                if !matches!(input, Input::User(Command::Accept)) {
                    assert_eq!(
                        proof.contains(&Proof::Checks),
                        !view.checks.is_empty(),
                        "done without its checks"
                    );
                    assert!(
                        proof.contains(&Proof::Review) || view.review == ReviewMode::Off,
                        "done without review"
                    );
                }
            }
            _ => {}
        }
    }

    pub fn check_effect(
        &mut self,
        effect: &Effect,
        input: &Input,
        session: &Session,
        running: &Running,
        now: Millis,
    ) {
        match effect {
            Effect::StartAgent => assert!(running.agent.is_none(), "two agents"),
            Effect::StartJob { .. } => assert!(running.job.is_none(), "two jobs"),
            Effect::Allow { .. } => {
                assert!(
                    matches!(input, Input::User(Command::Answer { allow: true, .. })),
                    "allowed without consent"
                );
            }
            Effect::Watch { wait: WaitSpec { target: WaitTarget::Command(_), .. }, .. } => {
                let approved = matches!(input, Input::User(Command::Answer { allow: true, .. }));
                assert!(
                    approved || session.permissions == Permissions::Full,
                    "a command ran without approval"
                );
            }
            Effect::Prompt { turn, text } => {
                let agent = running.agent.as_ref().expect("a prompt with no agent");
                assert!(agent.ready && agent.turn.is_none(), "a prompt arrived mid-turn");
                (self.passed_checks, self.passed_review) = (false, false);
                match message_in(text) {
                    Some(message) => {
                        assert_eq!(self.sent.insert(message.into(), *turn), None, "{message} went out twice")
                    }
                    None => self.check_iteration(*turn, text, session, now),
                }
            }
            _ => {}
        }
    }

    fn check_iteration(&mut self, turn: u64, prompt: &str, session: &Session, now: Millis) {
        let LoopView { iteration, cap, goal, state, spend, budget, .. } = session.loop_view().unwrap();
        assert!(
            prompt.starts_with(&format!("[Goal Loop] iteration {iteration}/{cap}\n")),
            "not counted: {prompt}"
        );
        assert!(prompt.contains(&goal), "the goal is missing");
        assert!((1..=cap).contains(&iteration), "numbered past the cap");
        let (last, completed) = self.iteration;
        assert!(
            iteration == last + 1 || iteration == last && !completed,
            "iteration {iteration} followed {last}"
        );
        assert_eq!(state, State::Active, "a prompt from a loop that is not active");
        assert!(
            session.outbox.iter().all(|message| message.delivery != Delivery::Queued),
            "a message was passed over"
        );
        let affordable = spend.tokens < budget.tokens
            && spend.time_ms < budget.time_ms
            && spend.cost.is_none_or(|cost| cost < budget.cost)
            && budget.finish_by.is_none_or(|finish_by| now < finish_by);
        assert!(affordable, "a prompt past the budget");
        (self.iteration, self.iteration_turn) = ((iteration, false), Some(turn));
    }

    pub fn check_state(&mut self, session: &Session, running: &Running, settings: &Settings) {
        let waiting: HashSet<_> = session.outbox.iter().map(|message| message.text.clone()).collect();
        assert_eq!(waiting, self.undelivered, "a message was lost");
        let Some(view) = session.loop_view() else { return };
        self.reasons.extend(view.reason.map(|reason| reason.to_string()));
        assert_eq!(view.until.is_some(), view.state == State::Waiting, "only a wait has a deadline");
        assert_eq!(view.detail.is_some(), view.state != State::Active, "no reason is given");
        if view.state.is_live() {
            assert!(
                running.job.is_some() || session.deadline(settings).is_some(),
                "live, with nothing to wake it"
            );
            assert!(view.spend.tokens < view.budget.tokens, "live past its budget");
        }
        if view.state == State::Active {
            let at_work = running.agent.as_ref().is_some_and(|agent| !agent.ready || agent.turn.is_some());
            assert!(at_work || running.job.is_some(), "active, with nothing running");
        }
    }

    pub fn check_branch(&mut self, parent: &Session, branch: &Session) {
        self.undelivered.clear();
        let (Some(old), Some(new)) = (parent.loop_view(), branch.loop_view()) else { return };
        assert_eq!(
            (new.iteration, new.cap, new.spend, new.budget),
            (old.iteration, old.cap, old.spend, old.budget)
        );
        assert!(!new.state.is_live(), "a branch starts live");
    }

    pub fn check_morning(&self, session: &Session, running: &Running) {
        assert!(!session.is_live(), "still live, with nothing left to happen");
        assert!(
            running.agent.is_none() && running.job.is_none() && running.watch.is_none(),
            "something still runs"
        );
        assert!(!session.has_leftovers(), "something is left to do");
    }
}
