//! Who pays for Codex.

use std::path::PathBuf;

use goal_loop_protocol::{Account, Env};
use serde_json::json;
use toml_edit::DocumentMut;

use crate::agent::Link;
use crate::catalogue::{home, variable};
use crate::{Program, json, probe};

fn folder(env: &Env) -> Option<PathBuf> {
    variable(env, "CODEX_HOME").map(PathBuf::from).or_else(|| Some(home(env)?.join(".codex")))
}

/// The variable that holds the key, where the user's provider takes one in place of a sign-in.
fn key_variable(env: &Env) -> Option<String> {
    let config: DocumentMut = std::fs::read_to_string(folder(env)?.join("config.toml")).ok()?.parse().ok()?;
    let provider = config.get("model_providers")?.get(config.get("model_provider")?.as_str()?)?;
    provider.get("env_key")?.as_str().map(Into::into)
}

/// Unknown where the sign-in is kept in the system's keyring.
pub(crate) fn account(env: &Env) -> Account {
    let auth = folder(env).map(|folder| json::file(&folder.join("auth.json"))).unwrap_or_default();
    if key_variable(env).is_some() || auth["auth_mode"] == "apikey" {
        Account::ApiKey
    } else if auth["tokens"].is_object() {
        Account::Subscription
    } else if auth["OPENAI_API_KEY"].is_string() {
        Account::ApiKey
    } else {
        Account::Unknown
    }
}

pub(crate) async fn signed_in(program: &Program, env: &Env) -> Option<bool> {
    if let Some(name) = key_variable(env) {
        return Some(variable(env, &name).is_some());
    }
    let mut link = Link::unattended();
    let mut rpc =
        super::connect(&mut link, probe::outside_projects(program, super::SERVE, env)).await.ok()?;
    let state = rpc.call("account/read", json!({})).await.ok()?.ok()?;
    Some(state["account"].is_object() || state["requiresOpenaiAuth"] == false)
}
