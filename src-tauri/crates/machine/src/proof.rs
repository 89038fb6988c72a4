//! Checkpoints, checks and the reviewer: what makes `done` mean something.

use goal_loop_protocol::*;

use crate::{
    Job, JobOutcome, Step,
    goal::{Phase, Topic},
    prompts,
    state::{After, CheckpointDue, Troubles, Work},
};

const MAX_REJECTIONS: u32 = 3;
const MAX_FAILED_REVIEWS: u32 = 2;
const REASON_BYTES: usize = 4000;
const KEPT_OUTPUT_BYTES: usize = 3000;
const HISTORY_LENGTH: usize = 5;

impl Step<'_> {
    /// Calls for a checkpoint, which then tells whether it did.
    pub(crate) fn folder_may_have_changed(&mut self, by_iteration: bool) {
        // One that is under way may have passed the changed files already.
        if self.session.job() == Some(&Job::Checkpoint) {
            self.cancel_job();
        }
        let session = &mut self.session;
        if !session.checkpoints {
            if let Some(goal_loop) = session.open_loop_mut() {
                goal_loop.checks_due = true;
            }
            return;
        }
        let iteration =
            session.goal_loop.as_ref().filter(|_| by_iteration).map(|goal_loop| goal_loop.iteration);
        match iteration.filter(|number| *number > 0) {
            Some(number) => {
                session.checkpoint_due =
                    Some(CheckpointDue::new(Some(number), format!("After iteration {number}")));
            }
            None => session.want_checkpoint(After::Work, "After a turn"),
        }
    }

    /// An unchanged folder is recorded again only when `always` is set.
    pub(crate) fn record_checkpoint(
        &mut self,
        tree: String,
        CheckpointDue { iteration, label, after }: CheckpointDue,
        mut always: bool,
    ) {
        let changed = self.session.tree.as_ref() != Some(&tree);
        if let Some(goal_loop) = self.session.open_loop_mut() {
            if iteration == Some(0) || goal_loop.began_unsaved() {
                goal_loop.base_tree = Some(tree.clone());
                goal_loop.base_is_late = iteration != Some(0);
                always = true;
            }
            goal_loop.has_unsaved_work = false;
            if changed && after != After::Checks {
                goal_loop.checks_due |= after == After::Work;
                goal_loop.checks_passed = false;
                goal_loop.tallies.rejections = 0;
            }
        }
        if changed || always {
            self.session.checkpoint_count += 1;
            let id = format!("c{}", self.session.checkpoint_count);
            self.out.facts.push(EntryBody::Checkpoint(Checkpoint {
                id,
                iteration,
                label,
                tree: tree.clone(),
            }));
        }
        self.session.tree = self.session.checkpoints.then_some(tree);
    }

    pub(crate) fn reviewer_alive(&mut self, tool_ended: Option<u64>) {
        let Work::Job { job: Job::Review { .. }, last_event, repeats, .. } = &mut self.session.work else {
            return;
        };
        *last_event = self.now;
        if tool_ended.is_some_and(|fingerprint| repeats.note(fingerprint, self.now)) {
            self.cut_review_short(&prompts::repeated_call());
        }
    }

    pub(crate) fn cut_review_short(&mut self, why: &str) {
        if let Some(Job::Review { agent }) = self.session.job().cloned() {
            self.cancel_job();
            self.review_failed(&agent, Fault::delivery(why));
        }
    }

    pub(crate) fn job_done(&mut self, ticket: u64, outcome: JobOutcome) {
        let Some(job) = self.session.job().filter(|_| self.session.is_running_job(ticket)).cloned() else {
            return;
        };
        self.session.work = Work::Idle { since: self.now };
        match (job, outcome) {
            (Job::Checkpoint, JobOutcome::Checkpoint { tree, novel }) => self.checkpoint_taken(tree, novel),
            (Job::Checkpoint, JobOutcome::CheckpointFailed(cause)) => self.checkpoint_failed(&cause),
            (Job::ListChanges { to, .. }, JobOutcome::Changes(text)) => {
                if let Some(goal_loop) = self.session.open_loop_mut() {
                    goal_loop.changes = Some((to, text));
                }
            }
            (Job::Checks { phase, .. }, JobOutcome::Checks { results, novel }) => {
                self.checked(phase, results, novel)
            }
            (Job::Review { agent }, JobOutcome::Verdict { met, reason }) => {
                self.reviewed(agent, met, &reason)
            }
            (Job::Review { agent }, JobOutcome::NoVerdict(fault)) => self.review_failed(&agent, fault),
            _ => {}
        }
    }

    fn checkpoint_taken(&mut self, tree: String, novel: bool) {
        let Some(due) = self.session.checkpoint_due.take() else { return };
        if let Some(goal_loop) = self.session.open_loop_mut() {
            goal_loop.note_novelty(novel && due.after == After::Work);
        }
        let numbered = due.iteration.is_some();
        self.record_checkpoint(tree, due, numbered);
    }

    fn checkpoint_failed(&mut self, cause: &str) {
        self.session.checkpoint_due = None;
        self.session.tree = None;
        self.out.notice(Level::Error, format!("No checkpoint was taken. {cause}"));
        if self.session.is_live() {
            let detail = format!(
                "No checkpoint could be taken, so further work could not be undone. {cause}\nMend that, or turn \
                 checkpoints off for this session, and resume."
            );
            self.give_up(Reason::Error, detail);
        }
    }

    fn checked(&mut self, phase: CheckPhase, results: Vec<CheckResult>, novel: bool) {
        let Some(goal_loop) = self.session.open_loop_mut() else { return };
        goal_loop.checks_due = false;
        goal_loop.note_novelty(novel);
        for (check, result) in goal_loop.checks.iter_mut().filter_map(|check| {
            let result = results.iter().find(|result| result.command == check.command)?;
            Some((check, result))
        }) {
            check.last =
                Some(CheckResult { output: tail(&result.output, KEPT_OUTPUT_BYTES), ..result.clone() });
        }

        let passed = results.iter().all(CheckResult::passed);
        goal_loop.checks_passed = passed && phase == CheckPhase::Claim;
        goal_loop.forget(Topic::Checks);
        if !passed {
            let rejected = goal_loop.claim.take().is_some_and(|claim| claim.explicit);
            if rejected {
                goal_loop.judge_round(Verdict::ChecksFailed);
            }
            goal_loop.tell(Topic::Checks, prompts::failing_checks(&results, rejected));
        }
        self.out.facts.push(EntryBody::Checks { iteration: goal_loop.iteration, phase, results });
        self.session.want_checkpoint(After::Checks, "After the checks");
    }

    fn reviewed(&mut self, reviewer: String, met: bool, reason: &str) {
        self.session.troubles = Troubles::default();
        let Some(goal_loop) = self.session.open_loop_mut() else { return };
        let reason = head(reason.trim(), REASON_BYTES);
        self.out.facts.push(EntryBody::Review {
            iteration: goal_loop.iteration,
            reviewer,
            met,
            reason: reason.clone(),
        });
        if met {
            return self.finish(true, &reason);
        }
        if !goal_loop.claim.take().is_some_and(|claim| claim.explicit) {
            return goal_loop
                .tell(Topic::Review, format!("The reviewer finds the goal not yet met: {reason}"));
        }
        goal_loop.judge_round(Verdict::Rejected);
        goal_loop.tell(Topic::Review, format!("The reviewer rejected your claim: {reason}"));
        goal_loop.tallies.rejections += 1;
        if goal_loop.tallies.rejections >= MAX_REJECTIONS && goal_loop.is_live() {
            let detail = format!(
                "The reviewer rejected {MAX_REJECTIONS} claims on an unchanged folder: {reason}\nAccept the work \
                 as it is, or steer the agent and resume."
            );
            self.pause(Reason::Review, detail);
        }
    }

    fn review_failed(&mut self, reviewer: &str, Fault { kind, message }: Fault) {
        let message = head(message.trim(), REASON_BYTES);
        self.out.notice(Level::Warning, format!("The reviewer gave no verdict. {message}"));
        let is_own_agent = reviewer == self.session.agent;
        let kind = self.count_limit(kind);
        let Some(goal_loop) = self.session.open_loop_mut().filter(|goal_loop| goal_loop.is_live()) else {
            return;
        };
        match kind {
            FaultKind::Limit { resets_at } => {
                if is_own_agent && goal_loop.reviewer.is_none() {
                    self.agent_limited(resets_at, Reason::Review);
                } else {
                    self.wait_for_reset(reviewer, resets_at, Reason::Review);
                }
            }
            FaultKind::Passing => self.retry_later(&message, Reason::Review),
            _ => {
                let Some(claim) = &mut goal_loop.claim else { return };
                claim.failed_reviews += 1;
                if claim.failed_reviews >= MAX_FAILED_REVIEWS || kind == FaultKind::SignIn {
                    let detail = format!(
                        "The reviewer gave no verdict, so the work is not proven. {message}\nResume to try the \
                         reviewer again, or accept the work as it is."
                    );
                    self.pause(Reason::Review, detail);
                }
            }
        }
    }

    /// Ends the loop as done, with the proof that it has.
    pub(crate) fn finish(&mut self, reviewed: bool, detail: &str) {
        let Some(goal_loop) = self.session.open_loop_mut() else { return };
        let passed = [(goal_loop.checks_passed, Proof::Checks), (reviewed, Proof::Review)];
        goal_loop.proof = passed.into_iter().filter_map(|(passed, proof)| passed.then_some(proof)).collect();
        if let Some(claim) = &goal_loop.claim {
            goal_loop.summary = Some(claim.summary.clone());
        }
        let title = format!("Loop done ({})", describe_proof(&goal_loop.proof));
        let body = goal_loop.summary.clone().unwrap_or_default();
        let by_itself = goal_loop.is_live();
        self.end_loop(Reason::Done, detail);
        if by_itself {
            self.alert(title, body);
        }
    }

    /// Records how the iteration came out, and counts it towards a stall.
    pub(crate) fn settle_round(&mut self) {
        let Some(goal_loop) = self.session.open_loop_mut() else { return };
        let Some(round) = goal_loop.round.take() else { return };
        let novel = round.novel && !round.stuck;
        let verdict = round.verdict.unwrap_or(if novel { Verdict::Progress } else { Verdict::NothingNew });
        goal_loop.tallies.setbacks = 0;
        if novel {
            goal_loop.tallies.empty_iterations = 0;
        } else if round.phase == Phase::Finished && !matches!(verdict, Verdict::Waited | Verdict::Interrupted)
        {
            goal_loop.tallies.empty_iterations += 1;
        }

        let iteration = goal_loop.iteration;
        goal_loop.history.push(format!("{iteration} ({verdict}): {}", round.summary));
        goal_loop.history.drain(..goal_loop.history.len().saturating_sub(HISTORY_LENGTH));
        self.out.facts.push(EntryBody::Verdict {
            iteration,
            verdict,
            summary: round.summary,
            tokens: goal_loop.spend.tokens - round.spend_before.tokens,
            time_ms: goal_loop.spend.time_ms - round.spend_before.time_ms,
        });
    }
}
