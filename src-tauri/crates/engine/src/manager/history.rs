//! Checkpoints by name: `diff` and `restore`.

use goal_loop_machine::{Input, Loop};
use goal_loop_protocol::*;

use super::SessionManager;
use crate::{
    context::{Context, blocking},
    service::{GoalLoopService, SharedCheckpoints},
    store::Record,
};

const PATCH_BYTES: usize = 4_000_000;

fn present(service: &mut GoalLoopService) -> ApiResult<(Record, SharedCheckpoints)> {
    Ok((service.record.clone(), service.checkpoints.clone()))
}

/// A session's checkpoints, oldest first. Only those of the latest loop keep their numbers.
fn checkpoints(context: &Context, session: &str) -> ApiResult<Vec<Checkpoint>> {
    let loop_start = context.store.loop_start(session)?;
    let entries = context.store.of_kinds(session, &["checkpoint"], 0)?;
    let all: Vec<_> = entries
        .into_iter()
        .filter_map(|entry| match entry.body {
            EntryBody::Checkpoint(found) if entry.id > loop_start => Some(found),
            EntryBody::Checkpoint(found) => Some(Checkpoint { iteration: None, ..found }),
            _ => None,
        })
        .collect();
    if all.is_empty() {
        return Err(ApiError::not_found(
            "This session has no checkpoints: they are off, or no turn has begun.",
        ));
    }
    Ok(all)
}

/// Of an iteration that was retried, the last attempt has the number.
fn position(all: &[Checkpoint], name: &str) -> ApiResult<usize> {
    let number = name.parse().ok();
    all.iter()
        .rposition(|found| found.id == name || number.is_some() && found.iteration == number)
        .ok_or_else(|| {
            let mut numbers = all.iter().filter_map(|found| found.iteration);
            let numbers = match numbers.next() {
                Some(first) => {
                    format!("a number from {first} to {}, or ", numbers.next_back().unwrap_or(first))
                }
                None => String::new(),
            };
            ApiError::not_found(format!(
                "There is no checkpoint {name:?}. Give {numbers}an id from c1 to c{}.",
                all.len()
            ))
        })
}

/// The trees around one checkpoint. A number stands for its whole iteration, and an id for its one step.
fn step<'a>(all: &'a [Checkpoint], name: &str) -> ApiResult<(&'a str, &'a str)> {
    let to = position(all, name)?;
    let from = match name.parse::<u32>() {
        Ok(0) => Some(to),
        Ok(number) => all[..to].iter().rposition(|found| found.iteration == Some(number - 1)),
        Err(_) => None,
    };
    Ok((&all[from.unwrap_or(to.saturating_sub(1))].tree, &all[to].tree))
}

impl SessionManager {
    pub async fn diff(&self, id: &str, name: Option<String>) -> ApiResult<Diff> {
        let service = self.service(id)?;
        let (record, store) = service.ask(present).await?;
        let context = self.context.clone();
        blocking(move || {
            let (all, state) = (checkpoints(&context, &record.id)?, &record.state);
            let goal_loop = state.goal_loop.as_ref();
            let checks = goal_loop.map(Loop::check_commands).unwrap_or_default();
            let base = goal_loop.map_or(Some(&*all[0].tree), |last| last.base_tree.as_deref());
            let gap = goal_loop.and_then(Loop::gap);
            let Some(name) = name else {
                let base = base.ok_or_else(|| {
                    ApiError::not_found("This loop has no checkpoints: they are off, or no turn has begun.")
                })?;
                let in_turn = matches!(state.activity(), Activity::Turn | Activity::Interrupting);
                let to = if in_turn && state.checkpoints {
                    store.peek()?
                } else {
                    all[all.len() - 1].tree.clone()
                };
                return Ok(Diff { gap, ..store.diff(base, &to, &checks, PATCH_BYTES)? });
            };
            let (from, to) = step(&all, &name)?;
            Ok(Diff { gap: gap.filter(|_| Some(to) == base), ..store.diff(from, to, &checks, PATCH_BYTES)? })
        })
        .await
    }

    pub async fn restore(&self, id: &str, name: String) -> ApiResult<Checkpoint> {
        let service = self.service(id)?;
        let (record, store) = service.ask(present).await?;
        let all = checkpoints(&self.context, &record.id)?;
        let tree = all[position(&all, &name)?].tree.clone();
        let _hold = self.hold_still(record.dir(), "restore").await?;

        // The way back is on disk before the first file changes.
        let saver = store.clone();
        let before = blocking(move || saver.peek()).await?;
        let label = format!("Before restoring {name}");
        service.ask(|service| service.step(Input::Saved { tree: before, label })).await?;
        let undo = checkpoints(&self.context, &record.id)?
            .pop()
            .ok_or_else(|| ApiError::failed("Nothing was saved."))?;

        let before = undo.tree.clone();
        let restored = blocking(move || store.restore(&tree, &before).and_then(|()| store.peek())).await;
        let tree = restored.map_err(|error| {
            ApiError::new(
                error.code,
                format!("{error} Checkpoint {} holds the folder as it was just now.", undo.id),
            )
        })?;
        service.ask(|service| service.step(Input::Restored { tree, name })).await?;
        Ok(undo)
    }
}
