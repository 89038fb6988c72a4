//! JSON-RPC 2.0 over a pipe, as one ordered stream of messages.

use std::collections::VecDeque;

use serde_json::{Value, json};

use crate::Fault;
use crate::pipe::{PATIENCE, Pipe};

pub(crate) const METHOD_NOT_FOUND: i64 = -32601;

#[derive(Debug)]
pub(crate) enum Message {
    Request { id: Value, method: String, params: Value },
    Notification { method: String, params: Value },
    Response { id: u64, reply: Reply },
}

pub(crate) type Reply = Result<Value, Refusal>;

/// An error response.
#[derive(Debug)]
pub(crate) struct Refusal {
    pub code: i64,
    pub message: String,
    pub data: Value,
}

pub(crate) struct Rpc {
    pub pipe: Pipe,
    last_id: u64,
    /// What arrived during a [`Rpc::call`].
    backlog: VecDeque<Message>,
}

impl Rpc {
    pub fn new(pipe: Pipe) -> Self {
        Self { pipe, last_id: 0, backlog: VecDeque::new() }
    }

    /// The response comes from [`Rpc::next`], under the id that this returns.
    pub fn request(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.pipe.send(&json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    /// Waits for the response to a request that needs no model. Other messages keep their order for later.
    pub async fn call(&mut self, method: &str, params: Value) -> Result<Reply, Fault> {
        let sent = self.request(method, params);
        let response = tokio::time::timeout(PATIENCE, async {
            loop {
                match self.receive().await? {
                    Message::Response { id, reply } if id == sent => return Ok(reply),
                    other => self.backlog.push_back(other),
                }
            }
        });
        response.await.unwrap_or_else(|_| Err(self.pipe.unanswered(method)))
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.pipe.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    pub fn respond(&self, id: &Value, result: Value) {
        self.pipe.send(&json!({"jsonrpc": "2.0", "id": id, "result": result}));
    }

    pub fn refuse(&self, id: &Value, code: i64, message: &str) {
        self.pipe.send(&json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}));
    }

    /// Cancel safe.
    pub async fn next(&mut self) -> Result<Message, Fault> {
        match self.backlog.pop_front() {
            Some(message) => Ok(message),
            None => self.receive().await,
        }
    }

    async fn receive(&mut self) -> Result<Message, Fault> {
        loop {
            if let Some(message) = parse(self.pipe.next().await?) {
                return Ok(message);
            }
        }
    }
}

fn parse(mut object: Value) -> Option<Message> {
    let (id, params) = (object["id"].take(), object["params"].take());
    if let Value::String(method) = object["method"].take() {
        return Some(match id {
            Value::Null => Message::Notification { method, params },
            id => Message::Request { id, method, params },
        });
    }
    let reply = match object["error"].take() {
        Value::Null => Ok(object["result"].take()),
        error => Err(Refusal {
            code: error["code"].as_i64().unwrap_or_default(),
            message: error["message"].as_str().unwrap_or_default().into(),
            data: error["data"].clone(),
        }),
    };
    Some(Message::Response { id: id.as_u64()?, reply })
}
