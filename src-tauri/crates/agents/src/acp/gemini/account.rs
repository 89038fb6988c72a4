//! Who pays for Gemini CLI's requests.

use std::path::PathBuf;

use goal_loop_protocol::{Account, Env};
use serde_json::Value;

use crate::acp::config;
use crate::catalogue::variable;
use crate::json::Json;

pub(super) fn folder(env: &Env) -> PathBuf {
    config::folder(env, "GEMINI_CLI_HOME", "").join(".gemini")
}

pub(super) fn sign_in_method(env: &Env) -> String {
    user_settings(env)["security"]["auth"]["selectedType"].text().into()
}

pub(super) fn user_settings(env: &Env) -> Value {
    config::read(&folder(env).join("settings.json"))
}

pub(super) fn has_key(env: &Env) -> bool {
    variable(env, "GEMINI_API_KEY").is_some()
}

pub(in crate::acp) fn account(env: &Env) -> Account {
    match &*sign_in_method(env) {
        "oauth-personal" => Account::Subscription,
        "gemini-api-key" | "vertex-ai" => Account::ApiKey,
        _ if has_key(env) => Account::ApiKey,
        _ => Account::Unknown,
    }
}

/// A key or a token may also be in the system's keychain or a `.env` file.
pub(in crate::acp) fn signed_in(env: &Env) -> Option<bool> {
    match &*sign_in_method(env) {
        "oauth-personal" => folder(env).join("oauth_creds.json").exists().then_some(true),
        "" | "gemini-api-key" if has_key(env) => Some(true),
        "" => (!config::has_dotenv(&folder(env), env)).then_some(false),
        _ => None,
    }
}
