//! From a new process to an open conversation.

use std::path::Path;
use std::time::Duration;

use agent_client_protocol_schema::v1::{
    SessionConfigKind, SessionConfigOption, SessionConfigOptionCategory, SessionConfigSelectOptions,
};
use goal_loop_protocol::{ModelInfo, tool};
use serde::Deserialize;
use serde_json::{Value, json};

use super::faults;
use super::session::Session;
use crate::json::Json;
use crate::rpc::{Refusal, Rpc};
use crate::{Fault, FaultKind, Launch};

const PROTOCOL_VERSION: u64 = 1;
const TOOLS_FETCHED_WITHIN: Duration = Duration::from_secs(5);
const MODELS_NAMED: usize = 20;

pub(super) struct Abilities {
    http: bool,
    /// The method that reopens a conversation.
    reopen: Option<&'static str>,
    fork: bool,
}

/// The modes and models that an open conversation offers.
pub(super) struct Offer(Value);

pub(super) async fn greet(rpc: &mut Rpc, meta: Value) -> Result<Abilities, Fault> {
    let mut params = json!({
        "protocolVersion": PROTOCOL_VERSION,
        "clientCapabilities": {"session": {"compaction": {}, "notices": {}}},
        "clientInfo": {"name": "goal-loop", "title": "Goal Loop", "version": env!("CARGO_PKG_VERSION")},
    });
    if !meta.is_null() {
        params["_meta"] = meta;
    }
    let reply = rpc.call("initialize", params).await?.map_err(|refusal| faults::read(&refusal))?;
    if reply["protocolVersion"] != PROTOCOL_VERSION {
        return Err(Fault::delivery(format!(
            "The agent speaks version {} of ACP, and Goal Loop speaks version {PROTOCOL_VERSION}. \
             Use a release of the agent that does too.",
            reply["protocolVersion"]
        )));
    }
    let able = &reply["agentCapabilities"];
    let reopen = if able["sessionCapabilities"]["resume"].is_object() {
        Some("session/resume")
    } else {
        (able["loadSession"] == true).then_some("session/load")
    };
    let fork = able["sessionCapabilities"]["fork"].is_object();
    Ok(Abilities { http: able["mcpCapabilities"]["http"] == true, reopen, fork })
}

/// Reopens the launch's conversation, or begins one in `workplace`, with our tools.
pub(super) async fn open(
    rpc: &mut Rpc,
    able: &Abilities,
    launch: &Launch,
    workplace: &Path,
) -> Result<(String, Offer), Fault> {
    if !able.http {
        return Err(Fault::delivery(format!(
            "{} cannot reach MCP servers over HTTP (it does not declare `mcpCapabilities.http`), so it \
             could never report that a goal is complete. Update it, or choose another agent.",
            launch.program.title
        )));
    }
    let authorization = json!({"name": "Authorization", "value": format!("Bearer {}", launch.tools.token)});
    let server =
        json!({"type": "http", "name": tool::SERVER, "url": launch.tools.url, "headers": [authorization]});
    if let Some(id) = &launch.conversation {
        return Ok((id.clone(), reopen(rpc, able, launch, json!([server])).await?));
    }
    let params = json!({"cwd": workplace.to_string_lossy(), "mcpServers": [server]});
    let reply = rpc.call("session/new", params).await?.map_err(|refusal| faults::read(&refusal))?;
    let id = reply["sessionId"].as_str().ok_or_else(|| rpc.pipe.fault("The agent opened no session."))?;
    Ok((id.into(), Offer(reply)))
}

pub(super) async fn reopen(
    rpc: &mut Rpc,
    able: &Abilities,
    launch: &Launch,
    servers: Value,
) -> Result<Offer, Fault> {
    let lost = |why: String| Fault::new(FaultKind::ConversationLost, why);
    let title = &launch.program.title;
    let method = able.reopen.ok_or_else(|| lost(format!("{title} cannot resume a conversation.")))?;
    let reply = rpc.call(method, about_conversation(launch, servers)).await?;
    reply.map(Offer).map_err(|refusal| match faults::read(&refusal) {
        fault if refusal.code == faults::AUTHENTICATION_REQUIRED => fault,
        fault => lost(format!("{title} could not resume the conversation: {}", fault.message)),
    })
}

/// Waits until the agent has fetched our tools. It would otherwise run without them, and say nothing.
pub(super) async fn expect_tools(launch: &Launch, remedy: &str) -> Result<(), Fault> {
    let mut listed = launch.tools.listed.clone();
    match tokio::time::timeout(TOOLS_FETCHED_WITHIN, listed.wait_for(|listed| *listed)).await {
        Ok(Ok(_)) => Ok(()),
        _ => Err(without_tools(launch, remedy)),
    }
}

pub(super) fn without_tools(launch: &Launch, remedy: &str) -> Fault {
    Fault::delivery(format!("{} did not connect to Goal Loop's tools. {remedy}", launch.program.title))
}

pub(super) async fn fork(rpc: &mut Rpc, able: &Abilities, launch: &Launch) -> Option<String> {
    // The fork is used by another process, which has to reopen it.
    able.reopen.filter(|_| able.fork)?;
    let reply = rpc.call("session/fork", about_conversation(launch, json!([]))).await.ok()?.ok()?;
    reply["sessionId"].as_str().map(String::from)
}

fn about_conversation(launch: &Launch, servers: Value) -> Value {
    json!({"sessionId": launch.conversation, "cwd": launch.dir.to_string_lossy(), "mcpServers": servers})
}

/// Selects the launch's model, and returns all that are on offer.
pub(super) async fn choose_model(session: &mut Session<'_>, offer: &Offer) -> Result<Vec<ModelInfo>, Fault> {
    let choice = offer.models();
    if let Some(wanted) = &session.launch.model {
        let by_title = || choice.values.iter().find(|model| model.title == *wanted);
        let listed = choice.values.iter().find(|model| model.id == *wanted).or_else(by_title);
        // Some agents take models that they do not list.
        if let Err(refusal) = choice.select(listed.map_or(wanted, |model| &model.id), session).await? {
            let some: Vec<_> = choice.values.iter().take(MODELS_NAMED).map(|model| &*model.id).collect();
            let remedy = match some.is_empty() {
                true => "It offers no choice, so leave the model out.".into(),
                false => format!("Choose one that it offers, such as: {}.", some.join(", ")),
            };
            let (title, why) = (&session.launch.program.title, faults::read(&refusal).message);
            return Err(Fault::delivery(format!("{title} refused the model \"{wanted}\" ({why}). {remedy}")));
        }
    }
    Ok(choice.values)
}

/// A setting that an agent offers either as a configuration option or by an older method of its own.
pub(super) struct Choice {
    pub values: Vec<ModelInfo>,
    method: &'static str,
    params: Value,
    field: &'static str,
}

impl Choice {
    pub async fn select(&self, value: &str, session: &mut Session<'_>) -> Result<Result<(), Refusal>, Fault> {
        let mut params = self.params.clone();
        params["sessionId"] = json!(session.id);
        params[self.field] = json!(value);
        Ok(session.rpc.call(self.method, params).await?.map(drop))
    }
}

impl Offer {
    fn models(&self) -> Choice {
        self.option(SessionConfigOptionCategory::Model).unwrap_or_else(|| Choice {
            values: listed(&self.0["models"]["availableModels"], "modelId"),
            method: "session/set_model",
            params: json!({}),
            field: "modelId",
        })
    }

    pub fn modes(&self) -> Choice {
        self.option(SessionConfigOptionCategory::Mode).unwrap_or_else(|| Choice {
            values: listed(&self.0["modes"]["availableModes"], "id"),
            method: "session/set_mode",
            params: json!({}),
            field: "modeId",
        })
    }

    fn option(&self, category: SessionConfigOptionCategory) -> Option<Choice> {
        let options = self.0["configOptions"].items().iter();
        let mut options = options.filter_map(|option| SessionConfigOption::deserialize(option).ok());
        let option = options.find(|option| option.category.as_ref() == Some(&category))?;
        let SessionConfigKind::Select(select) = option.kind else { return None };
        let values = match select.options {
            SessionConfigSelectOptions::Ungrouped(values) => values,
            SessionConfigSelectOptions::Grouped(groups) => {
                groups.into_iter().flat_map(|g| g.options).collect()
            }
            _ => Vec::new(),
        };
        Some(Choice {
            values: values
                .into_iter()
                .map(|v| ModelInfo { id: v.value.to_string(), title: v.name })
                .collect(),
            method: "session/set_config_option",
            params: json!({"configId": option.id}),
            field: "value",
        })
    }
}

fn listed(items: &Value, id: &str) -> Vec<ModelInfo> {
    let describe = |item: &Value| ModelInfo { id: item[id].text().into(), title: item["name"].text().into() };
    items.items().iter().map(describe).collect()
}
