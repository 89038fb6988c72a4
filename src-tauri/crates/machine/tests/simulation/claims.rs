//! What the agent may achieve with its tools.

use goal_loop_machine::*;
use goal_loop_protocol::*;

#[derive(Default)]
pub struct Claims {
    /// The agent has claimed done, and nothing has voided that.
    standing: bool,
    /// The running turn was begun for another goal.
    outdated: bool,
    needs_no_claim: bool,
    /// Since the last iteration.
    was_blocked: bool,
}

impl Claims {
    pub fn check(&mut self, input: &Input, before: &Session, after: &Session, output: &Output) {
        match input {
            Input::Tool(ToolUse::Complete { outcome: ClaimOutcome::Done, .. }) => {
                self.standing = !self.outdated
            }
            Input::Agent(AgentEvent::TurnEnded { end: TurnEnd::Failed(_), .. })
                if before.activity() == Activity::Turn =>
            {
                self.standing = false;
            }
            Input::Agent(AgentEvent::UnaskedTurn) => self.outdated = false,
            Input::Restored { .. } => self.standing = false,
            _ => {}
        }
        for fact in &output.facts {
            match fact {
                EntryBody::LoopStarted { by_agent, .. } => {
                    assert!(
                        before.open_loop().is_none() || self.was_blocked,
                        "the agent earned a new budget"
                    );
                    *self = Self { outdated: !by_agent, ..Self::default() };
                }
                EntryBody::GoalEdited { .. } => (self.standing, self.outdated) = (false, true),
                EntryBody::Iteration { .. } => self.was_blocked = false,
                EntryBody::State { reason: Some(Reason::Blocked), .. } => self.was_blocked = true,
                EntryBody::State { reason: Some(Reason::Done), .. } => {
                    let accepted = matches!(input, Input::User(Command::Accept));
                    assert!(self.standing || self.needs_no_claim || accepted, "done on a void claim");
                }
                _ => {}
            }
        }
        if output.effects.iter().any(|effect| matches!(effect, Effect::Prompt { .. })) {
            (self.standing, self.outdated) = (false, false);
        }
        self.needs_no_claim |= after.loop_view().is_some_and(|view| view.review == ReviewMode::EveryTurn);
    }
}
