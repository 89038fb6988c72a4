//! What a user, an agent and a provider might do next.

use fastrand::Rng;
use goal_loop_machine::*;
use goal_loop_protocol::*;

pub fn chance(rng: &mut Rng, percent: u32) -> bool {
    rng.u32(..100) < percent
}

fn pick<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())].clone()
}

fn sometimes<T>(rng: &mut Rng, make: impl FnOnce(&mut Rng) -> T) -> Option<T> {
    chance(rng, 30).then(|| make(rng))
}

fn checks(rng: &mut Rng) -> Vec<String> {
    (0..rng.usize(..3)).map(|number| format!("check {number}")).collect()
}

pub fn permissions(rng: &mut Rng) -> Permissions {
    pick(rng, &[Permissions::Ask, Permissions::Auto, Permissions::Full])
}

pub fn loop_changes(rng: &mut Rng, now: Millis, is_start: bool) -> LoopChanges {
    let finish_by = chance(rng, 10).then(|| now + Span::minutes(rng.i64(1..300)).0);
    let options = LoopOptions {
        goal: (is_start || chance(rng, 30)).then(|| format!("goal {}", rng.u8(..))),
        cap: (is_start || chance(rng, 30)).then(|| rng.u32(1..12)),
        checks: (is_start || chance(rng, 30)).then(|| checks(rng)),
        review: sometimes(rng, |rng| pick(rng, &[ReviewMode::Claim, ReviewMode::EveryTurn, ReviewMode::Off])),
        reviewer: sometimes(rng, |rng| pick(rng, &["", "judge"]).into()),
        max_tokens: sometimes(rng, |rng| Tokens(rng.u64(1000..60_000))),
        max_time: sometimes(rng, |rng| Span::minutes(rng.i64(1..240))),
        max_cost: sometimes(rng, |rng| Dollars(rng.u8(1..20).into())),
        until: finish_by.map(|_| "later".into()),
        stall: sometimes(rng, |rng| rng.u32(..4)),
        fallback: sometimes(rng, |_| vec!["second".into(), "third".into()]),
        fresh: sometimes(rng, Rng::bool),
        ..Default::default()
    };
    LoopChanges { options, finish_by }
}

/// `text` is for a new message, and is unique.
pub fn command(rng: &mut Rng, session: &Session, now: Millis, text: String) -> Command {
    let message = rng.choice(&session.outbox).map_or(0, |message| message.id);
    let approval = rng.choice(session.approvals()).map_or(0, |approval| approval.id);
    let cap = session.goal_loop.as_ref().map_or(0, |last| last.cap);
    match rng.u32(..40) {
        0..7 => Command::Say { text, now: chance(rng, 20) },
        7..12 => Command::StartLoop { changes: loop_changes(rng, now, true), unattended: chance(rng, 20) },
        12..21 => Command::Resume,
        21..23 => Command::Pause,
        23..25 => Command::RaiseCap(cap + rng.u32(..4)),
        25..27 => Command::EditLoop(loop_changes(rng, now, false)),
        27..31 => Command::Answer { approval, allow: rng.bool(), answers: Vec::new() },
        31 => Command::SendNow(message),
        32 => Command::Withdraw(message),
        33 => Command::Resend(message),
        34 => Command::Interrupt,
        35 => Command::Stop,
        36 => Command::Accept,
        37 => Command::HandOver(pick(rng, &["first", "second"]).into()),
        38 => Command::Configure {
            permissions: Some(permissions(rng)),
            model: None,
            checkpoints: sometimes(rng, Rng::bool),
        },
        _ => Command::MarkSeen,
    }
}

pub fn tool_use(rng: &mut Rng) -> ToolUse {
    let target = pick(
        rng,
        &[
            WaitTarget::Time,
            WaitTarget::Path { path: "flag".into(), stamp: None },
            WaitTarget::Command("ci".into()),
        ],
    );
    match rng.u32(..10) {
        0..2 => ToolUse::Start {
            goal: "the agent's goal".into(),
            loop_prompt: String::new(),
            checks: checks(rng),
        },
        2..7 => ToolUse::Complete { outcome: ClaimOutcome::Done, summary: "finished".into() },
        7 => ToolUse::Complete { outcome: ClaimOutcome::Blocked, summary: "stuck".into() },
        _ => ToolUse::Wait(WaitSpec { reason: "CI".into(), target, timeout: Span::minutes(rng.i64(1..60)) }),
    }
}

pub fn fault(rng: &mut Rng, now: Millis) -> Fault {
    use FaultKind::*;
    let limit = Limit { resets_at: now + Span::minutes(rng.i64(-30..900)).0 };
    Fault::new(
        pick(rng, &[limit, limit, Passing, Passing, Passing, SignIn, Overflow, ConversationLost, Delivery]),
        "fault",
    )
}

pub fn usage(rng: &mut Rng) -> Usage {
    Usage { tokens: rng.u64(..3000), cache_reads: rng.u64(..3000), cost: sometimes(rng, |rng| rng.f64()) }
}

/// `tree` is the folder as the job found it.
pub fn job_outcome(rng: &mut Rng, job: &Job, tree: String, now: Millis) -> JobOutcome {
    match job {
        Job::Checkpoint if chance(rng, 1) => JobOutcome::CheckpointFailed("too large".into()),
        Job::Checkpoint => JobOutcome::Checkpoint { tree, novel: chance(rng, 30) },
        Job::ListChanges { .. } => JobOutcome::Changes("a.txt".into()),
        Job::Checks { commands, .. } => {
            let result = |command: &String| CheckResult {
                command: command.clone(),
                outcome: if chance(rng, 70) { CheckOutcome::Passed } else { CheckOutcome::Failed },
                exit_code: None,
                time_ms: pick(rng, &[10, 100_000]),
                output: "output".into(),
            };
            JobOutcome::Checks { results: commands.iter().map(result).collect(), novel: chance(rng, 10) }
        }
        Job::Review { .. } if chance(rng, 35) => JobOutcome::NoVerdict(fault(rng, now)),
        Job::Review { .. } => JobOutcome::Verdict { met: chance(rng, 35), reason: "because".into() },
    }
}
