//! The tokens that open the MCP host. A token is an agent's only identity.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use goal_loop_agents::ToolHost;
use tokio::sync::{mpsc, oneshot, watch};

use super::ToolRequest;
use crate::context::{lock, random_token};

/// A tool call on its way to whoever holds the grant.
pub struct Call {
    pub request: ToolRequest,
    /// The call's `_meta`, from which a driver can tell a subagent.
    pub meta: serde_json::Value,
    /// What to tell the model.
    pub reply: oneshot::Sender<Result<String, String>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Worker,
    Reviewer,
}

#[derive(Clone)]
pub(super) struct Line {
    pub role: Role,
    pub calls: mpsc::Sender<Call>,
    pub listed: watch::Sender<bool>,
}

type Lines = Arc<Mutex<HashMap<String, Line>>>;

pub struct Grants {
    url: String,
    lines: Lines,
}

/// One agent process's access. Dropping it retires the token.
pub struct Grant {
    pub host: ToolHost,
    pub calls: mpsc::Receiver<Call>,
    lines: Lines,
}

impl Grants {
    pub fn new(port: u16) -> Self {
        Self { url: format!("http://127.0.0.1:{port}/mcp"), lines: Lines::default() }
    }

    pub fn issue(&self, role: Role) -> Grant {
        let (sender, calls) = mpsc::channel(4);
        let listed = watch::Sender::new(false);
        let host = ToolHost { url: self.url.clone(), token: random_token(), listed: listed.subscribe() };
        lock(&self.lines).insert(host.token.clone(), Line { role, calls: sender, listed });
        Grant { host, calls, lines: self.lines.clone() }
    }

    pub(super) fn find(&self, token: &str) -> Option<Line> {
        lock(&self.lines).get(token).cloned()
    }
}

impl Drop for Grant {
    fn drop(&mut self) {
        lock(&self.lines).remove(&self.host.token);
    }
}
