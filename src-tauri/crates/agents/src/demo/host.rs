//! As much of an MCP client as the demo needs.

use std::io;

use reqwest::header::{ACCEPT, HeaderMap};
use serde_json::{Value, json};

use crate::{ToolHost, json::Json};

const PROTOCOL: &str = "2025-06-18";
const SESSION_HEADER: &str = "mcp-session-id";

pub struct Host {
    http: reqwest::Client,
    address: ToolHost,
    session: HeaderMap,
}

impl Host {
    pub async fn connect(address: &ToolHost) -> io::Result<Self> {
        let http = goal_loop_platform::http::loopback();
        let mut host = Self { http, address: address.clone(), session: HeaderMap::new() };
        let client = json!({ "name": "goal-loop-demo", "version": env!("CARGO_PKG_VERSION") });
        let hello = json!({ "protocolVersion": PROTOCOL, "capabilities": {}, "clientInfo": client });
        let response = host.post(request("initialize", hello)).await?;
        if let Some(id) = response.headers().get(SESSION_HEADER) {
            host.session.insert(SESSION_HEADER, id.clone());
        }
        result(response).await?;
        host.post(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })).await?;
        Ok(host)
    }

    /// The tool's text, and whether it succeeded.
    pub async fn call(&self, tool: &str, arguments: &Value) -> io::Result<(String, bool)> {
        let call = request("tools/call", json!({ "name": tool, "arguments": arguments }));
        let result = result(self.post(call).await?).await?;
        Ok((result["content"][0]["text"].text().into(), result["isError"] != true))
    }

    async fn post(&self, message: Value) -> io::Result<reqwest::Response> {
        let post = self.http.post(&self.address.url).bearer_auth(&self.address.token);
        let post = post.header(ACCEPT, "application/json, text/event-stream");
        let post = post.header("mcp-protocol-version", PROTOCOL).headers(self.session.clone());
        post.json(&message)
            .send()
            .await
            .and_then(reqwest::Response::error_for_status)
            .map_err(io::Error::other)
    }
}

fn request(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": uuid::Uuid::new_v4().to_string(), "method": method, "params": params })
}

/// A host may answer in plain JSON or as server-sent events.
async fn result(response: reqwest::Response) -> io::Result<Value> {
    let body = response.text().await.map_err(io::Error::other)?;
    body.lines()
        .filter_map(|line| serde_json::from_str::<Value>(line.trim_start_matches("data:")).ok())
        .find_map(|mut message| message.get_mut("result").map(Value::take))
        .ok_or_else(|| io::Error::other(format!("the tool host answered {body}")))
}
