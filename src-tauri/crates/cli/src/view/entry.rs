//! Transcript entries.

use console::strip_ansi_codes;
use goal_loop_protocol::{
    ApprovalOutcome, CheckPhase, CheckResult, ClaimOutcome, Entry, EntryBody, Level, PlanStep, State,
    StepStatus, ToolCall, ToolKind, ToolStatus, Verdict, head, one_line,
};

use super::{clock, diff, session, span, tokens};
use crate::terminal::{Line, Tone};

const FAILURE_LINES: usize = 6;

/// None for an entry that is only shown when `verbose`, or that has nothing to say.
pub fn entry(entry: &Entry, verbose: bool) -> Option<Line> {
    let line = match &entry.body {
        EntryBody::Assistant { text } | EntryBody::Thinking { text } => return prose(entry, text, verbose),
        EntryBody::Iteration { number, cap, retry, prompt } => {
            let again = if *retry { ", again" } else { "" };
            let header = Line::from("\n").bold(format!("iteration {number}/{cap}{again}"));
            let header = header.dim(format!("  {}", clock(entry.at)));
            return Some(if verbose { header.then(below(Line::new().dim(prompt))) } else { header });
        }
        EntryBody::User { text } => Line::new().accent("you: ").plain(text),
        EntryBody::LoopStarted { goal, by_agent } => {
            let label = if *by_agent { "goal, set by the agent: " } else { "goal: " };
            Line::new().accent(label).plain(head(goal, if verbose { usize::MAX } else { 600 }))
        }
        EntryBody::GoalEdited { goal, checks } => {
            checks.iter().fold(Line::new().accent("goal edited: ").plain(goal), |line, check| {
                line.dim("\ncheck: ").plain(check)
            })
        }
        EntryBody::Tool(call) => tool(call, verbose)?,
        EntryBody::Plan { steps } => plan(steps),
        EntryBody::Claim { outcome: ClaimOutcome::Done, summary } => {
            Line::new().accent("claims done: ").plain(summary)
        }
        EntryBody::Claim { summary, .. } => Line::new().warning("blocked: ").plain(summary),
        EntryBody::Checks { phase, results, .. } => {
            let lines = results.iter().map(|result| check(result, *phase, verbose).hanging(2));
            return Some(lines.reduce(|all, line| all.plain("\n").then(line))?.indented(2));
        }
        EntryBody::Review { reviewer, met, reason, .. } => {
            let verdict = if *met { "finds the goal met" } else { "rejects it" };
            mark(*met).plain(format!("the reviewer ({reviewer}) {verdict}: {reason}"))
        }
        EntryBody::Verdict { verdict, tokens: spent, time_ms, .. } => {
            let tone = match verdict {
                Verdict::Done | Verdict::Progress => Tone::Good,
                Verdict::Waited => Tone::Plain,
                _ => Tone::Warning,
            };
            let spend = format!("  {}, {} tokens", span(*time_ms), tokens(*spent));
            Line::new().dim("→ ").toned(tone, verdict).dim(spend)
        }
        EntryBody::Checkpoint(checkpoint) if verbose || checkpoint.iteration.is_none() => {
            Line::new().dim(format!("checkpoint {}: {}", checkpoint.id, checkpoint.label))
        }
        EntryBody::Checkpoint(_) => return None,
        EntryBody::Approval { title, detail, outcome } => {
            let label = match outcome {
                ApprovalOutcome::Allowed => Line::new().good("allowed: "),
                ApprovalOutcome::Denied => Line::new().warning("denied: "),
                ApprovalOutcome::Unanswered => Line::new().warning("denied, as nobody answered: "),
            };
            label.plain(one_line(title, 200)).dim(format!("  {}", one_line(detail, 200)))
        }
        EntryBody::State { state: State::Active, .. } if !verbose => return None,
        EntryBody::State { state, reason, detail, until, .. } => {
            let line = Line::new()
                .dim(format!("{} ", clock(entry.at)))
                .then(session::state(*state, *reason, *until));
            detail.iter().fold(line, |line, detail| line.plain("\n").plain(detail))
        }
        EntryBody::Notice { level, text } => match level {
            Level::Info => Line::new().dim(text),
            Level::Warning => Line::new().warning("warning: ").plain(text),
            Level::Error => Line::new().bad("error: ").plain(text),
        },
    };
    let line = if verbose { line } else { line.fitted(indent(entry) + 2) };
    Some(line.hanging(2).indented(indent(entry)))
}

/// A part of an assistant or thinking entry.
pub fn prose(entry: &Entry, text: &str, verbose: bool) -> Option<Line> {
    let thinking = matches!(entry.body, EntryBody::Thinking { .. });
    if text.is_empty() || thinking && !verbose {
        return None;
    }
    let tone = if thinking { Tone::Dim } else { Tone::Plain };
    let text = Line::new().toned(tone, text.strip_suffix('\n').unwrap_or(text));
    Some(text.fitted(indent(entry) + 2).quoted().indented(indent(entry)))
}

fn indent(entry: &Entry) -> usize {
    if entry.parent.is_some() { 4 } else { 2 }
}

fn below(line: Line) -> Line {
    Line::from("\n").then(line.indented(2))
}

pub fn mark(good: bool) -> Line {
    if good { Line::new().good("✓ ") } else { Line::new().bad("✗ ") }
}

fn tool(call: &ToolCall, verbose: bool) -> Option<Line> {
    let verb = match call.tool {
        // The claim or the wait that it leads to has an entry of its own.
        ToolKind::Goal if !verbose && call.status != ToolStatus::Failed => return None,
        ToolKind::Command => "run",
        ToolKind::Read => "read",
        ToolKind::Edit => "edit",
        ToolKind::Search => "search",
        ToolKind::Fetch => "fetch",
        ToolKind::Subagent => "subagent",
        ToolKind::Goal | ToolKind::Other => "tool",
    };
    let mut line = Line::new().dim(format!("· {verb} ")).plain(one_line(&call.title, 200));
    line = match call.status {
        ToolStatus::Running => line.dim("  running"),
        ToolStatus::Done => line,
        ToolStatus::Failed => line.bad("  failed"),
    };
    if verbose {
        if call.diff.is_none() && call.input != call.title {
            line = line.then(printed(&call.input, usize::MAX));
        }
        line = line.then(printed(&call.output, usize::MAX));
        line = call.diff.iter().fold(line, |line, text| line.plain("\n").then(diff::patch(text)));
    }
    Some(line)
}

fn plan(steps: &[PlanStep]) -> Line {
    steps.iter().fold(Line::new().dim("plan"), |line, step| match step.status {
        StepStatus::Completed => line.dim(format!("\n[x] {}", step.text)),
        StepStatus::InProgress => line.plain(format!("\n[>] {}", step.text)),
        StepStatus::Pending => line.dim("\n[ ] ").plain(&step.text),
    })
}

fn check(result: &CheckResult, phase: CheckPhase, verbose: bool) -> Line {
    let when = if phase == CheckPhase::Baseline { " at the start" } else { "" };
    let line = mark(result.passed())
        .plain(format!("check `{}` {}{when}", one_line(&result.command, 200), result.describe()))
        .dim(format!("  {}", span(result.time_ms)));
    match (verbose, result.passed()) {
        (true, _) => line.then(printed(&result.output, usize::MAX)),
        (false, false) => line.then(printed(&result.output, FAILURE_LINES)),
        (false, true) => line,
    }
}

/// The last lines of what a program printed, without its colours.
fn printed(output: &str, most: usize) -> Line {
    let output = strip_ansi_codes(output);
    let lines: Vec<_> = output.trim_end().lines().collect();
    let longest = most.saturating_mul(50);
    let last = &lines[lines.len().saturating_sub(most)..];
    last.iter().fold(Line::new(), |all, line| all.plain("\n").dim(head(line, longest)))
}
