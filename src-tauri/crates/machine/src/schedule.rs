//! Picks the next piece of work from the state alone. The order is the table in the crate's docs.

use goal_loop_protocol::*;

use crate::{
    Job, Loop, Step,
    goal::{Memory, Phase, Round, Topic},
    prompts,
    state::{After, Background, Cause, CheckpointDue},
};

const QUICK_CHECK: Span = Span::seconds(60);

impl Step<'_> {
    pub(crate) fn schedule(&mut self) {
        if !self.session.is_idle() || self.take_checkpoint() {
            return;
        }
        match self.session.next_message().cloned() {
            Some(message) => self.deliver(message),
            None => self.advance_loop(),
        }
    }

    fn take_checkpoint(&mut self) -> bool {
        let session = &mut self.session;
        if !session.checkpoints {
            return false;
        }
        let message = session.next_message().map(|message| message.id);
        let may_prompt = session.troubles.backoff.is_none();
        let message_is_new = may_prompt && message.is_some() && message != session.saved_for;
        let lacks_base = (session.is_live() || message_is_new)
            && session.open_loop().is_some_and(|open| open.base_tree.is_none());
        let turn_is_next = may_prompt && (lacks_base || message.is_some());
        if lacks_base && session.open_loop().is_some_and(Loop::began_unsaved) {
            session.want_checkpoint(After::Work, "Part-way through the loop");
        } else if lacks_base {
            session.checkpoint_due = Some(CheckpointDue::new(Some(0), "Before the loop"));
        } else if message_is_new {
            session.want_checkpoint(After::Work, "Before your message");
        }
        if session.checkpoint_due.is_none() {
            return false;
        }
        if turn_is_next {
            session.saved_for = message;
            // The agent starts up while the folder is scanned.
            self.agent_is_ready();
        }
        self.start_job(Job::Checkpoint);
        true
    }

    fn deliver(&mut self, OutboxMessage { id, text, .. }: OutboxMessage) {
        if self.session.troubles.backoff.is_some() || !self.prepare_prompt() {
            return;
        }
        self.cancel_wait();
        self.session.hushed = false;
        let mut prompt = text.clone();
        let mut answers_block = false;
        if let Some(goal_loop) = self.session.open_loop_mut() {
            goal_loop.void_claim();
            answers_block = goal_loop.answering_block;
            if goal_loop.memory == Memory::Blank {
                prompt = prompts::briefed_message(goal_loop, &text);
            }
        }
        self.begin_turn(Cause::Message { id, text, answers_block }, Some(prompt));
    }

    /// Gets the agent and its brief ready, and says whether both are.
    fn prepare_prompt(&mut self) -> bool {
        let ready = self.agent_is_ready();
        if let Some(goal_loop) = self.session.open_loop()
            && goal_loop.memory == Memory::Blank
            && let (Some(from), Some(to)) = (&goal_loop.base_tree, &self.session.tree)
            && goal_loop.changes.as_ref().is_none_or(|(listed, _)| listed != to)
        {
            self.start_job(Job::ListChanges { from: from.clone(), to: to.clone() });
            return false;
        }
        ready
    }

    fn advance_loop(&mut self) {
        let Some(goal_loop) = self.session.open_loop() else { return };
        if matches!(self.session.background, Background::Awaited { .. }) || !self.session.requests.is_empty()
        {
            return;
        }
        if goal_loop.claim.is_some() {
            return self.judge_claim();
        }
        if let Some(job) = quick_checks(goal_loop) {
            return self.start_job(job);
        }
        if goal_loop.phase() == Some(Phase::Finished) {
            self.settle_round();
        }

        let Some(goal_loop) = self.session.open_loop().filter(|goal_loop| goal_loop.is_live()) else {
            return;
        };
        if goal_loop.is_at_cap() {
            let detail =
                format!("It has used all {} of its iterations. Raise the cap to carry on.", goal_loop.cap);
            return self.pause(Reason::Cap, detail);
        }
        if goal_loop.stall > 0 && goal_loop.tallies.empty_iterations >= goal_loop.stall {
            let detail = format!(
                "{} iterations in a row brought nothing new. Steer the agent or edit the goal, then resume.",
                goal_loop.stall
            );
            return self.pause(Reason::Stalled, detail);
        }
        match &goal_loop.wait {
            Some(wait) if wait.running.is_none() => {
                self.offer_wait(&wait.spec.clone());
                // The request may have been denied on the spot.
                self.schedule();
            }
            None if self.session.troubles.backoff.is_none() => self.send_iteration(),
            _ => {}
        }
    }

    fn judge_claim(&mut self) {
        let subagents_run = self.session.background != Background::None;
        let Some(goal_loop) = self.session.open_loop_mut() else { return };
        let explicit = goal_loop.claim.as_ref().is_some_and(|claim| claim.explicit);
        if !explicit && (goal_loop.review != ReviewMode::EveryTurn || subagents_run) {
            goal_loop.claim = None;
            return self.advance_loop();
        }
        if !goal_loop.is_live() {
            return;
        }
        if subagents_run {
            // They could change the folder after it had been proven.
            let text =
                "The background subagents were overdue, and were ended so that the claim can be judged.";
            goal_loop.tell(Topic::Wait, text);
            self.out.notice(Level::Warning, text);
            self.close_agent();
            self.schedule();
        } else if !goal_loop.checks.is_empty() && !goal_loop.checks_passed {
            let commands = goal_loop.check_commands();
            self.start_job(Job::Checks { phase: CheckPhase::Claim, commands });
        } else if goal_loop.review == ReviewMode::Off {
            let detail =
                if goal_loop.checks_passed { "All checks passed." } else { "Nothing verified the claim." };
            self.finish(false, detail);
        } else {
            let agent = goal_loop.reviewer.clone().unwrap_or_else(|| self.session.agent.clone());
            if self.session.troubles.backoff.is_none() {
                self.start_job(Job::Review { agent });
            }
        }
    }

    fn send_iteration(&mut self) {
        let wants_fresh = self.session.open_loop().is_some_and(|open| open.fresh && open.round.is_none());
        if wants_fresh && self.session.context_used {
            self.new_context();
        }
        if !self.prepare_prompt() {
            return;
        }
        let Some(goal_loop) = self.session.open_loop_mut() else { return };
        goal_loop.answering_block = false;
        let retry = goal_loop.round.is_some();
        if !retry {
            goal_loop.iteration += 1;
        }
        let prompt = prompts::iteration(goal_loop);
        let earlier = goal_loop.round.take();
        goal_loop.round = Some(Round {
            phase: Phase::Sent,
            novel: earlier.as_ref().is_some_and(|round| round.novel),
            stuck: false,
            verdict: None,
            summary: String::new(),
            news: std::mem::take(&mut goal_loop.news),
            spend_before: earlier.map_or(goal_loop.spend, |round| round.spend_before),
        });
        let (number, cap) = (goal_loop.iteration, goal_loop.cap);
        self.out.facts.push(EntryBody::Iteration { number, cap, retry, prompt: prompt.clone() });
        self.begin_turn(Cause::Iteration, Some(prompt));
    }
}

/// The baseline, or the checks that are quick enough to run between turns.
fn quick_checks(goal_loop: &Loop) -> Option<Job> {
    let is_quick = |check: &&Check| check.last.as_ref().is_none_or(|last| last.time_ms < QUICK_CHECK.0);
    let commands: Vec<_> =
        goal_loop.checks.iter().filter(is_quick).map(|check| check.command.clone()).collect();
    let phase = if goal_loop.iteration == 0 { CheckPhase::Baseline } else { CheckPhase::Quick };
    (goal_loop.is_live() && goal_loop.checks_due && !commands.is_empty())
        .then_some(Job::Checks { phase, commands })
}
