//! Codex, through `codex app-server`.

mod account;
mod failure;
mod hidden;
mod items;
mod requests;
mod scripts;
mod session;
mod spend;
mod thread;
mod transcript;

use std::convert::Infallible;

use goal_loop_platform::process::Spec;
use goal_loop_protocol::ModelInfo;
use serde_json::{Value, json};

pub(crate) use account::{account, signed_in};
use session::Session;

use crate::agent::Link;
use crate::json::Json;
use crate::rpc::Rpc;
use crate::{Event, Fault, Launch};

pub(crate) const AUTO_ASKS_FOR: &str = "What must leave Codex's sandbox: the network, and writing outside the \
    folder. Where the sandbox does not work: edits outside the folder, and commands other than the loop's checks.";

const SERVE: &[&str] = &["app-server"];

pub(crate) async fn run(launch: &Launch, link: &mut Link) -> Result<Infallible, Fault> {
    let mut rpc = connect(link, launch.program.spec(SERVE, &launch.dir, &launch.env)).await?;
    let thread = thread::open(&mut rpc, launch, link).await?;
    let models = rpc.call("model/list", json!({})).await?.unwrap_or_default();
    link.emit(Event::Ready { models: models["data"].items().iter().map(model).collect() }).await;
    Session::new(rpc, launch, thread).run(link).await
}

pub(crate) async fn fork(launch: &Launch, link: &mut Link) -> Option<String> {
    let mut rpc = connect(link, launch.program.spec(SERVE, &launch.dir, &launch.env)).await.ok()?;
    let params =
        json!({"threadId": launch.conversation, "excludeTurns": true, "config": {"features.goals": false}});
    let forked = rpc.call("thread/fork", params).await.ok()?.ok()?;
    forked["thread"]["id"].as_str().map(Into::into)
}

async fn connect(link: &mut Link, spec: Spec) -> Result<Rpc, Fault> {
    let mut rpc = Rpc::new(link.spawn(spec)?);
    let client = json!({"name": "goal_loop", "title": "Goal Loop", "version": env!("CARGO_PKG_VERSION")});
    // Ending a turn's commands is experimental. The whole turn's diff would come again after each edit.
    let capabilities = json!({"experimentalApi": true, "optOutNotificationMethods": ["turn/diff/updated"]});
    require(&mut rpc, "initialize", json!({"clientInfo": client, "capabilities": capabilities})).await?;
    rpc.notify("initialized", json!({}));
    Ok(rpc)
}

/// A call without which the session cannot go on.
async fn require(rpc: &mut Rpc, method: &str, params: Value) -> Result<Value, Fault> {
    rpc.call(method, params).await?.map_err(|refusal| failure::refused(method, &refusal.message))
}

fn model(model: &Value) -> ModelInfo {
    ModelInfo { id: model["model"].text().into(), title: model["displayName"].text().into() }
}
