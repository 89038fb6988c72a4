//! The framing of stream-json: prompts, and control requests in both directions.

use std::collections::VecDeque;

use serde_json::{Value, json};
use uuid::Uuid;

use super::failure;
use crate::Fault;
use crate::json::Json;
use crate::pipe::{PATIENCE, Pipe};

pub(super) struct Control {
    pipe: Pipe,
    /// What arrived while an answer was awaited.
    backlog: VecDeque<Value>,
}

impl Control {
    pub fn new(pipe: Pipe) -> Self {
        Self { pipe, backlog: VecDeque::new() }
    }

    /// Returns the id under which the prompt is acknowledged and answered.
    pub fn prompt(&self, text: &str) -> String {
        self.send_message(text, true)
    }

    /// Adds to the conversation without a model request, and waits until that is saved.
    pub async fn append(&mut self, text: &str) -> Result<Value, Fault> {
        let id = self.send_message(text, false);
        self.wait_for("a message", |message| message["command_uuid"] == id && message["state"] == "completed")
            .await
    }

    /// `client_composed` keeps the text from being run as a slash command.
    fn send_message(&self, text: &str, query: bool) -> String {
        let id = Uuid::new_v4().to_string();
        self.pipe.send(&json!({
            "type": "user", "uuid": id, "parent_tool_use_id": null, "client_composed": true,
            "shouldQuery": query, "message": {"role": "user", "content": text},
        }));
        id
    }

    /// Also ends its background subagents.
    pub fn interrupt(&self) {
        self.request(json!({"subtype": "interrupt", "cancel_queued": true}));
    }

    pub fn request(&self, request: Value) -> String {
        let id = Uuid::new_v4().to_string();
        self.pipe.send(&json!({"type": "control_request", "request_id": id, "request": request}));
        id
    }

    pub async fn call(&mut self, request: Value) -> Result<Result<Value, String>, Fault> {
        let name = request["subtype"].text().to_owned();
        let id = self.request(request);
        let mut message = self.wait_for(&name, |message| message["response"]["request_id"] == id).await?;
        let response = &mut message["response"];
        Ok(match response["subtype"].text() {
            "success" => Ok(response["response"].take()),
            _ => Err(response["error"].text().into()),
        })
    }

    pub fn respond(&self, id: &str, response: Value) {
        let response = json!({"subtype": "success", "request_id": id, "response": response});
        self.pipe.send(&json!({"type": "control_response", "response": response}));
    }

    pub fn refuse(&self, id: &str, error: &str) {
        let response = json!({"subtype": "error", "request_id": id, "error": error});
        self.pipe.send(&json!({"type": "control_response", "response": response}));
    }

    /// Cancel safe.
    pub async fn next(&mut self) -> Result<Value, Fault> {
        match self.backlog.pop_front() {
            Some(message) => Ok(message),
            None => self.receive().await,
        }
    }

    async fn receive(&mut self) -> Result<Value, Fault> {
        let message = self.pipe.next().await?;
        failure::at_startup(&message).map_or(Ok(message), Err)
    }

    async fn wait_for(&mut self, what: &str, wanted: impl Fn(&Value) -> bool) -> Result<Value, Fault> {
        let found = tokio::time::timeout(PATIENCE, async {
            loop {
                let message = self.receive().await?;
                if wanted(&message) {
                    return Ok(message);
                }
                self.backlog.push_back(message);
            }
        });
        found.await.unwrap_or_else(|_| Err(self.pipe.unanswered(what)))
    }
}

/// Claude Code would go on working with its stdin closed, until its tree is ended.
impl Drop for Control {
    fn drop(&mut self) {
        self.interrupt();
    }
}
