//! Who pays for Claude Code.

use std::path::PathBuf;

use goal_loop_protocol::{Account, Env};

use crate::catalogue::{home, variable};
use crate::show::Json;
use crate::{Program, probe};

/// Each of these wins over a subscription, and is billed by the token.
const METERED: [&str; 5] = [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_VERTEX",
    "CLAUDE_CODE_USE_FOUNDRY",
];

pub(crate) fn account(env: &Env) -> Account {
    let moved = variable(env, "CLAUDE_CONFIG_DIR").map(PathBuf::from);
    let Some(base) = moved.clone().or_else(|| home(env)) else { return Account::Unknown };
    let folder = moved.unwrap_or_else(|| base.join(".claude"));
    let settings = probe::json_file(&folder.join("settings.json"));
    let is_set = |name: &str| {
        let value = settings["env"][name].as_str().or(variable(env, name));
        !matches!(value, None | Some("" | "0" | "false"))
    };
    if METERED.into_iter().any(is_set) || settings["apiKeyHelper"].is_string() {
        return Account::ApiKey;
    }
    if is_set("CLAUDE_CODE_OAUTH_TOKEN")
        || probe::json_file(&folder.join(".credentials.json"))["claudeAiOauth"].is_object()
    {
        return Account::Subscription;
    }
    // On macOS the credentials are in the keychain, and only this file tells of them.
    let state = probe::json_file(&base.join(".claude.json"));
    if state["primaryApiKey"].is_string() {
        Account::ApiKey
    } else if state["oauthAccount"]["billingType"].text().contains("subscription") {
        Account::Subscription
    } else {
        Account::Unknown
    }
}

pub(crate) async fn signed_in(program: &Program, env: &Env) -> Option<bool> {
    let status =
        probe::output(probe::outside_projects(program, &["auth", "status", "--json"], env)).await.ok()?;
    serde_json::from_str::<serde_json::Value>(&status.stdout).ok()?["loggedIn"].as_bool()
}
