//! A loop's stored state, and the rules for setting it. Renaming or removing a field here needs a
//! store migration.

use goal_loop_protocol::*;
use serde::{Deserialize, Serialize};

use crate::{LoopChanges, WaitSpec};

const MAX_CHECKS: usize = 20;
const MAX_COMMAND_BYTES: usize = 8000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loop {
    /// Tells this loop from the session's others.
    pub id: u64,
    pub goal: String,
    pub loop_prompt: String,
    pub iteration: u32,
    pub cap: u32,
    pub checks: Vec<Check>,
    /// Checkpoint 0, or else the loop's first.
    pub base_tree: Option<String>,
    /// Work had begun before `base_tree` was saved, so there is no checkpoint 0.
    #[serde(default)]
    pub(crate) base_is_late: bool,
    /// Work may have been done without checkpoints, and none has been taken since.
    #[serde(default)]
    pub(crate) has_unsaved_work: bool,

    pub(crate) original_cap: u32,
    pub(crate) budget: Budget,
    pub(crate) spend: Spend,
    pub(crate) review: ReviewMode,
    pub(crate) reviewer: Option<String>,
    pub(crate) stall: u32,
    pub(crate) fallback: Vec<String>,
    pub(crate) fresh: bool,
    pub(crate) started_at: Millis,

    /// None while the loop is live.
    pub(crate) halt: Option<Halt>,
    /// The iteration that has no verdict yet.
    pub(crate) round: Option<Round>,
    pub(crate) claim: Option<Claim>,
    pub(crate) wait: Option<Wait>,
    pub(crate) checks_due: bool,
    /// Every check has passed on the folder as it now stands.
    pub(crate) checks_passed: bool,
    pub(crate) proof: Vec<Proof>,
    pub(crate) summary: Option<String>,
    pub(crate) tallies: Tallies,

    /// The message in which the user asked the agent for this loop.
    pub(crate) origin: Option<String>,
    pub(crate) steering: Vec<String>,
    /// The last few iterations, for a brief.
    pub(crate) history: Vec<String>,
    pub(crate) news: Vec<News>,
    pub(crate) memory: Memory,
    /// A tree, and what has changed in it since checkpoint 0.
    pub(crate) changes: Option<(String, String)>,
    /// The next message is the user's reply to `blocked`.
    pub(crate) answering_block: bool,

    /// The agent that the user chose, and its model.
    pub(crate) first_choice: (String, Option<String>),
    /// Agents that are out of use, and until when.
    pub(crate) limited: Vec<(String, Millis)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Halt {
    pub reason: Reason,
    pub detail: String,
    pub until_message: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Round {
    pub phase: Phase,
    pub novel: bool,
    /// It was cut short for repeating itself, so it is empty whatever else it did.
    pub stuck: bool,
    pub verdict: Option<Verdict>,
    pub summary: String,
    /// What its prompt said, kept for a retry.
    pub news: Vec<News>,
    pub spend_before: Spend,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Phase {
    Sent,
    /// It failed, and goes out again under the same number.
    Owed,
    Finished,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Claim {
    pub summary: String,
    /// False when `every-turn` review judges a turn that claimed nothing.
    pub explicit: bool,
    pub failed_reviews: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Wait {
    pub spec: WaitSpec,
    /// Its ticket and deadline, once it has begun.
    pub running: Option<(u64, Millis)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tallies {
    pub empty_iterations: u32,
    /// Overflows and silences in this iteration.
    pub setbacks: u32,
    /// Rejections since the folder last changed.
    pub rejections: u32,
}

/// Something that the next prompt must say. A newer item replaces an older one on its topic.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct News {
    pub topic: Topic,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Topic {
    Checks,
    Review,
    Wait,
    Goal,
    Folder,
    Trouble,
}

/// How much of the loop the agent's context still holds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Memory {
    Whole,
    Compacted,
    Blank,
}

impl Loop {
    pub(crate) fn new(id: u64, session: &crate::Session, settings: &Settings, now: Millis) -> Self {
        Self {
            id,
            goal: String::new(),
            loop_prompt: String::new(),
            iteration: 0,
            cap: settings.cap.get(),
            checks: Vec::new(),
            base_tree: None,
            base_is_late: false,
            has_unsaved_work: false,
            original_cap: settings.cap.get(),
            budget: Budget {
                time_ms: settings.max_time.0,
                tokens: settings.max_tokens.0,
                cost: settings.max_cost.0,
                finish_by: None,
            },
            spend: Spend::default(),
            review: settings.review,
            reviewer: Some(settings.reviewer.clone()).filter(|name| !name.is_empty()),
            stall: settings.stall,
            fallback: settings.fallback.clone(),
            fresh: false,
            started_at: now,
            halt: None,
            round: None,
            claim: None,
            wait: None,
            checks_due: false,
            checks_passed: false,
            proof: Vec::new(),
            summary: None,
            tallies: Tallies::default(),
            origin: None,
            steering: Vec::new(),
            history: Vec::new(),
            news: Vec::new(),
            memory: Memory::Whole,
            changes: None,
            answering_block: false,
            first_choice: (session.agent.clone(), session.model.clone()),
            limited: Vec::new(),
        }
    }

    pub(crate) fn change(&mut self, LoopChanges { options, finish_by }: LoopChanges) -> ApiResult<()> {
        if let Some(goal) = options.goal {
            self.goal = bounded("goal", goal.trim())?.into();
        }
        if self.goal.is_empty() {
            return Err(ApiError::invalid("The goal is empty. Say what must be true when the work is done."));
        }
        if let Some(loop_prompt) = options.loop_prompt {
            self.loop_prompt = bounded("loop prompt", &loop_prompt)?.into();
        }
        if let Some(cap) = options.cap {
            let least = self.iteration.max(1);
            if cap < least {
                return Err(ApiError::invalid(format!("A cap of {cap} is too low. Give {least} or more.")));
            }
            self.cap = cap;
        }
        if let Some(commands) = options.checks {
            self.set_checks(valid_checks(commands)?);
        }
        if let Some(reviewer) = options.reviewer {
            self.reviewer = Some(reviewer).filter(|name| !name.is_empty());
        }
        if options.until.is_some() {
            self.budget.finish_by = finish_by;
        }
        self.budget.time_ms = options.max_time.map_or(self.budget.time_ms, |time| time.0);
        self.budget.tokens = options.max_tokens.map_or(self.budget.tokens, |tokens| tokens.0);
        self.budget.cost = options.max_cost.map_or(self.budget.cost, |cost| cost.0);
        let Budget { time_ms, tokens, cost, .. } = self.budget;
        for (name, is_zero) in [("time", time_ms <= 0), ("token", tokens == 0), ("cost", cost <= 0.0)] {
            if is_zero {
                return Err(ApiError::invalid(format!("A {name} budget of 0 allows no work. Give more.")));
            }
        }
        self.review = options.review.unwrap_or(self.review);
        self.stall = options.stall.unwrap_or(self.stall);
        self.fresh = options.fresh.unwrap_or(self.fresh);
        if let Some(fallback) = options.fallback {
            self.fallback = fallback;
        }
        Ok(())
    }

    /// The limits and the proof that the user chose, which a loop that replaces this one must keep.
    pub(crate) fn terms(&self) -> LoopChanges {
        let options = LoopOptions {
            goal: None,
            loop_prompt: None,
            cap: Some(self.original_cap),
            checks: Some(self.check_commands()),
            review: Some(self.review),
            reviewer: Some(self.reviewer.clone().unwrap_or_default()),
            max_time: Some(Span(self.budget.time_ms)),
            max_tokens: Some(Tokens(self.budget.tokens)),
            max_cost: Some(Dollars(self.budget.cost)),
            until: Some(String::new()),
            stall: Some(self.stall),
            fallback: Some(self.fallback.clone()),
            fresh: Some(self.fresh),
        };
        LoopChanges { options, finish_by: self.budget.finish_by }
    }

    pub(crate) fn set_checks(&mut self, commands: Vec<String>) {
        let last = |command: &str| self.checks.iter().find(|check| check.command == command)?.last.clone();
        self.checks = commands.into_iter().map(|command| Check { last: last(&command), command }).collect();
        self.checks_due |= self.checks.iter().any(|check| check.last.is_none());
    }

    pub fn check_commands(&self) -> Vec<String> {
        self.checks.iter().map(|check| check.command.clone()).collect()
    }

    /// A sentence on the work that a diff from `base_tree` to the latest checkpoint lacks.
    pub fn gap(&self) -> Option<String> {
        self.base_tree.as_ref()?;
        let when = match (self.base_is_late, self.has_unsaved_work) {
            (false, false) => return None,
            (true, false) => "when the loop began, so its first",
            (false, true) => "later in the loop, so its last",
            (true, true) => "for parts of the loop, so its first and last",
        };
        Some(format!(
            "Checkpoints were off {when} changes are not shown, edits to tests and checks included."
        ))
    }

    pub(crate) fn reason(&self) -> Option<Reason> {
        self.halt.as_ref().map(|halt| halt.reason)
    }

    pub(crate) fn is_live(&self) -> bool {
        self.halt.is_none()
    }

    pub(crate) fn is_open(&self) -> bool {
        self.reason().is_none_or(|reason| reason.state() != State::Ended)
    }

    /// The agent has worked in it before any checkpoint, so it is too late for checkpoint 0.
    pub(crate) fn began_unsaved(&self) -> bool {
        self.base_tree.is_none() && (self.iteration > 0 || self.has_unsaved_work)
    }

    pub(crate) fn phase(&self) -> Option<Phase> {
        self.round.as_ref().map(|round| round.phase)
    }

    /// Nothing is left that it may do without a higher cap.
    pub(crate) fn is_at_cap(&self) -> bool {
        self.iteration >= self.cap
            && self.claim.is_none()
            && self.phase().is_none_or(|phase| phase == Phase::Finished)
    }

    pub(crate) fn can_accept(&self) -> bool {
        let claimed = self.claim.as_ref().is_some_and(|claim| claim.explicit);
        self.reason().is_some_and(|reason| reason == Reason::Review || claimed && self.is_open())
    }

    /// Those that may do the work, best first.
    pub(crate) fn agents(&self) -> impl Iterator<Item = &String> {
        [&self.first_choice.0].into_iter().chain(&self.fallback)
    }

    pub(crate) fn free_at(&self, agent: &str, now: Millis) -> Millis {
        self.limited.iter().find(|(name, _)| name == agent).map_or(now, |(_, until)| now.max(*until))
    }

    /// Which budget is spent, as a sentence.
    pub(crate) fn spent_budget(&self, now: Millis) -> Option<String> {
        let Budget { time_ms, tokens, cost, finish_by } = self.budget;
        if self.spend.tokens >= tokens {
            Some(format!("The budget of {} tokens is spent.", Tokens(tokens)))
        } else if self.spend.cost.is_some_and(|spent| spent >= cost) {
            Some(format!("The cost budget of {} is spent.", Dollars(cost)))
        } else if self.spend.time_ms >= time_ms {
            Some(format!("The budget of {} of working time is spent.", Span(time_ms)))
        } else if finish_by.is_some_and(|finish_by| now >= finish_by) {
            Some("The finish-by time has passed.".into())
        } else {
            None
        }
    }

    pub(crate) fn tell(&mut self, topic: Topic, text: impl Into<String>) {
        self.forget(topic);
        self.news.push(News { topic, text: text.into() });
    }

    pub(crate) fn forget(&mut self, topic: Topic) {
        self.news.retain(|news| news.topic != topic);
    }

    /// Puts back what a prompt said, when its turn did not get to act on it.
    pub(crate) fn retell_round_news(&mut self) {
        let Some(round) = &mut self.round else { return };
        let mut told = std::mem::take(&mut round.news);
        told.retain(|old| self.news.iter().all(|news| news.topic != old.topic));
        self.news.splice(..0, told);
    }

    pub(crate) fn judge_round(&mut self, verdict: Verdict) {
        if let Some(round) = &mut self.round {
            round.verdict = Some(verdict);
        }
    }

    pub(crate) fn note_novelty(&mut self, novel: bool) {
        if let Some(round) = &mut self.round {
            round.novel |= novel;
        }
    }

    pub(crate) fn void_claim(&mut self) {
        self.checks_passed = false;
        if self.claim.take().is_some_and(|claim| claim.explicit) {
            self.judge_round(Verdict::Unjudged);
        }
    }
}

pub(crate) fn bounded<'a>(name: &str, text: &'a str) -> ApiResult<&'a str> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(ApiError::invalid(format!(
            "The {name} is {} bytes, and the limit is {MAX_TEXT_BYTES}. Put the details in a file in the \
             folder, and name that file.",
            text.len()
        )));
    }
    Ok(text)
}

pub(crate) fn valid_command(command: &str) -> ApiResult<String> {
    match command.trim() {
        "" => Err(ApiError::invalid("A command is empty. Give a shell command, such as `npm test`.")),
        long if long.len() > MAX_COMMAND_BYTES => Err(ApiError::invalid(format!(
            "A command is over the limit of {MAX_COMMAND_BYTES} bytes. Put it in a script."
        ))),
        command => Ok(command.into()),
    }
}

pub(crate) fn valid_checks(commands: Vec<String>) -> ApiResult<Vec<String>> {
    if commands.len() > MAX_CHECKS {
        return Err(ApiError::invalid(format!(
            "A loop has at most {MAX_CHECKS} checks. Join some in a script."
        )));
    }
    let mut checks = Vec::new();
    for command in commands {
        let command = valid_command(&command)?;
        if !checks.contains(&command) {
            checks.push(command);
        }
    }
    Ok(checks)
}
