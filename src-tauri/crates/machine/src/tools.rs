//! The agent's tools, and the waits that they declare.

use goal_loop_protocol::*;

use crate::{
    Effect, Loop, Step, ToolUse, WaitSpec, WaitTarget,
    goal::{Topic, valid_checks, valid_command},
    state::{After, Cause, CheckpointDue, Subject, Turn, Wish},
};

const LONGEST_WAIT: Span = Span::hours(12);
const SUMMARY_BYTES: usize = 8000;
/// Lets a command's own time limit fire first, which brings its output.
const COMMAND_MARGIN: Millis = 3000;

impl Step<'_> {
    pub(crate) fn tool_call(&mut self, call: ToolUse) -> ApiResult<()> {
        self.require_enabled()?;
        self.out.reply = match call {
            ToolUse::Start { goal, loop_prompt, checks } => self.start_by_agent(goal, loop_prompt, checks)?,
            ToolUse::Complete { outcome, summary } => self.claim(outcome, &summary)?,
            ToolUse::Wait(spec) => self.arm_wait(spec)?,
        };
        Ok(())
    }

    fn calling_turn(&mut self) -> ApiResult<&mut Turn> {
        let turn = self.session.turn_mut().filter(|turn| turn.interrupt.is_none());
        turn.ok_or_else(|| ApiError::refused("No turn of the main agent is running."))
    }

    fn start_by_agent(
        &mut self,
        goal: String,
        loop_prompt: String,
        checks: Vec<String>,
    ) -> ApiResult<String> {
        let checks = valid_checks(checks)?;
        let hushed = self.session.hushed;
        let open = self.session.open_loop().is_some();
        let turn = self.calling_turn()?;
        let (origin, replaces) = match &mut turn.cause {
            Cause::Message { text, answers_block, .. } if !hushed => {
                (text.clone(), std::mem::take(answers_block))
            }
            _ => return Err(ApiError::refused("Refused: only a turn that the user began can start a loop.")),
        };
        if open && !replaces {
            return Err(ApiError::refused("Refused: a loop is already open. Keep working on its goal."));
        }
        turn.wish = None;
        turn.outdated = false;
        // The call proves that the agent has the message, whatever order the two arrive in.
        self.prompt_accepted();
        let mut changes = self.session.open_loop().map(Loop::terms).unwrap_or_default();
        self.end_loop(Reason::Stopped, "A new loop replaced it.");
        self.record_state_change();

        (changes.options.goal, changes.options.loop_prompt) = (Some(goal), Some(loop_prompt));
        self.begin_loop(changes, Some(origin))?;
        if let Some(tree) = self.session.tree.clone() {
            self.record_checkpoint(tree, CheckpointDue::new(Some(0), "Before the loop"), true);
        } else if let Some(goal_loop) = self.session.open_loop_mut() {
            goal_loop.has_unsaved_work = true;
        }
        if self.session.permissions == Permissions::Full {
            self.adopt_checks(checks);
        } else if !checks.is_empty() {
            let title = "Use the agent's checks? They run outside its sandbox.".into();
            self.ask(title, checks.join("\n"), Vec::new(), Subject::Checks(checks));
        }
        Ok(format!(
            "The loop has started. Work on the goal now; you will be prompted again until you call {}.",
            tool::COMPLETE
        ))
    }

    pub(crate) fn adopt_checks(&mut self, proposed: Vec<String>) {
        let Some(goal_loop) = self.session.open_loop_mut() else { return };
        let mut commands = goal_loop.check_commands();
        commands.extend(
            proposed.into_iter().filter(|new| goal_loop.checks.iter().all(|old| old.command != *new)),
        );
        goal_loop.set_checks(commands);
        goal_loop.checks_passed = false;
    }

    fn wish(&mut self, wish: Wish) -> ApiResult<()> {
        if self.session.open_loop().is_none() {
            return Err(ApiError::refused("Refused: this session has no open loop."));
        }
        self.calling_turn()?.wish = Some(wish);
        Ok(())
    }

    fn claim(&mut self, outcome: ClaimOutcome, summary: &str) -> ApiResult<String> {
        let summary = head(summary.trim(), SUMMARY_BYTES);
        self.wish(Wish::Claim { outcome, summary: summary.clone() })?;
        self.out.facts.push(EntryBody::Claim { outcome, summary });
        Ok(match outcome {
            ClaimOutcome::Done => "Claim recorded. End your turn now, so that it can be verified.",
            ClaimOutcome::Blocked => "Recorded. End your turn now; the loop will pause for the user.",
        }
        .into())
    }

    fn arm_wait(&mut self, mut spec: WaitSpec) -> ApiResult<String> {
        if spec.timeout.0 <= 0 || spec.timeout > LONGEST_WAIT {
            return Err(ApiError::invalid(format!("A wait must be over 0 s and at most {LONGEST_WAIT}.")));
        }
        spec.reason = head(spec.reason.trim(), 500);
        let note = match &mut spec.target {
            WaitTarget::Command(command) => {
                *command = valid_command(command)?;
                ""
            }
            WaitTarget::Path { stamp: Some(_), .. } => {
                " That path exists already, so only a change wakes you."
            }
            _ => "",
        };
        self.wish(Wish::Wait(spec))?;
        Ok(format!("The wait is armed. End your turn now; you will be prompted when it is over.{note}"))
    }

    /// Begins the declared wait, or asks leave to run its command.
    pub(crate) fn offer_wait(&mut self, spec: &WaitSpec) {
        match &spec.target {
            WaitTarget::Command(command) if self.session.permissions != Permissions::Full => {
                let title = "Run this command and wait for it? It runs outside the agent's sandbox.".into();
                self.ask(title, command.clone(), Vec::new(), Subject::WaitCommand);
            }
            _ => self.begin_wait(),
        }
    }

    pub(crate) fn begin_wait(&mut self) {
        let ticket = self.session.next_ticket();
        let Some(wait) = self.session.open_loop_mut().and_then(|goal_loop| goal_loop.wait.as_mut()) else {
            return;
        };
        let margin = if matches!(wait.spec.target, WaitTarget::Command(_)) { COMMAND_MARGIN } else { 0 };
        wait.running = Some((ticket, self.now + wait.spec.timeout.0 + margin));
        if wait.spec.target != WaitTarget::Time {
            self.out.effects.push(Effect::Watch { ticket, wait: wait.spec.clone() });
        }
    }

    pub(crate) fn wake(&mut self, ticket: u64, news: String) {
        if self.session.running_wait().is_some_and(|(_, running, _)| running == ticket) {
            self.end_wait(news);
        }
    }

    pub(crate) fn wait_timed_out(&mut self, spec: &WaitSpec) {
        self.end_wait(match &spec.target {
            WaitTarget::Time => format!("Your wait of {} is over: {}", spec.timeout, spec.reason),
            WaitTarget::Path { path, .. } => {
                format!("Your wait timed out: {path} did not change in {}.", spec.timeout)
            }
            WaitTarget::Command(command) => {
                format!("Your wait timed out: `{command}` ran for {}.", spec.timeout)
            }
        });
    }

    pub(crate) fn end_wait(&mut self, news: String) {
        self.cancel_wait();
        self.session.want_checkpoint(After::Waiting, "After waiting");
        if let Some(goal_loop) = self.session.open_loop_mut() {
            goal_loop.tell(Topic::Wait, news);
        }
    }

    pub(crate) fn cancel_wait(&mut self) {
        self.session.requests.retain(|request| request.subject != Subject::WaitCommand);
        let wait = self.session.open_loop_mut().and_then(|goal_loop| goal_loop.wait.take());
        if wait.is_some_and(|wait| wait.running.is_some() && wait.spec.target != WaitTarget::Time) {
            self.out.effects.push(Effect::CancelWatch);
        }
    }
}

impl crate::Session {
    /// The declared wait that is under way, with its ticket and deadline.
    pub(crate) fn running_wait(&self) -> Option<(&WaitSpec, u64, Millis)> {
        let wait = self.open_loop()?.wait.as_ref()?;
        wait.running.map(|(ticket, until)| (&wait.spec, ticket, until))
    }
}
