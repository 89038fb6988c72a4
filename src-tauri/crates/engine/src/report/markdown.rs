//! The report as Markdown. Text from users, agents and checks stays text.

use goal_loop_protocol::*;
use jiff::{Timestamp, tz::TimeZone};

const LISTED_FILES: usize = 200;
const CELL_BYTES: usize = 240;
const OUTPUT_BYTES: usize = 2000;

pub fn render(report: &Report, zone: &TimeZone) -> String {
    let Some(goal_loop) = &report.session.goal_loop else { return String::new() };
    let clock = |at: Millis| {
        let at = Timestamp::from_millisecond(at).unwrap_or_default().to_zoned_datetime(zone.clone());
        at.strftime("%Y-%m-%d %H:%M").to_string()
    };
    let waits = report.waits.iter().map(|wait| {
        format!(
            "{}, {} ({}): {}",
            clock(wait.at),
            Span(wait.time_ms).rounded(),
            wait.reason,
            cell(&wait.detail)
        )
    });
    let denied = report.denied.iter().map(|request| {
        let by = if request.outcome == ApprovalOutcome::Denied { "denied by you" } else { "nobody answered" };
        format!("{}, {by}: {} {}", clock(request.at), cell(&request.title), code(&request.detail))
    });
    let changes = report.changes.as_deref().unwrap_or_default();
    let proof_edits = changes.iter().filter(|file| file.proof_edit.is_some()).map(file_line);

    let sections = [
        ("Goal", quote(&goal_loop.goal)),
        ("The agent's summary", quote(goal_loop.summary.as_deref().unwrap_or_default())),
        ("Proof", proof(report, goal_loop)),
        ("Edits to existing tests and check scripts", file_list(report, proof_edits)),
        ("What changed", changed_files(report)),
        ("Iterations", iterations(&report.iterations)),
        ("Time and spend", spend(report, goal_loop, &clock(goal_loop.started_at))),
        ("Waits", or_else(bullets(waits), "None.")),
        ("Denied requests", or_else(bullets(denied), "None.")),
        ("Notes", bullets(report.notes.iter().map(|note| cell(note)))),
    ];
    let mut text = format!("# {}\n\n{}\n", inline(&report.session.title), outcome(goal_loop));
    for (title, body) in sections.iter().filter(|(_, body)| !body.is_empty()) {
        text.push_str(&format!("\n## {title}\n\n{body}\n"));
    }
    text
}

fn outcome(goal_loop: &LoopView) -> String {
    let mut how = describe_state(goal_loop.state, goal_loop.reason);
    how[..1].make_ascii_uppercase();
    if goal_loop.reason == Some(Reason::Done) {
        how += &format!(", {}", describe_proof(&goal_loop.proof));
    }
    let detail = inline(goal_loop.detail.as_deref().unwrap_or_default());
    format!("**{how}** at iteration {}/{}. {detail}", goal_loop.iteration, goal_loop.cap).trim_end().into()
}

fn proof(report: &Report, goal_loop: &LoopView) -> String {
    let latest = || report.iterations.iter().rev();
    let mut lines = Vec::new();
    let mut outputs = String::new();
    for check in &goal_loop.checks {
        let result = latest().flat_map(|row| &row.checks).find(|result| result.command == check.command);
        lines.push(format!(
            "{} {}",
            code(&check.command),
            result.map_or("has not run".into(), CheckResult::describe)
        ));
        if let Some(result) = result.filter(|result| !result.passed() && !result.output.trim().is_empty()) {
            let output = fenced(&tail(result.output.trim(), OUTPUT_BYTES));
            outputs.push_str(&format!("\n\nThe end of {}:\n\n{output}", code(&check.command)));
        }
    }
    if lines.is_empty() {
        lines.push("No checks were set.".into());
    }
    lines.push(match latest().find_map(|row| row.review.as_ref()) {
        Some(reason) if goal_loop.proof.contains(&Proof::Review) => {
            format!("The reviewer agreed: {}", inline(reason))
        }
        Some(reason) => format!("The reviewer last said: {}", inline(reason)),
        None if goal_loop.review == ReviewMode::Off => "The reviewer was off.".into(),
        None => "The reviewer has given no verdict.".into(),
    });
    bullets(lines) + &outputs
}

fn file_list(report: &Report, lines: impl Iterator<Item = String>) -> String {
    match (&report.changes, &report.gap) {
        (None, _) => "Unknown: there are no checkpoints.".into(),
        (_, None) => or_else(bullets(lines), "None."),
        (_, Some(gap)) => format!("{gap}\n\n{}", or_else(bullets(lines), "None between the checkpoints.")),
    }
}

fn file_line(file: &FileChange) -> String {
    format!("{} ({})", code(&file.path), file.describe())
}

fn changed_files(report: &Report) -> String {
    let files = report.changes.as_deref().unwrap_or_default();
    let more =
        files.len().checked_sub(LISTED_FILES).filter(|more| *more > 0).map(|more| format!("and {more} more"));
    file_list(report, files.iter().take(LISTED_FILES).map(file_line).chain(more))
}

fn iterations(rows: &[IterationReport]) -> String {
    let rows = rows.iter().filter(|row| row.number > 0 || !row.checks.is_empty()).map(|row| {
        let verdict = match row.verdict {
            Some(verdict) => verdict.to_string(),
            None => if row.number == 0 { "baseline" } else { "unfinished" }.into(),
        };
        let checks =
            row.checks.iter().map(|result| format!("{} {}", cell(&result.command), result.describe()));
        let lines =
            row.changes.map(|count| format!("+{} -{}", count.added, count.removed)).unwrap_or_default();
        let rejection = row.review.as_ref().filter(|_| row.verdict == Some(Verdict::Rejected));
        let rejection = rejection.map(|reason| format!(" Reviewer: {}", cell(reason))).unwrap_or_default();
        let (time, summary) = (Span(row.time_ms).rounded(), cell(&row.summary) + &rejection);
        let checks = checks.collect::<Vec<_>>().join("; ");
        format!("\n| {} | {verdict} | {checks} | {lines} | {} | {time} | {summary} |", row.number, row.tokens)
    });
    match rows.collect::<String>() {
        rows if rows.is_empty() => rows,
        rows => format!(
            "| # | Verdict | Checks | Lines | Tokens | Time | Summary |\n|---|---|---|---|---|---|---|{rows}"
        ),
    }
}

fn spend(report: &Report, goal_loop: &LoopView, started: &str) -> String {
    let (session, spend, budget) = (&report.session, goal_loop.spend, goal_loop.budget);
    let waited = Span(report.waits.iter().map(|wait| wait.time_ms).sum()).rounded();
    bullets([
        format!("Started {started} in {}, session {}", code(&session.dir), session.id),
        format!("Agent: {}, paid for by {}", inline(&session.agent), session.account),
        format!(
            "Working time: {} of {}, and {waited} of waiting",
            Span(spend.time_ms).rounded(),
            Span(budget.time_ms)
        ),
        format!("Tokens: {} of {}", spend.tokens, Tokens(budget.tokens)),
        match spend.cost {
            Some(cost) => format!("Cost: {} of {}", Dollars(cost).rounded(), Dollars(budget.cost)),
            None => "Cost: none reported".into(),
        },
    ])
}

fn or_else(text: String, fallback: &str) -> String {
    if text.is_empty() { fallback.into() } else { text }
}

fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "")
}

fn one_line(text: &str) -> String {
    printable(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn inline(text: &str) -> String {
    let text = one_line(text);
    let mut escaped = String::new();
    let mut previous = ' ';
    for (index, c) in text.char_indices() {
        let opens_block = index == 0 && matches!(c, '#' | '-' | '+' | '=');
        // Inside a word an underscore is only an underscore.
        let emphasis = c == '_' && !previous.is_alphanumeric();
        if opens_block || emphasis || matches!(c, '\\' | '`' | '*' | '[' | ']' | '<' | '>' | '|' | '&' | '~')
        {
            escaped.push('\\');
        }
        escaped.push(c);
        previous = c;
    }
    escaped
}

fn cell(text: &str) -> String {
    inline(&head(text, CELL_BYTES))
}

fn quote(text: &str) -> String {
    text.trim()
        .lines()
        .map(|line| format!("> {}", inline(line)).trim_end().to_owned())
        .collect::<Vec<_>>()
        .join("\n")
}

/// More backticks than the text has in a row.
fn fence(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).fold(least, usize::max))
}

fn code(text: &str) -> String {
    let text = one_line(&head(text, OUTPUT_BYTES));
    let (fence, pad) = (fence(&text, 1), if text.contains('`') { " " } else { "" });
    if text.is_empty() { text } else { format!("{fence}{pad}{text}{pad}{fence}") }
}

fn fenced(text: &str) -> String {
    let text = printable(text);
    let fence = fence(&text, 3);
    format!("{fence}text\n{text}\n{fence}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_become_markup() {
        assert_eq!(inline("# ![x](u) <b>|\n\x1b[2J a_b _c_"), r"\# !\[x\](u) \<b\>\| \[2J a_b \_c_");
        assert_eq!(code("a `` b"), "``` a `` b ```");
        assert_eq!(fenced("```\n# out"), "````text\n```\n# out\n````");
    }
}
