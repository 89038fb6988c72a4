//! The world around one session. It carries out effects as the engine would, and answers in its own time.

use std::collections::BTreeSet;

use fastrand::Rng;
use goal_loop_machine::*;
use goal_loop_protocol::*;

use crate::{
    claims::Claims,
    duties::Duties,
    folder::Folder,
    random::{self, chance},
    rules::Rules,
};

const EVENING_STEPS: u32 = 250;
/// A loop that is left alone must come to rest well within this.
const NIGHT_STEPS: u32 = 20_000;

/// What really runs, whatever the machine believes.
#[derive(Default)]
pub struct Running {
    pub agent: Option<Agent>,
    pub job: Option<(u64, Job)>,
    pub watch: Option<u64>,
}

#[derive(Default)]
pub struct Agent {
    pub ready: bool,
    pub turn: Option<Turn>,
    pub background: bool,
    /// It has hung, and only a deadline gets the session further.
    frozen: bool,
}

pub struct Turn {
    /// None for a turn that the agent began.
    pub ticket: Option<u64>,
    accepted: bool,
    pub interrupted: bool,
}

pub struct Night {
    rng: Rng,
    trace: bool,
    now: Millis,
    settings: Settings,
    session: Session,
    running: Running,
    rules: Rules,
    claims: Claims,
    duties: Duties,
    folder: Folder,
    /// Inputs that were true once, to be sent again.
    stale: Vec<Input>,
    counter: u64,
}

impl Night {
    pub fn new(seed: u64, trace: bool) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (now, settings) = (1_800_000_000_000, Settings::default());
        let options = SessionOptions {
            permissions: Some(random::permissions(&mut rng)),
            checkpoints: Some(chance(&mut rng, 85)),
            ..Default::default()
        };
        let session = Session::new("first".into(), &options, &settings, now);
        let (running, rules, claims, duties, folder) = Default::default();
        Self {
            rng,
            trace,
            now,
            settings,
            session,
            running,
            rules,
            claims,
            duties,
            folder,
            stale: Vec::new(),
            counter: 0,
        }
    }

    /// Returns the reasons that the loop showed.
    pub fn run(mut self) -> BTreeSet<String> {
        let busy_user = self.rng.u32(3..30);
        for _ in 0..EVENING_STEPS {
            // A review is short, and a command that meets one is the likeliest to spoil the proof.
            let in_review = self.session.activity() == Activity::Review;
            if chance(&mut self.rng, if in_review { 50 } else { busy_user }) || !self.world_moves() {
                self.user_moves();
            }
        }
        self.settings.enabled = true;
        for _ in 0..NIGHT_STEPS {
            if !self.world_moves() {
                self.rules.check_morning(&self.session, &self.running);
                return self.rules.reasons;
            }
        }
        panic!("the session never came to rest");
    }

    fn feed(&mut self, input: Input) {
        let world = World { settings: &self.settings, app_is_open: false };
        let stepped = self.session.step(input.clone(), self.now, world);
        if self.trace {
            println!(
                "{} {input:?}\n    {:?}",
                self.now % 1_000_000_000,
                stepped.as_ref().map(|(_, output)| output)
            );
        }
        let Ok((session, output)) = stepped else { return };
        self.rules.check_input(&input, &self.session, &session, &output);
        self.duties.check(&input, &self.session, &session, &output, &self.settings, self.now);
        self.claims.check(&input, &self.session, &session, &output);
        self.folder.check(&input, &session, &output, &self.running);
        self.session = session;
        for effect in output.effects {
            self.rules.check_effect(&effect, &input, &self.session, &self.running, self.now);
            self.carry_out(effect);
        }
        self.rules.check_state(&self.session, &self.running, &self.settings);
    }

    fn carry_out(&mut self, effect: Effect) {
        let running = &mut self.running;
        match (effect, &mut running.agent) {
            (Effect::StartAgent, agent) => *agent = Some(Agent::default()),
            (Effect::CloseAgent, agent) => *agent = None,
            (Effect::Prompt { turn, .. }, Some(agent)) => {
                agent.turn = Some(Turn { ticket: Some(turn), accepted: false, interrupted: false });
            }
            (Effect::Interrupt, Some(Agent { turn: Some(turn), .. })) => turn.interrupted = true,
            (Effect::StartJob { ticket, job }, _) => running.job = Some((ticket, job)),
            (Effect::CancelJob, _) => {
                self.stale.extend(running.job.take().map(|(ticket, job)| Input::JobDone {
                    ticket,
                    outcome: random::job_outcome(&mut self.rng, &job, "old".into(), self.now),
                }))
            }
            (Effect::Watch { ticket, .. }, _) => running.watch = Some(ticket),
            (Effect::CancelWatch, _) => running.watch = None,
            _ => {}
        }
    }

    fn user_moves(&mut self) {
        self.counter += 1;
        match self.rng.u32(..100) {
            0..4 => self.crash(),
            4 => self.feed(Input::Abandoned),
            5 => {
                self.settings.enabled = chance(&mut self.rng, 70);
                self.feed(Input::Tick { asleep: 0 });
            }
            6 => {
                self.feed(Input::Tick { asleep: 0 });
                let asleep = Span::minutes(self.rng.i64(1..600)).0;
                self.now += asleep;
                self.feed(Input::Tick { asleep });
            }
            7 if self.session.activity() == Activity::Idle => {
                self.running = Running::default();
                let world = World { settings: &self.settings, app_is_open: false };
                let (branch, _) =
                    self.session.branch(self.rng.bool().then(|| "fork".into()), self.now, world);
                self.rules.check_branch(&self.session, &branch);
                self.session = branch;
            }
            8..18 => {
                self.feed(Input::User(Command::Pause));
                self.feed(Input::User(Command::Resume));
            }
            18 if !self.session.needs_recovery() => {
                self.folder.edit();
                self.feed(Input::Restored { tree: self.folder.tree(), name: "0".into() });
            }
            _ => {
                let command =
                    random::command(&mut self.rng, &self.session, self.now, format!("<{}>", self.counter));
                self.feed(Input::User(command));
            }
        }
    }

    /// Every process dies, and all that is left is what was stored.
    fn crash(&mut self) {
        let stored = serde_json::to_string(&self.session).unwrap();
        self.session = serde_json::from_str(&stored).unwrap();
        self.running = Running::default();
        self.now += self.rng.i64(0..Span::hours(3).0);
        if self.session.has_leftovers() {
            self.feed(Input::Recover { resuming: false });
        }
        assert!(!self.session.is_live(), "a loop is live after a restart");
    }

    /// False when nothing will ever happen without the user.
    fn world_moves(&mut self) -> bool {
        let deadline = self.session.deadline(&self.settings);
        if Folder::is_left_to_the_user(&self.session, &self.running) && chance(&mut self.rng, 30) {
            self.folder.edit();
        }
        let agent_moves = self.running.agent.as_ref().is_some_and(|agent| {
            let at_work = !agent.ready || agent.turn.is_some() || agent.background;
            at_work && !agent.frozen && (self.session.approvals().is_empty() || chance(&mut self.rng, 30))
        });
        let wakes = self.running.watch.is_some() && chance(&mut self.rng, 50);
        if !agent_moves && !wakes && self.running.job.is_none() {
            let Some(deadline) = deadline else { return false };
            self.now = self.now.max(deadline);
            self.feed(Input::Tick { asleep: 0 });
            return true;
        }

        let later = self.now + self.rng.i64(0..1500);
        if let Some(deadline) = deadline.filter(|deadline| *deadline <= later) {
            self.now = self.now.max(deadline);
            self.feed(Input::Tick { asleep: 0 });
            return true;
        }
        self.now = later;
        if chance(&mut self.rng, 4)
            && let Some(input) = self.rng.choice(&self.stale).cloned()
        {
            self.feed_stale(input);
        } else if self.running.job.is_some() && (!agent_moves || self.rng.bool()) {
            let (ticket, job) = self.running.job.take().unwrap();
            let outcome =
                random::job_outcome(&mut self.rng, &job, self.folder.as_the_job_found_it(), self.now);
            if matches!(job, Job::Checks { .. }) && chance(&mut self.rng, 30) {
                self.folder.check_writes();
            }
            self.feed_once(Input::JobDone { ticket, outcome });
        } else if agent_moves {
            self.agent_moves();
        } else if let Some(ticket) = self.running.watch {
            self.feed_once(Input::Woken { ticket, news: "it is there".into() });
        }
        true
    }

    fn feed_once(&mut self, input: Input) {
        self.stale.push(input.clone());
        self.feed(input);
    }

    fn feed_stale(&mut self, input: Input) {
        self.feed(Input::Tick { asleep: 0 });
        let world = World { settings: &self.settings, app_is_open: false };
        let (session, output) = self.session.step(input.clone(), self.now, world).unwrap();
        let unchanged =
            session.loop_view() == self.session.loop_view() && session.outbox == self.session.outbox;
        assert!(
            unchanged && output.effects.is_empty() && output.facts.is_empty(),
            "a stale {input:?} did {output:?}"
        );
    }

    fn agent_moves(&mut self) {
        let (rng, now) = (&mut self.rng, self.now);
        let agent = self.running.agent.as_mut().unwrap();
        let roll = rng.u32(..200);
        if (agent.background || agent.turn.as_ref().is_some_and(|turn| turn.accepted)) && chance(rng, 15) {
            self.folder.edit();
        }
        let event = match &mut agent.turn {
            _ if roll < 2 => return agent.frozen = true,
            _ if roll < if agent.ready { 5 } else { 30 } => {
                *agent = Agent { frozen: true, ..Agent::default() };
                AgentEvent::Exited(random::fault(rng, now))
            }
            _ if !agent.ready => {
                agent.ready = true;
                AgentEvent::Ready
            }
            None if roll < 100 => {
                agent.turn = Some(Turn { ticket: None, accepted: true, interrupted: false });
                AgentEvent::UnaskedTurn
            }
            None => {
                agent.background = false;
                AgentEvent::Background(false)
            }
            Some(_) if roll == 199 => AgentEvent::Compacted,
            Some(Turn { ticket: Some(turn), accepted: accepted @ false, .. }) if roll >= 15 => {
                *accepted = true;
                let accepted = AgentEvent::Accepted { turn: *turn };
                return self.feed_once(Input::Agent(accepted));
            }
            Some(turn) if !turn.accepted || turn.interrupted || roll < 70 => {
                let end = match turn {
                    Turn { interrupted: true, .. } if roll > 40 => TurnEnd::Interrupted,
                    Turn { accepted: true, .. } if roll > 17 => TurnEnd::Completed,
                    _ => TurnEnd::Failed(random::fault(rng, now)),
                };
                let turn = agent.turn.take().unwrap().ticket;
                if matches!(end, TurnEnd::Failed(_)) {
                    self.rules.note_refusal(turn);
                }
                let ended = Input::Agent(AgentEvent::TurnEnded { turn, end, last_words: "words".into() });
                return if turn.is_some() { self.feed_once(ended) } else { self.feed(ended) };
            }
            Some(_) => match roll {
                70..105 => {
                    let call = random::tool_use(rng);
                    return self.feed(Input::Tool(call));
                }
                105..150 => {
                    let usage = random::usage(rng);
                    return self.feed(Input::Spent(usage));
                }
                150..158 => {
                    let (id, title) = (rng.u32(..).to_string(), "Run it?".into());
                    AgentEvent::Request { id, title, detail: String::new(), questions: Vec::new() }
                }
                158..163 => {
                    agent.background = true;
                    AgentEvent::Background(true)
                }
                163..166 => AgentEvent::Compacted,
                166..170 => AgentEvent::Alive { tool_running: rng.bool() },
                170 => {
                    return (0..25).for_each(|_| {
                        self.feed(Input::Agent(AgentEvent::ToolEnded { fingerprint: 1, novel: false }))
                    });
                }
                _ => AgentEvent::ToolEnded { fingerprint: rng.u64(..), novel: chance(rng, 40) },
            },
        };
        self.feed(Input::Agent(event));
    }
}
