//! Who pays for Claude Code.

use std::path::PathBuf;

use goal_loop_protocol::{Account, Env};
use serde_json::Value;

use crate::catalogue::{home, variable};
use crate::json::{self, Json};
use crate::{Program, probe};

/// Each of these wins over a subscription, and is billed by the token.
const METERED: [&str; 5] = [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_VERTEX",
    "CLAUDE_CODE_USE_FOUNDRY",
];

fn moved(env: &Env) -> Option<PathBuf> {
    variable(env, "CLAUDE_CONFIG_DIR").map(PathBuf::from)
}

/// What Claude Code remembers of its user.
pub(super) fn state(env: &Env) -> Value {
    moved(env).or_else(|| home(env)).map(|base| json::file(&base.join(".claude.json"))).unwrap_or_default()
}

pub(crate) fn account(env: &Env) -> Account {
    let Some(folder) = moved(env).or_else(|| Some(home(env)?.join(".claude"))) else {
        return Account::Unknown;
    };
    let settings = json::file(&folder.join("settings.json"));
    let is_set = |name: &str| {
        let value = settings["env"][name].as_str().or(variable(env, name));
        !matches!(value, None | Some("" | "0" | "false"))
    };
    if METERED.into_iter().any(is_set) || settings["apiKeyHelper"].is_string() {
        return Account::ApiKey;
    }
    if is_set("CLAUDE_CODE_OAUTH_TOKEN")
        || json::file(&folder.join(".credentials.json"))["claudeAiOauth"].is_object()
    {
        return Account::Subscription;
    }
    // On macOS the credentials are in the keychain, and only this file tells of them.
    let state = state(env);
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
    serde_json::from_str::<Value>(&status.stdout).ok()?["loggedIn"].as_bool()
}
