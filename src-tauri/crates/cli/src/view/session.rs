//! How a session stands.

use goal_loop_platform::now;
use goal_loop_protocol::{
    Account, Activity, Approval, Delivery, Dollars, LoopView, Millis, OutboxMessage, Proof, Reason,
    SessionView, State, Tokens, Worktree, WorktreeState, describe_state, head, one_line,
};

use super::{clock, counted, entry::mark, next, span, tokens};
use crate::terminal::{Line, Tone, table};

pub fn state(state: State, reason: Option<Reason>, until: Option<Millis>) -> Line {
    let tone = match state {
        State::Active | State::Waiting => Tone::Accent,
        State::Paused => Tone::Warning,
        State::Ended if reason == Some(Reason::Done) => Tone::Good,
        State::Ended => Tone::Plain,
    };
    let line = Line::new().toned(tone, describe_state(state, reason));
    until.into_iter().fold(line, |line, until| line.plain(format!(" until {}", clock(until))))
}

fn standing(session: &SessionView) -> Line {
    match &session.goal_loop {
        Some(goal_loop) => state(goal_loop.state, goal_loop.reason, goal_loop.until),
        None if session.activity == Activity::Idle => Line::new().dim("no loop"),
        None => Line::new().accent("working").dim(", no loop"),
    }
}

/// The id, the state and the count, and the messages that the agent does not have yet.
pub fn brief(session: &SessionView) -> Vec<Line> {
    let line = Line::new().dim(&session.id).plain("  ").then(standing(session));
    let line = session.goal_loop.iter().fold(line, |line, goal_loop| {
        line.plain(format!(", iteration {}/{}", goal_loop.iteration, goal_loop.cap))
    });
    [line].into_iter().chain(session.outbox.iter().map(|it| message(it, 100).indented(2))).collect()
}

fn activity(activity: Activity) -> &'static str {
    match activity {
        Activity::Idle => "idle",
        Activity::Starting => "starting the agent",
        Activity::Turn => "the agent is working",
        Activity::Interrupting => "interrupting",
        Activity::Checkpoint => "saving a checkpoint",
        Activity::Checks => "running the checks",
        Activity::Review => "the reviewer is working",
    }
}

/// `title_width` is what the last column may take.
pub fn list(sessions: &[SessionView], title_width: usize) -> Vec<Line> {
    let header = ["ID", "STATE", "ITER", "AGENT", "TITLE"].map(|name| Line::new().dim(name));
    let rows = sessions.iter().map(|session| {
        let count = session.goal_loop.as_ref().map(|it| format!("{}/{}", it.iteration, it.cap));
        let archived = if session.archived { "(archived) " } else { "" };
        [
            Line::from(&session.id),
            standing(session),
            count.unwrap_or_default().into(),
            one_line(&session.agent, 20).into(),
            Line::new().dim(archived).plain(one_line(&session.title, title_width)),
        ]
    });
    let mut lines = table([header].into_iter().chain(rows).collect());
    let below = sessions.iter().map(|session| {
        let requests = session.approvals.iter().map(|approval| {
            let what = one_line(&format!("{}: {}", approval.title, approval.detail), 100);
            Line::new().warning(format!("request {}: ", approval.id)).plain(what)
        });
        requests.chain(session.outbox.iter().map(|it| message(it, 100))).collect::<Vec<_>>()
    });
    for (row, below) in lines[1..].iter_mut().zip(below) {
        for line in below {
            *row = std::mem::take(row).plain("\n").then(line.indented(2));
        }
    }
    lines
}

pub fn details(session: &SessionView) -> Vec<Line> {
    let mut rows = Rows::default();
    let archived = if session.archived { "  (archived)" } else { "" };
    rows.add("Session", Line::from(&session.id).dim(archived));
    rows.add("Title", one_line(&session.title, 200));
    rows.add("Agent", agent(session));
    rows.add("Folder", &session.dir);
    if let Some(it) = &session.worktree {
        rows.add("Worktree", worktree(it));
    }
    let busy = (session.activity != Activity::Idle).then(|| format!("  {}", activity(session.activity)));
    rows.add("State", standing(session).dim(busy.unwrap_or_default()));
    if let Some(goal_loop) = &session.goal_loop {
        rows.add("", goal_loop.detail.as_deref().unwrap_or_default());
        rows.add("Goal", head(&goal_loop.goal, 2000));
        rows.add("Prompt", head(&goal_loop.loop_prompt, 2000));
        for check in &goal_loop.checks {
            let line = match &check.last {
                Some(last) => mark(last.passed()).plain(&check.command).dim(format!("  {}", last.describe())),
                None => Line::from(&check.command).dim("  not run yet"),
            };
            rows.add("Check", line);
        }
        let reviewer = goal_loop.reviewer.as_ref().map(|name| format!(", by {name}"));
        rows.add("Review", format!("{}{}", goal_loop.review, reviewer.unwrap_or_default()));
        rows.add("Fallback", goal_loop.fallback.join(", "));
        rows.outcome(goal_loop);
    }
    for it in &session.outbox {
        rows.add("Outbox", message(it, 400));
    }
    for it in &session.approvals {
        rows.add("Waiting", approval(it));
    }
    rows.next_steps(session);
    table(rows.0)
}

/// What `run` leaves on the screen.
pub fn ending(session: &SessionView) -> Vec<Line> {
    let mut rows = Rows::default();
    rows.add("State", standing(session));
    if let Some(goal_loop) = &session.goal_loop {
        let detail = goal_loop.detail.as_ref().filter(|detail| Some(*detail) != goal_loop.summary.as_ref());
        rows.add("", detail.map_or("", String::as_str));
        if session.activity == Activity::Turn {
            rows.add("", "The agent is finishing its turn in the background.");
        }
        rows.outcome(goal_loop);
    }
    rows.next_steps(session);
    [Line::new()].into_iter().chain(table(rows.0)).collect()
}

pub fn agent(session: &SessionView) -> Line {
    let model = session.model.as_ref().map(|model| format!(" ({model})")).unwrap_or_default();
    let terms = match session.account {
        _ if session.agent == "demo" => "  scripted: no model runs, and nothing is spent".into(),
        Account::Unknown => format!("  permissions {}", session.permissions),
        account => format!("  paid by {account}, permissions {}", session.permissions),
    };
    Line::from(&session.agent).plain(model).dim(terms)
}

pub fn worktree(worktree: &Worktree) -> String {
    let Worktree { origin, branch, .. } = worktree;
    match (worktree.state, worktree.carried_changes) {
        (WorktreeState::Applied, _) => format!("Branch {branch} was applied to {origin}."),
        (WorktreeState::Discarded, _) => format!("Branch {branch} of {origin} was discarded."),
        (_, true) => format!("Branch {branch} of {origin}. Your uncommitted changes came along."),
        (_, false) => {
            format!("Branch {branch} of {origin}, from its last commit. No uncommitted changes came along.")
        }
    }
}

pub fn approval(approval: &Approval) -> Line {
    let deadline = format!("  denied at {} if nobody answers", clock(approval.until));
    let mut line =
        Line::new().warning(format!("request {}: ", approval.id)).plain(&approval.title).dim(deadline);
    if approval.questions.is_empty() && !approval.detail.is_empty() {
        line = line.plain("\n").bold(&approval.detail);
    }
    for question in &approval.questions {
        line =
            line.plain("\n").bold(&question.text).dim(if question.multiple { "  (one or more)" } else { "" });
        for (option, number) in question.options.iter().zip(1..) {
            line = line.dim(format!("\n  {number}. ")).plain(option);
        }
    }
    line.hanging(2)
}

fn message(message: &OutboxMessage, limit: usize) -> Line {
    let (tone, delivery) = match message.delivery {
        Delivery::Queued => (Tone::Accent, "queued"),
        Delivery::Held => (Tone::Warning, "held"),
        Delivery::InDoubt => (Tone::Warning, "in doubt"),
    };
    Line::new()
        .toned(tone, format!("message {} ({delivery}): ", message.id))
        .plain(one_line(&message.text, limit))
}

/// The live line. `doing` is the tool that is running, if any.
pub fn progress(session: &SessionView, doing: Option<&str>, elapsed: Millis) -> Line {
    let Some(goal_loop) = &session.goal_loop else { return Line::new() };
    let whole_seconds = |time: Millis| span(time / 1000 * 1000);
    let doing = match (goal_loop.until, doing) {
        (Some(until), _) => state(goal_loop.state, goal_loop.reason, None)
            .plain(format!(", {} left", whole_seconds(until - now()))),
        (None, Some(tool)) if session.activity == Activity::Turn => one_line(tool, 200).into(),
        (None, _) => activity(session.activity).into(),
    };
    let spend = format!(" · {} · {} tokens · ", whole_seconds(elapsed), tokens(goal_loop.spend.tokens));
    Line::new().bold(format!("iteration {}/{}", goal_loop.iteration, goal_loop.cap)).dim(spend).then(doing)
}

#[derive(Default)]
struct Rows(Vec<[Line; 2]>);

impl Rows {
    /// Leaves out a row with no text.
    fn add(&mut self, label: &str, value: impl Into<Line>) {
        let value = value.into();
        if value != Line::from("") {
            self.0.push([Line::new().dim(label), value]);
        }
    }

    fn outcome(&mut self, goal_loop: &LoopView) {
        if goal_loop.reason == Some(Reason::Done) {
            let passed = [Proof::Checks, Proof::Review].map(|proof| goal_loop.proof.contains(&proof));
            let proof = match passed {
                [true, true] => Line::new().good("the checks and the review passed"),
                [true, false] => Line::new().good("the checks passed").dim("  no review"),
                [false, true] => Line::new().good("the review passed").dim("  no checks"),
                [false, false] => Line::new().warning("unverified").dim("  only the agent's word"),
            };
            self.add("Proof", proof);
        }
        self.add("Summary", goal_loop.summary.as_deref().unwrap_or_default());
        let LoopView { budget, spend, iteration, cap, .. } = goal_loop;
        let mut used = vec![
            format!("{iteration} of {}", counted(*cap as usize, "iteration")),
            format!("{} of {}", span(spend.time_ms), span(budget.time_ms)),
            format!("{} of {} tokens", tokens(spend.tokens), Tokens(budget.tokens)),
        ];
        used.extend(
            spend.cost.map(|cost| format!("{} of {}", Dollars(cost).rounded(), Dollars(budget.cost))),
        );
        used.extend(budget.finish_by.map(|at| format!("finish by {}", clock(at))));
        self.add("Used", used.join(", "));
    }

    fn next_steps(&mut self, session: &SessionView) {
        for (command, index) in next::commands(session).into_iter().zip(0..) {
            self.add(if index == 0 { "Next" } else { "" }, Line::new().bold(command));
        }
    }
}
