//! The work between turns. Each job runs in a task, and dropping the task ends its processes.

use std::panic::AssertUnwindSafe;

use futures::{FutureExt, future::BoxFuture};
use goal_loop_machine::{Input, Job, JobOutcome, describe_changes};
use goal_loop_protocol::Level;
use goal_loop_workspace::checks;
use tokio_util::task::AbortOnDropHandle;

use super::{GoalLoopService, INTERNAL_ERROR, novelty};
use crate::{
    context::{blocking, lock},
    folders,
};

impl GoalLoopService {
    pub(super) fn start_job(&self, ticket: u64, job: Job) -> AbortOnDropHandle<()> {
        let work = match job {
            Job::Checkpoint => self.checkpoint(),
            Job::ListChanges { from, to } => self.list_changes(from, to),
            Job::Checks { commands, .. } => self.run_checks(commands),
            Job::Review { agent } => self.review(&agent),
        };
        let (handle, closing) = (self.handle(), self.agent.closing.clone());
        AbortOnDropHandle::new(tokio::spawn(async move {
            if let Some(closing) = closing {
                closing.cancelled().await;
            }
            match AssertUnwindSafe(work).catch_unwind().await {
                Ok(outcome) => handle.post(move |service| service.finish_job(ticket, outcome)),
                Err(_) => handle.post(|service| service.halt(INTERNAL_ERROR)),
            }
        }))
    }

    fn finish_job(&mut self, ticket: u64, mut outcome: JobOutcome) {
        // A cancelled job must not use up the first sight of what it found.
        if !self.record.state.is_running_job(ticket) {
            return;
        }
        let (fingerprints, novel) = match &mut outcome {
            JobOutcome::Checkpoint { tree, novel } => (vec![novelty::of_tree(tree)], novel),
            JobOutcome::Checks { results, novel } => (results.iter().map(novelty::of_check).collect(), novel),
            _ => (Vec::new(), &mut false),
        };
        for fingerprint in fingerprints {
            *novel |= self.or_halt(self.is_novel(fingerprint));
        }
        self.feed(Input::JobDone { ticket, outcome });
    }

    fn checkpoint(&self) -> BoxFuture<'static, JobOutcome> {
        let (checkpoints, handle) = (self.checkpoints.clone(), self.handle());
        let (context, id, dir) = (self.context.clone(), self.record.id.clone(), self.record.dir().to_owned());
        let saved = blocking(move || {
            folders::require(&dir)?;
            let mut snapshot = checkpoints.snapshot()?;
            snapshot.skipped.retain(|path| lock(&context.left_out).insert((id.clone(), path.clone())));
            if let Some(warning) = snapshot.warning() {
                handle.notice(Level::Warning, warning);
            }
            Ok(snapshot.tree)
        });
        saved
            .map(|saved| match saved {
                Ok(tree) => JobOutcome::Checkpoint { tree, novel: false },
                Err(error) => JobOutcome::CheckpointFailed(error.message),
            })
            .boxed()
    }

    fn list_changes(&self, from: String, to: String) -> BoxFuture<'static, JobOutcome> {
        let checkpoints = self.checkpoints.clone();
        let listed = blocking(move || Ok(describe_changes(&checkpoints.diff(&from, &to, &[], 0)?.files)));
        listed
            .map(|listed| JobOutcome::Changes(listed.unwrap_or_else(|error| format!("Unknown: {error}"))))
            .boxed()
    }

    fn run_checks(&self, commands: Vec<String>) -> BoxFuture<'static, JobOutcome> {
        let (dir, env) = (self.record.dir().to_owned(), self.work_env());
        let timeout = self.context.settings.get().values.timing.check_timeout.duration();
        Box::pin(async move {
            let mut results = Vec::new();
            // One at a time: checks often share a build folder or a port.
            for command in commands {
                results.push(checks::run(&command, &dir, &env, timeout).await);
            }
            JobOutcome::Checks { results, novel: false }
        })
    }
}
