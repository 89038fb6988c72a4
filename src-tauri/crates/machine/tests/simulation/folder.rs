//! The session's folder, and the rules that tie checkpoints and proof to what is really in it.

use goal_loop_machine::*;
use goal_loop_protocol::*;

use crate::night::Running;

#[derive(Clone, Copy, Default)]
struct Content {
    /// By the user, the agent or its subagents.
    edits: u32,
    check_outputs: u32,
}

#[derive(Default)]
pub struct Folder {
    present: Content,
    at_job_start: Content,
    /// The edits that the last checkpoint, and the last checks of a claim, met.
    saved: u32,
    checked: u32,
    /// Checkpoints have been off, or have failed, at some time in the night.
    had_lapse: bool,
}

impl Content {
    fn tree(self) -> String {
        format!("{}.{}", self.edits, self.check_outputs)
    }
}

fn subagents_run(running: &Running) -> bool {
    running.agent.as_ref().is_some_and(|agent| agent.background)
}

impl Folder {
    pub fn is_left_to_the_user(session: &Session, running: &Running) -> bool {
        let at_rest = session.activity() == Activity::Idle && session.approvals().is_empty();
        at_rest && !subagents_run(running)
    }

    pub fn edit(&mut self) {
        self.present.edits += 1;
    }

    pub fn check_writes(&mut self) {
        self.present.check_outputs += 1;
    }

    pub fn tree(&self) -> String {
        self.present.tree()
    }

    pub fn as_the_job_found_it(&self) -> String {
        self.at_job_start.tree()
    }

    pub fn check(&mut self, input: &Input, after: &Session, output: &Output, running: &Running) {
        match input {
            Input::JobDone {
                outcome: JobOutcome::Checkpoint { .. } | JobOutcome::CheckpointFailed(_),
                ..
            } => self.saved = self.at_job_start.edits,
            Input::JobDone { outcome: JobOutcome::Checks { .. }, .. } => {
                self.checked = self.at_job_start.edits
            }
            _ => {}
        }
        self.had_lapse |= !after.checkpoints
            || matches!(input, Input::JobDone { outcome: JobOutcome::CheckpointFailed(_), .. });
        let gap = after.goal_loop.as_ref().and_then(Loop::gap);
        assert!(self.had_lapse || gap.is_none(), "it says that checkpoints were off, and they never were");
        let is_open = after.loop_view().is_some_and(|view| view.state != State::Ended);
        let has_diff = is_open && after.goal_loop.as_ref().is_some_and(|open| open.base_tree.is_some());
        let subagents_run = subagents_run(running) && !output.effects.contains(&Effect::CloseAgent);
        let edits = self.present.edits;
        for effect in &output.effects {
            match effect {
                Effect::Prompt { .. } if after.checkpoints && !subagents_run => {
                    assert_eq!(self.saved, edits, "a turn began on work that is not saved");
                }
                Effect::Prompt { .. } if !after.checkpoints && has_diff => {
                    assert!(gap.is_some(), "the diff passes for whole while work goes unsaved");
                }
                Effect::StartJob { job, .. } => {
                    self.at_job_start = self.present;
                    if after.checkpoints && matches!(job, Job::Review { .. }) {
                        assert_eq!(after.tree, Some(self.tree()), "the reviewer is shown an old diff");
                    }
                }
                _ => {}
            }
        }
        for fact in &output.facts {
            if let EntryBody::State { reason: Some(Reason::Done), proof, .. } = fact
                && !matches!(input, Input::User(Command::Accept))
            {
                assert!(!subagents_run, "done while subagents can still change the folder");
                let stale = proof.contains(&Proof::Checks) && self.checked != edits;
                assert!(!stale, "the checks passed on another folder");
            }
        }
    }
}
