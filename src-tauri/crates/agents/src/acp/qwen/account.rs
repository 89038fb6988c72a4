//! Who pays for Qwen Code's requests.

use std::path::PathBuf;

use goal_loop_protocol::{Account, Env};
use serde_json::Value;

use crate::acp::config;
use crate::catalogue::variable;
use crate::json::Json;

const KEY_VARIABLES: [&str; 4] = ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY"];

fn folder(env: &Env) -> PathBuf {
    config::folder(env, "QWEN_HOME", ".qwen")
}

pub(super) fn user_settings(env: &Env) -> Value {
    config::read(&folder(env).join("settings.json"))
}

fn has_key(name: &str, env: &Env, settings: &Value) -> bool {
    variable(env, name).is_some() || settings["env"][name].is_string()
}

pub(in crate::acp) fn account(env: &Env) -> Account {
    let settings = user_settings(env);
    match settings["security"]["auth"]["selectedType"].text() {
        "qwen-oauth" => Account::Subscription,
        _ if has_key("BAILIAN_CODING_PLAN_API_KEY", env, &settings) => Account::Subscription,
        "" if !KEY_VARIABLES.iter().any(|name| has_key(name, env, &settings)) => Account::Unknown,
        _ => Account::ApiKey,
    }
}

pub(in crate::acp) fn signed_in(env: &Env) -> Option<bool> {
    let folder = folder(env);
    let settings = user_settings(env);
    let providers = settings["modelProviders"].as_object().into_iter().flat_map(|all| all.values());
    let mut keys = providers.flat_map(Json::items).map(|model| model["envKey"].text()).chain(KEY_VARIABLES);
    let auth = &settings["security"]["auth"];
    if auth["selectedType"] == "qwen-oauth" {
        Some(folder.join("oauth_creds.json").exists())
    } else if auth["apiKey"].is_string() || keys.any(|name| has_key(name, env, &settings)) {
        Some(true)
    } else {
        (auth["selectedType"].is_null() && !config::has_dotenv(&folder, env)).then_some(false)
    }
}
