use std::collections::HashSet;

use goal_loop_machine::*;
use goal_loop_protocol::*;

/// A session with a loop in its first turn. Its agent starts at once, and every job but a review
/// ends at once.
pub struct Bench {
    pub session: Session,
    pub settings: Settings,
    pub now: Millis,
    pub prompts: Vec<String>,
    pub agent_is_up: bool,
    pub accepts_prompts: bool,
    /// Stands for the folder's content.
    pub folder: u32,
    pub saved: HashSet<u32>,
    pub checks_write_a_file: bool,
    pub check_time: Span,
    /// The folder as each run of the checks met it.
    pub checked: Vec<u32>,
    pub review: Option<u64>,
    pub turn: Option<u64>,
}

pub fn with_a_check() -> LoopOptions {
    LoopOptions { checks: Some(vec!["make".into()]), ..Default::default() }
}

impl Bench {
    pub fn start(options: LoopOptions) -> Self {
        let settings = Settings::default();
        let mut bench = Self {
            session: Session::new("claude".into(), &SessionOptions::default(), &settings, 0),
            settings,
            now: 0,
            prompts: Vec::new(),
            agent_is_up: false,
            accepts_prompts: true,
            folder: 0,
            saved: HashSet::new(),
            checks_write_a_file: false,
            check_time: Span(1),
            checked: Vec::new(),
            review: None,
            turn: None,
        };
        let changes =
            LoopChanges { options: LoopOptions { goal: Some("G".into()), ..options }, finish_by: None };
        bench.user(Command::StartLoop { changes, unattended: false });
        bench
    }

    pub fn try_feed(&mut self, input: Input) -> ApiResult<()> {
        let world = World { settings: &self.settings, app_is_open: false };
        let (session, output) = self.session.step(input, self.now, world)?;
        self.session = session;
        output.effects.into_iter().for_each(|effect| self.carry_out(effect));
        Ok(())
    }

    fn carry_out(&mut self, effect: Effect) {
        match effect {
            Effect::StartAgent => {
                self.agent_is_up = true;
                self.agent(AgentEvent::Ready);
            }
            Effect::CloseAgent => self.agent_is_up = false,
            Effect::Prompt { turn, text } => {
                self.turn = Some(turn);
                self.prompts.push(text);
                if self.accepts_prompts {
                    self.agent(AgentEvent::Accepted { turn });
                }
            }
            Effect::Interrupt => self.end_turn(TurnEnd::Interrupted),
            Effect::StartJob { ticket, job } => self.run_job(ticket, job),
            Effect::CancelJob => self.review = None,
            _ => {}
        }
    }

    fn run_job(&mut self, ticket: u64, job: Job) {
        let outcome = match job {
            Job::Checkpoint => JobOutcome::Checkpoint {
                tree: self.folder.to_string(),
                novel: self.saved.insert(self.folder),
            },
            Job::ListChanges { .. } => JobOutcome::Changes(String::new()),
            Job::Checks { commands, .. } => {
                self.checked.push(self.folder);
                self.folder += u32::from(self.checks_write_a_file);
                let passed = |command| CheckResult {
                    command,
                    outcome: CheckOutcome::Passed,
                    exit_code: Some(0),
                    time_ms: self.check_time.0,
                    output: String::new(),
                };
                JobOutcome::Checks { results: commands.into_iter().map(passed).collect(), novel: false }
            }
            Job::Review { .. } => return self.review = Some(ticket),
        };
        self.feed(Input::JobDone { ticket, outcome });
    }

    pub fn feed(&mut self, input: Input) {
        self.try_feed(input).unwrap();
    }

    pub fn user(&mut self, command: Command) {
        self.feed(Input::User(command));
    }

    pub fn say(&mut self, text: &str) {
        self.user(Command::Say { text: text.into(), now: false });
    }

    pub fn agent(&mut self, event: AgentEvent) {
        self.feed(Input::Agent(event));
    }

    pub fn end_turn(&mut self, end: TurnEnd) {
        let turn = self.turn.take();
        self.agent(AgentEvent::TurnEnded { turn, end, last_words: String::new() });
    }

    pub fn fail(&mut self, kind: FaultKind) {
        self.end_turn(TurnEnd::Failed(Fault::new(kind, "fault")));
    }

    /// Ends the turn with this claim.
    pub fn claim(&mut self, outcome: ClaimOutcome) {
        self.feed(Input::Tool(ToolUse::Complete { outcome, summary: String::new() }));
        self.end_turn(TurnEnd::Completed);
    }

    pub fn end_review(&mut self, outcome: JobOutcome) {
        let ticket = self.review.take().expect("a review is running");
        self.feed(Input::JobDone { ticket, outcome });
    }

    pub fn verdict(&mut self, met: bool) {
        self.end_review(JobOutcome::Verdict { met, reason: "because".into() });
    }

    /// Jumps to the next deadline, and returns how far that was.
    pub fn wait(&mut self) -> Span {
        let deadline = self.session.deadline(&self.settings).unwrap();
        let before = std::mem::replace(&mut self.now, deadline);
        self.feed(Input::Tick { asleep: 0 });
        Span(self.now - before)
    }

    pub fn view(&self) -> LoopView {
        self.session.loop_view().unwrap()
    }
}
