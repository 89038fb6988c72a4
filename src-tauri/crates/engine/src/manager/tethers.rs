//! Ties a loop to the `run` command that started it.

use std::sync::Arc;

use goal_loop_machine::Input;

use super::SessionManager;
use crate::{context::lock, service::Handle};

/// Dropping it pauses the loops that were tied to it.
pub struct Tether {
    manager: Arc<SessionManager>,
    name: String,
}

impl SessionManager {
    pub fn tether(self: &Arc<Self>, name: String) -> Tether {
        lock(&self.tethers).entry(name.clone()).or_default();
        Tether { manager: self.clone(), name }
    }

    pub(super) fn tie(&self, name: &str, service: Handle) {
        match lock(&self.tethers).get_mut(name) {
            Some(tied) => tied.push(service),
            None => service.feed(Input::Abandoned),
        }
    }
}

impl Drop for Tether {
    fn drop(&mut self) {
        let tied = lock(&self.manager.tethers).remove(&self.name).unwrap_or_default();
        // When the engine itself is closing, the reason is `interrupted`.
        if !self.manager.context.hub.is_closed() {
            tied.iter().for_each(|service| service.feed(Input::Abandoned));
        }
    }
}
