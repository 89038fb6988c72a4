//! The set of sessions. A session has a service while it is at work or being changed; reading needs none.

mod deletion;
mod history;
mod opening;
mod queries;
mod restarts;
#[cfg(test)]
mod tests;
mod tethers;
mod worktrees;

use std::{
    collections::HashMap,
    path::Path,
    sync::{Arc, Mutex},
};

use goal_loop_machine::{Command, Input, LoopChanges};
use goal_loop_protocol::*;
use tokio::sync::Notify;

use crate::{
    context::{Context, lock},
    finish_by,
    folders::{self, Hold},
    service::{GoalLoopService, Handle, WeakHandle},
    store::Record,
};
pub use tethers::Tether;

const MAX_TITLE_BYTES: usize = 200;

#[derive(Clone)]
pub struct Caller {
    pub env: Env,
    pub confirmed: bool,
}

pub struct SessionManager {
    pub context: Arc<Context>,
    services: Mutex<HashMap<String, WeakHandle>>,
    /// The sessions that each open `run` command started.
    tethers: Mutex<HashMap<String, Vec<Handle>>>,
    deletions: Notify,
}

impl SessionManager {
    pub fn new(context: Arc<Context>) -> Self {
        Self { context, services: Mutex::default(), tethers: Mutex::default(), deletions: Notify::new() }
    }

    fn service(&self, id: &str) -> ApiResult<Handle> {
        let id = self.context.store.resolve(id)?;
        let mut services = lock(&self.services);
        if let Some(handle) = services.get(&id).and_then(WeakHandle::upgrade) {
            return Ok(handle);
        }
        let handle = GoalLoopService::spawn(self.context.clone(), self.context.store.load(&id)?)?;
        services.retain(|_, service| service.upgrade().is_some());
        services.insert(id, handle.downgrade());
        Ok(handle)
    }

    fn running_service(&self, id: &str) -> Option<Handle> {
        lock(&self.services).get(id)?.upgrade()
    }

    fn running_services(&self) -> Vec<Handle> {
        lock(&self.services).values().filter_map(WeakHandle::upgrade).collect()
    }

    pub async fn record(&self, id: &str) -> ApiResult<Record> {
        let id = self.context.store.resolve(id)?;
        match self.running_service(&id) {
            Some(service) => service.ask(|service| Ok(service.record.clone())).await,
            None => self.context.store.load(&id),
        }
    }

    pub async fn follow_settings(self: Arc<Self>) {
        let mut changes = self.context.settings.changes();
        while changes.changed().await.is_ok() {
            let settings = Box::new(SettingsView::clone(&changes.borrow_and_update()));
            self.context.hub.announce(Event::Settings { settings });
            self.running_services().iter().for_each(|service| service.feed(Input::Tick { asleep: 0 }));
        }
    }

    pub async fn command(&self, id: &str, command: Command, caller: &Caller) -> ApiResult<SessionView> {
        let caller = caller.clone();
        self.service(id)?.ask(|service| service.command(command, caller)).await
    }

    /// Checks what the machine cannot: that the agents exist, and what the finish-by time means.
    pub fn loop_changes(&self, options: LoopOptions, caller: &Caller) -> ApiResult<LoopChanges> {
        let settings = self.context.settings.get();
        let reviewer = options.reviewer.iter().filter(|name| !name.is_empty());
        for agent in reviewer.chain(options.fallback.iter().flatten()) {
            goal_loop_agents::find(agent, &settings.values, &caller.env)?;
        }
        let now = jiff::Timestamp::now().to_zoned_datetime(finish_by::time_zone(&caller.env));
        let finish_by = finish_by::parse(options.until.as_deref().unwrap_or_default(), &now)?;
        Ok(LoopChanges { options, finish_by })
    }

    pub async fn configure(&self, call: call::Configure, caller: &Caller) -> ApiResult<SessionView> {
        let call::Configure { id, title, archived, permissions, model, checkpoints } = call;
        let title = title.map(|title| title.split_whitespace().collect::<Vec<_>>().join(" "));
        if title.as_ref().is_some_and(|title| title.is_empty() || title.len() > MAX_TITLE_BYTES) {
            return Err(ApiError::invalid(format!(
                "A title needs 1 to {MAX_TITLE_BYTES} bytes. Give another."
            )));
        }
        let caller = caller.clone();
        let configure = move |service: &mut GoalLoopService| {
            if archived == Some(true) && service.record.view().is_working() {
                return Err(ApiError::refused(
                    "This session is at work. Pause or stop it before archiving it.",
                ));
            }
            service.command(Command::Configure { permissions, model, checkpoints }, caller)?;
            service.amend(|record| {
                record.archived = archived.unwrap_or(record.archived);
                if let Some(title) = title {
                    record.title = title;
                }
            })
        };
        self.service(&id)?.ask(configure).await
    }

    /// Keeps work from beginning in a folder, and refuses if any is under way there.
    async fn hold_still(&self, dir: &Path, purpose: &str) -> ApiResult<Hold> {
        let hold = self.context.holds.take(dir)?;
        for service in self.running_services() {
            // Asked through its queue, so that a command sent before the hold is not missed.
            if let Ok(view) = service.ask(|service| Ok(service.record.view())).await
                && view.is_working()
                && folders::overlap(Path::new(&view.dir), dir)
            {
                return Err(ApiError::refused(format!(
                    "Session {} ({}) is working in this folder. Pause or stop it, and let its turn end, \
                     before you {purpose}.",
                    view.id, view.title
                )));
            }
        }
        Ok(hold)
    }
}
