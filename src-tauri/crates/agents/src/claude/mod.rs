//! Claude Code, through its stream-json mode.

mod account;
mod control;
mod failure;
mod launch;
mod plan;
mod requests;
mod session;
mod spend;
mod subagents;
mod tools;
mod transcript;
mod trust;

use std::convert::Infallible;

use goal_loop_protocol::{Account, Level, ModelInfo, tool};
use serde_json::{Value, json};
use uuid::Uuid;

pub(crate) use account::{account, signed_in};
use control::Control;
use session::Session;

use crate::agent::Link;
use crate::json::Json;
use crate::{Event, Fault, Launch};

pub(crate) const AUTO_ASKS_FOR: &str = "What Claude Code's auto mode does not judge safe. Where that mode is not \
    available: edits outside the folder, and commands other than the loop's checks.";

pub(crate) async fn run(launch: &Launch, link: &mut Link) -> Result<Infallible, Fault> {
    let id = launch.conversation.clone().unwrap_or_else(|| Uuid::new_v4().to_string());
    let flag = if launch.conversation.is_some() { "--resume" } else { "--session-id" };
    let (mut control, hello) = open(launch, link, &[flag, &id]).await?;
    connect_tools(&mut control, launch).await?;
    // Cost is only to be had from `get_usage`, which for a subscriber also calls on Anthropic's servers.
    let earlier_spend = match account(&launch.env) {
        Account::Subscription => None,
        Account::ApiKey | Account::Unknown => control.call(spend::request()).await?.ok(),
    };
    if trust::shuts_out_project(launch) {
        link.notice(Level::Warning, trust::LEFT_OUT).await;
    }
    link.emit(Event::Ready { models: hello["models"].items().iter().map(model).collect() }).await;
    Session::new(control, launch, id, earlier_spend).run(link).await
}

/// Claude Code saves a fork only once it has a message, so it gets one that asks for no reply.
pub(crate) async fn fork(launch: &Launch, link: &mut Link) -> Option<String> {
    let (origin, id) = (launch.conversation.as_ref()?, Uuid::new_v4().to_string());
    let args = ["--resume", origin, "--fork-session", "--session-id", &id];
    let (mut control, _) = open(launch, link, &args).await.ok()?;
    control.append("<system-reminder>The conversation was branched here.</system-reminder>").await.ok()?;
    Some(id)
}

async fn open(launch: &Launch, link: &mut Link, args: &[&str]) -> Result<(Control, Value), Fault> {
    const SWITCH: &str = "--allow-account-switch";
    match initialize(launch, link, args).await {
        // The engine has already asked the user about any change in who pays.
        Err(fault) if fault.message.contains(SWITCH) => {
            initialize(launch, link, &[args, &[SWITCH]].concat()).await
        }
        opened => opened,
    }
}

async fn initialize(launch: &Launch, link: &mut Link, args: &[&str]) -> Result<(Control, Value), Fault> {
    let mut control = Control::new(link.spawn(launch::spec(launch, args))?);
    let hello = control.call(launch::initialize()).await?;
    Ok((control, hello.map_err(|error| Fault::delivery(format!("Claude Code did not start: {error}")))?))
}

/// Sent over stdin, since an argument or a variable would show the token to the agent's shell.
async fn connect_tools(control: &mut Control, launch: &Launch) -> Result<(), Fault> {
    let headers = json!({"Authorization": format!("Bearer {}", launch.tools.token)});
    let server = json!({"type": "http", "url": launch.tools.url, "headers": headers, "alwaysLoad": true});
    let reply =
        control.call(json!({"subtype": "mcp_set_servers", "servers": {tool::SERVER: server}})).await?;
    let error = match &reply {
        Ok(reply) => reply["errors"][tool::SERVER].as_str(),
        Err(error) => Some(error.as_str()),
    };
    error.map_or(Ok(()), |error| {
        Err(Fault::delivery(format!("Claude Code could not connect to Goal Loop's tools: {error}")))
    })
}

fn model(model: &Value) -> ModelInfo {
    ModelInfo { id: model["value"].text().into(), title: model["displayName"].text().into() }
}
