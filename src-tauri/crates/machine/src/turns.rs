//! The agent's process, and a turn from its prompt to its end.

use goal_loop_protocol::*;

use crate::{
    AgentEvent, Effect, Job, Step,
    goal::{Claim, Memory, Phase, Topic, Wait},
    prompts,
    state::*,
};

const START_LIMIT: Span = Span::minutes(2);
const INTERRUPT_GRACE: Span = Span::seconds(5);
const MAX_UNWANTED_TURNS: u32 = 3;
const ROUND_SUMMARY_BYTES: usize = 600;

/// How a turn came to its end.
enum Ending {
    Completed,
    Cut(Why),
    Failed(Fault),
}

impl Step<'_> {
    /// Starts the agent if it is down, and says whether it can take a prompt.
    pub(crate) fn agent_is_ready(&mut self) -> bool {
        if self.session.link == Link::Outdated {
            self.close_agent();
        }
        if self.session.link == Link::Down {
            // The last process went before it had a conversation that can be resumed.
            if self.session.context_used && self.session.conversation.is_none() {
                self.new_context();
            }
            self.session.link = Link::Starting { until: self.now + START_LIMIT.0 };
            self.out.effects.push(Effect::StartAgent);
        }
        self.session.link == Link::Up
    }

    pub(crate) fn close_agent(&mut self) {
        if self.session.link != Link::Down {
            self.session.link = Link::Down;
            self.out.effects.push(Effect::CloseAgent);
        }
        if std::mem::replace(&mut self.session.background, Background::None) != Background::None {
            self.folder_may_have_changed(false);
        }
        self.drop_agent_requests();
    }

    /// Has the agent replaced before its next prompt, without cutting its work short.
    pub(crate) fn outdate_agent(&mut self) {
        let session = &mut self.session;
        match session.link {
            Link::Up if session.turn().is_some() || session.background != Background::None => {
                session.link = Link::Outdated;
            }
            Link::Outdated => {}
            _ => self.close_agent(),
        }
    }

    pub(crate) fn start_timed_out(&mut self) {
        self.agent_exited(Fault::delivery(format!(
            "{} did not start within {START_LIMIT}.",
            self.session.agent
        )));
    }

    pub(crate) fn begin_turn(&mut self, cause: Cause, prompt: Option<String>) {
        self.cancel_job();
        let ticket = self.session.next_ticket();
        self.session.work = Work::Turn(Turn {
            ticket,
            cause,
            accepted: prompt.is_none(),
            last_event: self.now,
            tool_running: false,
            interrupt: None,
            wish: None,
            repeats: Repeats::default(),
            metered: self.session.is_live(),
            outdated: false,
            compacted: false,
        });
        self.session.context_used = true;
        let is_unsaved = !self.session.checkpoints;
        if let Some(goal_loop) = self.session.open_loop_mut() {
            goal_loop.checks_passed = false;
            goal_loop.has_unsaved_work |= is_unsaved;
        }
        self.out.effects.extend(prompt.map(|text| Effect::Prompt { turn: ticket, text }));
    }

    pub(crate) fn interrupt(&mut self, why: Why) {
        let Some(turn) = self.session.turn_mut() else { return };
        match &mut turn.interrupt {
            Some(interrupt) => interrupt.why = interrupt.why.max(why),
            None => {
                turn.interrupt = Some(Interrupt { why, until: self.now + INTERRUPT_GRACE.0 });
                self.out.effects.push(Effect::Interrupt);
                self.drop_agent_requests();
            }
        }
    }

    /// Stops whatever takes time or money. A checkpoint is left to finish.
    pub(crate) fn halt_work(&mut self, why: Why) {
        self.interrupt(why);
        self.cancel_judging();
    }

    /// Ends the turn without the agent's word, and the agent with it.
    pub(crate) fn lose_turn(&mut self, why: Why) {
        if self.session.turn().is_some() {
            self.close_agent();
            self.doubt_message();
            self.end_turn(Ending::Cut(why), "");
        }
    }

    pub(crate) fn agent_event(&mut self, event: AgentEvent) {
        let now = self.now;
        match self.session.link {
            Link::Down => return,
            Link::Starting { .. } if matches!(event, AgentEvent::Ready) => self.session.link = Link::Up,
            _ => {}
        }
        if let Some(turn) = self.session.turn_mut() {
            turn.last_event = now;
        }
        match event {
            AgentEvent::Ready => {}
            AgentEvent::Conversation(handle) => self.session.conversation = Some(handle),
            AgentEvent::Accepted { turn } if self.is_running(Some(turn)) => self.prompt_accepted(),
            AgentEvent::TurnEnded { turn, end, last_words } if self.is_running(turn) => {
                self.turn_ended(end, &last_words);
            }
            AgentEvent::Accepted { .. } | AgentEvent::TurnEnded { .. } => {}
            AgentEvent::UnaskedTurn => self.unasked_turn(),
            AgentEvent::Alive { tool_running } => {
                if let Some(turn) = self.session.turn_mut() {
                    turn.tool_running = tool_running;
                }
            }
            AgentEvent::ToolEnded { fingerprint, novel } => self.tool_ended(fingerprint, novel),
            AgentEvent::Request { id, title, detail, questions } => {
                self.ask(title, detail, questions, Subject::Agent(id));
            }
            AgentEvent::RequestDropped(id) => {
                self.take_requests(|request| request.subject == Subject::Agent(id.clone()));
            }
            AgentEvent::Background(running) => self.background_changed(running),
            AgentEvent::Compacted => {
                if let Some(turn) = self.session.turn_mut() {
                    turn.compacted = true;
                }
                if let Some(goal_loop) = self.session.open_loop_mut() {
                    goal_loop.memory = Memory::Compacted;
                }
            }
            AgentEvent::Exited(fault) => self.agent_exited(fault),
        }
    }

    /// Whether this names the running turn. An unasked turn has no name.
    fn is_running(&self, ticket: Option<u64>) -> bool {
        self.session.turn().is_some_and(|turn| ticket == (turn.cause != Cause::Agent).then_some(turn.ticket))
    }

    pub(crate) fn prompt_accepted(&mut self) {
        let Some(turn) = self.session.turn_mut().filter(|turn| !turn.accepted) else { return };
        turn.accepted = true;
        let (cause, compacted) = (turn.cause.clone(), turn.compacted);
        if let Some(goal_loop) = self.session.open_loop_mut()
            && !compacted
            && (cause == Cause::Iteration || goal_loop.memory == Memory::Blank)
        {
            goal_loop.memory = Memory::Whole;
        }
        if let Cause::Message { id, text, .. } = cause {
            self.message_delivered(id, text);
        }
    }

    fn doubt_message(&mut self) {
        if let Some(Turn { cause: Cause::Message { id, .. }, accepted: false, .. }) = self.session.turn() {
            self.message_in_doubt(*id);
        }
    }

    fn unasked_turn(&mut self) {
        if self.session.turn().is_some() {
            return;
        }
        self.begin_turn(Cause::Agent, None);
        if self.session.hushed || self.session.open_loop().is_some() && !self.session.is_live() {
            self.interrupt(Why::User);
        }
    }

    fn background_changed(&mut self, running: bool) {
        let until = self.now + self.world.settings.timing.background_wait.0;
        match (running, self.session.background) {
            (true, Background::None) => self.session.background = Background::Awaited { until },
            (false, Background::Awaited { .. } | Background::Overdue) => {
                self.session.background = Background::None;
                if self.session.turn().is_none() {
                    self.folder_may_have_changed(false);
                }
            }
            _ => {}
        }
    }

    fn tool_ended(&mut self, fingerprint: u64, novel: bool) {
        let now = self.now;
        let live = self.session.is_live();
        let Some(goal_loop) = self.session.open_loop_mut() else { return };
        goal_loop.note_novelty(novel);
        let guarded = goal_loop.stall > 0;
        if novel {
            let troubles = &mut self.session.troubles;
            (troubles.retries, troubles.limits, troubles.failing_since) = (0, 0, None);
        }
        let Some(turn) = self.session.turn_mut().filter(|turn| turn.metered || live) else { return };
        if turn.repeats.note(fingerprint, now) && guarded {
            self.interrupt(Why::Repeats);
        }
    }

    fn agent_exited(&mut self, fault: Fault) {
        let was_starting = matches!(self.session.link, Link::Starting { .. });
        self.close_agent();
        match self.session.turn().map(|turn| turn.interrupt) {
            Some(Some(interrupt)) => self.lose_turn(interrupt.why),
            Some(None) => {
                self.doubt_message();
                self.end_turn(Ending::Failed(fault), "");
            }
            None if was_starting => self.handle_fault(fault),
            None => {}
        }
    }

    fn turn_ended(&mut self, end: TurnEnd, last_words: &str) {
        match end {
            TurnEnd::Completed => self.prompt_accepted(),
            TurnEnd::Interrupted => self.doubt_message(),
            TurnEnd::Failed(_) => {}
        }
        let ending = match (self.session.turn().and_then(|turn| turn.interrupt), end) {
            (Some(interrupt), _) => Ending::Cut(interrupt.why),
            (None, TurnEnd::Completed) => Ending::Completed,
            (None, TurnEnd::Failed(fault)) => Ending::Failed(fault),
            (None, TurnEnd::Interrupted) => {
                Ending::Failed(Fault::delivery("The agent cancelled its own turn."))
            }
        };
        self.end_turn(ending, last_words);
    }

    fn end_turn(&mut self, ending: Ending, last_words: &str) {
        let Work::Turn(turn) = std::mem::replace(&mut self.session.work, Work::Idle { since: self.now })
        else {
            return;
        };
        match &mut self.session.background {
            Background::Awaited { until } => *until = self.now + self.world.settings.timing.background_wait.0,
            Background::None => self.drop_agent_requests(),
            Background::Overdue => {}
        }
        self.folder_may_have_changed(turn.cause == Cause::Iteration);
        if turn.cause == Cause::Iteration {
            self.end_round_turn(&ending, last_words);
        }
        let wish = turn.wish.filter(|_| !turn.outdated);
        if !matches!(ending, Ending::Completed | Ending::Cut(Why::Budget))
            && let Some(goal_loop) = self.session.open_loop_mut()
            // A turn that was cut short while the loop was paused leaves the claim to be judged.
            && (turn.metered || matches!(ending, Ending::Failed(_)))
        {
            goal_loop.void_claim();
        }
        match ending {
            Ending::Completed => {
                self.session.troubles = Troubles::default();
                self.grant(wish, last_words, turn.outdated);
            }
            // A claim that came in under the budget is judged once the budget is raised.
            Ending::Cut(Why::Budget) => {
                if let Some(claim @ Wish::Claim { outcome: ClaimOutcome::Done, .. }) = wish {
                    self.grant(Some(claim), last_words, false);
                }
            }
            Ending::Cut(Why::Stop) => self.close_agent(),
            Ending::Cut(Why::Silence) => self.went_silent(),
            Ending::Cut(Why::Repeats) => self.repeated_itself(turn.cause == Cause::Iteration),
            Ending::Cut(Why::User) if turn.cause == Cause::Agent && !turn.metered => {
                self.unwanted_turn_ended()
            }
            Ending::Cut(Why::User | Why::HandOver) => {}
            Ending::Failed(fault) => self.handle_fault(fault),
        }
    }

    /// Each costs a model request, and a timer or a monitor of the agent's could begin them all night.
    fn unwanted_turn_ended(&mut self) {
        self.session.troubles.unwanted_turns += 1;
        // A paused loop's subagents may finish their work: its budgets still bind them.
        let subagents_run = self.session.open_loop().is_some() && self.session.background != Background::None;
        if self.session.troubles.unwanted_turns >= MAX_UNWANTED_TURNS && !subagents_run {
            self.out.notice(Level::Info, "The agent kept beginning turns by itself, so it was closed.");
            self.close_agent();
        }
    }

    fn end_round_turn(&mut self, ending: &Ending, last_words: &str) {
        let Some(goal_loop) = self.session.open_loop_mut() else { return };
        if !matches!(ending, Ending::Completed) {
            goal_loop.retell_round_news();
        }
        let Some(round) = &mut goal_loop.round else { return };
        round.summary = head(last_words.trim(), ROUND_SUMMARY_BYTES);
        (round.phase, round.verdict) = match ending {
            Ending::Completed => (Phase::Finished, None),
            Ending::Failed(_) | Ending::Cut(Why::Silence | Why::HandOver) => (Phase::Owed, None),
            Ending::Cut(Why::Repeats) => (Phase::Finished, Some(Verdict::NothingNew)),
            Ending::Cut(_) => (Phase::Finished, Some(Verdict::Interrupted)),
        };
    }

    fn repeated_itself(&mut self, was_iteration: bool) {
        let text = prompts::repeated_call();
        self.out.notice(Level::Warning, format!("{text} The turn was interrupted."));
        let Some(goal_loop) = self.session.open_loop_mut() else { return };
        goal_loop.tell(Topic::Trouble, format!("Your last turn was interrupted. {text} Try another way."));
        if was_iteration && let Some(round) = &mut goal_loop.round {
            round.stuck = true;
        }
    }

    /// Acts on the turn's last claim or wait.
    fn grant(&mut self, wish: Option<Wish>, last_words: &str, outdated: bool) {
        let message_waits = self.session.next_message().is_some();
        if wish.is_some() {
            self.cancel_wait();
        }
        let Some(goal_loop) = self.session.open_loop_mut() else { return };
        if wish.is_some() {
            goal_loop.claim = None;
        }
        if let Some(Wish::Claim { summary, .. }) = &wish {
            goal_loop.summary = Some(summary.clone());
            if let Some(round) = &mut goal_loop.round {
                round.summary = head(summary, ROUND_SUMMARY_BYTES);
            }
        }
        match wish {
            Some(Wish::Claim { outcome: ClaimOutcome::Done, summary }) => {
                goal_loop.claim = Some(Claim { summary, explicit: true, failed_reviews: 0 });
                // Judging takes no iteration, so the cap does not hold it up.
                if goal_loop.reason() == Some(Reason::Cap) {
                    goal_loop.halt = None;
                }
            }
            Some(Wish::Claim { outcome: ClaimOutcome::Blocked, summary }) => {
                goal_loop.judge_round(Verdict::Blocked);
                if goal_loop.is_live() && !message_waits {
                    let detail = format!("The agent needs you: {}\nReply to carry on.", head(&summary, 1000));
                    self.pause(Reason::Blocked, detail);
                }
            }
            Some(Wish::Wait(spec)) => {
                goal_loop.judge_round(Verdict::Waited);
                goal_loop.wait = Some(Wait { spec, running: None });
            }
            None if goal_loop.review == ReviewMode::EveryTurn && goal_loop.wait.is_none() && !outdated => {
                let summary = head(last_words.trim(), ROUND_SUMMARY_BYTES);
                goal_loop.claim.get_or_insert(Claim { summary, explicit: false, failed_reviews: 0 });
            }
            None => {}
        }
    }

    pub(crate) fn start_job(&mut self, job: Job) {
        let ticket = self.session.next_ticket();
        self.out.effects.push(Effect::StartJob { ticket, job: job.clone() });
        self.session.work = Work::Job { ticket, job, last_event: self.now, repeats: Repeats::default() };
    }

    /// The job is begun again later, because what called for it is still in the state.
    pub(crate) fn cancel_job(&mut self) {
        if self.session.job().is_some() {
            self.session.work = Work::Idle { since: self.now };
            self.out.effects.push(Effect::CancelJob);
        }
    }

    pub(crate) fn cancel_judging(&mut self) {
        if let Some(Job::Checks { .. } | Job::Review { .. }) = self.session.job() {
            self.cancel_job();
        }
    }
}
