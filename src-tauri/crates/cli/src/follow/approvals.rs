//! Putting a session's requests to the person at the terminal, one at a time.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use goal_loop_protocol::{Approval, Question, SessionView, call};

use crate::{
    terminal::{Line, keyboard, output},
    view,
};

/// A line that arrives sooner than this was typed before the request could be read.
const TYPE_AHEAD: Duration = Duration::from_millis(100);

pub struct Approvals {
    can_ask: bool,
    shown: BTreeSet<u64>,
    asking: Option<Asking>,
}

struct Asking {
    approval: Approval,
    answers: Vec<String>,
    since: Instant,
}

impl Approvals {
    /// Without `can_ask`, each request is shown with the commands that answer it.
    pub fn new(can_ask: bool) -> Self {
        Self { can_ask, shown: BTreeSet::new(), asking: None }
    }

    pub fn is_asking(&self) -> bool {
        self.asking.is_some()
    }

    /// Drops a request that was settled elsewhere, and shows the next.
    pub fn update(&mut self, session: &SessionView) {
        let is_pending = |id: u64| session.approvals.iter().any(|approval| approval.id == id);
        if self.asking.take_if(|asking| !is_pending(asking.approval.id)).is_some() {
            output::note("");
        }
        self.shown.retain(|id| is_pending(*id));
        for approval in &session.approvals {
            if self.is_asking() || !self.shown.insert(approval.id) {
                continue;
            }
            output::note(view::session::approval(approval).indented(2));
            if self.can_ask {
                keyboard::discard_typed();
                let asking =
                    Asking { approval: approval.clone(), answers: Vec::new(), since: Instant::now() };
                self.asking.insert(asking).prompt();
            } else {
                let command = if approval.questions.is_empty() { "approve" } else { "answer" };
                let id = &session.id;
                output::hint(format!("  Use `goal-loop {command} {id}` or `goal-loop deny {id}`."));
            }
        }
    }

    /// Takes a typed line, or the end of the input, and gives the call once the answer is whole.
    pub fn typed(&mut self, session: &SessionView, line: Option<String>) -> Option<call::Answer> {
        let Some(line) = line else {
            output::note("");
            *self = Self::new(false);
            return None;
        };
        let asking = self.asking.as_mut().filter(|asking| asking.since.elapsed() > TYPE_AHEAD)?;
        let questions = &asking.approval.questions;
        let allow = match questions.get(asking.answers.len()) {
            None => keyboard::yes_or_no(&line),
            Some(_) if line.is_empty() => None,
            Some(question) => {
                asking.answers.push(pick_options(question, line));
                (asking.answers.len() == questions.len()).then_some(true)
            }
        };
        let Some(allow) = allow else {
            asking.prompt();
            return None;
        };
        let Asking { approval, answers, .. } = self.asking.take()?;
        let answers = Some(answers).filter(|answers| !answers.is_empty());
        Some(call::Answer { id: session.id.clone(), approval: approval.id, allow, answers })
    }
}

impl Asking {
    fn prompt(&self) {
        output::prompt(match self.approval.questions.len() {
            0 => Line::from("  Allow it?").dim(" [y/n] "),
            1 => Line::from("  Your answer: "),
            count => Line::from(format!("  Your answer to question {} of {count}: ", self.answers.len() + 1)),
        });
    }
}

/// Turns `2`, or `1,3` where several may be picked, into those options. Any other answer stays as it is.
pub fn pick_options(question: &Question, answer: String) -> String {
    let option =
        |number: &str| question.options.get(number.trim().parse::<usize>().ok()?.checked_sub(1)?).cloned();
    match answer.split(',').map(option).collect::<Option<Vec<_>>>() {
        _ if question.options.contains(&answer) => answer,
        Some(picked) if picked.len() == 1 || question.multiple => picked.join(", "),
        _ => answer,
    }
}
