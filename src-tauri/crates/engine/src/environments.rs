//! The environment of the client that opened or resumed each session. It is never stored, so it is held
//! here, where it outlasts the session's service.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use goal_loop_protocol::Env;

use crate::context::lock;

#[derive(Default)]
pub struct Environments(Mutex<HashMap<String, Arc<Env>>>);

impl Environments {
    pub fn of(&self, session: &str) -> Option<Arc<Env>> {
        lock(&self.0).get(session).cloned()
    }

    /// Sessions with the same environment, such as all that the app opened, share one copy.
    pub fn set(&self, session: &str, env: Env) {
        let mut all = lock(&self.0);
        let env = all.values().find(|known| ***known == env).cloned().unwrap_or_else(|| Arc::new(env));
        all.insert(session.into(), env);
    }

    pub fn forget(&self, session: &str) {
        lock(&self.0).remove(session);
    }
}
