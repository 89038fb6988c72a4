//! The morning report, folded from the entries of a session's latest loop.

mod markdown;

use std::collections::BTreeMap;

use goal_loop_platform::now;
use goal_loop_protocol::*;
use jiff::tz::TimeZone;

use crate::{context::Context, service::SharedCheckpoints, store::Record};

const KINDS: [&str; 9] =
    ["iteration", "verdict", "checks", "review", "checkpoint", "approval", "state", "notice", "goal_edited"];
/// Lines changed are counted for this many of the latest iterations.
const COUNTED_ITERATIONS: usize = 200;
const MAX_NOTES: usize = 50;

#[derive(Default)]
struct Night {
    iterations: BTreeMap<u32, IterationReport>,
    trees: BTreeMap<u32, String>,
    last_tree: Option<String>,
    waits: Vec<WaitReport>,
    waiting: bool,
    denied: Vec<DeniedRequest>,
    notes: Vec<String>,
    ended: bool,
}

pub fn build(context: &Context, record: &Record, zone: &TimeZone) -> ApiResult<Report> {
    let Some(goal_loop) = &record.state.goal_loop else {
        return Err(ApiError::refused("This session has had no loop, so there is nothing to report."));
    };
    let mut night = Night::default();
    for entry in context.store.of_kinds(&record.id, &KINDS, context.store.loop_start(&record.id)?)? {
        night.add(entry);
    }
    night.end_wait(now());

    let mut changes = None;
    if let Some((from, to)) = goal_loop.base_tree.as_ref().zip(night.last_tree.clone()) {
        let checkpoints = SharedCheckpoints::new(context, record);
        // The rest of the report is still worth having.
        match checkpoints.diff(from, &to, &goal_loop.check_commands(), 0) {
            Ok(diff) => changes = Some(diff.files),
            Err(error) => night.notes.push(format!("The changes could not be read: {error}")),
        }
        night.count_changes(&checkpoints);
    }
    night.notes.drain(..night.notes.len().saturating_sub(MAX_NOTES));

    let mut report = Report {
        session: record.view(),
        iterations: night.iterations.into_values().collect(),
        gap: changes.as_ref().and(goal_loop.gap()),
        changes,
        waits: night.waits,
        denied: night.denied,
        notes: night.notes,
        markdown: String::new(),
    };
    report.markdown = markdown::render(&report, zone);
    Ok(report)
}

impl Night {
    fn iteration(&mut self, number: u32, at: Millis) -> &mut IterationReport {
        self.iterations.entry(number).or_insert_with(|| IterationReport {
            number,
            started_at: at,
            verdict: None,
            summary: String::new(),
            checks: Vec::new(),
            review: None,
            checkpoint: None,
            changes: None,
            tokens: 0,
            time_ms: 0,
        })
    }

    fn add(&mut self, Entry { at, body, .. }: Entry) {
        match body {
            // The turn that Stop cut short is saved after the end. All else that follows is not the loop's.
            EntryBody::Checkpoint(Checkpoint { id, iteration: Some(number), tree, .. }) => {
                self.iteration(number, at).checkpoint = Some(id);
                self.trees.insert(number, tree.clone());
                self.last_tree = Some(tree);
            }
            _ if self.ended => {}
            EntryBody::Checkpoint(checkpoint) => self.last_tree = Some(checkpoint.tree),
            EntryBody::Iteration { number, .. } => drop(self.iteration(number, at)),
            EntryBody::Checks { iteration, results, .. } => self.iteration(iteration, at).checks = results,
            EntryBody::Review { iteration, reason, .. } => {
                self.iteration(iteration, at).review = Some(reason)
            }
            EntryBody::Verdict { iteration, verdict, summary, tokens, time_ms } => {
                let row = self.iteration(iteration, at);
                (row.verdict, row.summary, row.tokens, row.time_ms) =
                    (Some(verdict), summary, tokens, time_ms);
            }
            EntryBody::Approval { title, detail, outcome } if outcome != ApprovalOutcome::Allowed => {
                self.denied.push(DeniedRequest { at, title, detail, outcome });
            }
            EntryBody::State { state, reason, detail, .. } => {
                self.end_wait(at);
                self.ended = state == State::Ended;
                if let Some(reason) = reason.filter(|_| state == State::Waiting) {
                    self.waits.push(WaitReport {
                        at,
                        reason,
                        detail: detail.unwrap_or_default(),
                        time_ms: 0,
                    });
                    self.waiting = true;
                }
            }
            EntryBody::GoalEdited { .. } => self.notes.push("The goal or its checks were edited.".into()),
            EntryBody::Notice { text, .. } if self.notes.last() != Some(&text) => self.notes.push(text),
            _ => {}
        }
    }

    fn end_wait(&mut self, at: Millis) {
        if std::mem::take(&mut self.waiting)
            && let Some(wait) = self.waits.last_mut()
        {
            wait.time_ms = at - wait.at;
        }
    }

    fn count_changes(&mut self, checkpoints: &SharedCheckpoints) {
        let Ok(reader) = checkpoints.reader() else { return };
        // Across a stretch without checkpoints, the lines are not one iteration's.
        let step = |(number, to): (&u32, &String)| {
            self.trees.get(&number.checked_sub(1)?).map(|from| (*number, (from.clone(), to.clone())))
        };
        let (numbers, steps): (Vec<_>, Vec<_>) =
            self.trees.iter().rev().filter_map(step).take(COUNTED_ITERATIONS).unzip();
        for (number, count) in numbers.iter().zip(reader.counts(&steps).unwrap_or_default()) {
            if let Some(row) = self.iterations.get_mut(number) {
                row.changes = count;
            }
        }
    }
}
