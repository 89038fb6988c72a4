//! Who pays for OpenCode's requests.

use goal_loop_protocol::{Account, Env};
use serde_json::{Value, json};

use crate::acp::config;
use crate::catalogue::variable;
use crate::json::Json;

const KEY_VARIABLES: [&str; 6] = [
    "ANTHROPIC_API_KEY",
    "OPENAI_API_KEY",
    "OPENCODE_API_KEY",
    "OPENROUTER_API_KEY",
    "GEMINI_API_KEY",
    "GOOGLE_GENERATIVE_AI_API_KEY",
];

/// That of the configured model's provider. Where any provider may be used, a key counts before a
/// subscription, since a key is what a cost budget guards.
pub(in crate::acp) fn account(env: &Env) -> Account {
    let credentials =
        config::read(&config::folder(env, "XDG_DATA_HOME", ".local/share").join("opencode/auth.json"));
    let settings = user_settings(env);
    let of = |provider: &str| match credentials[provider]["type"].as_str() {
        Some("oauth") => Some(Account::Subscription),
        Some(_) => Some(Account::ApiKey),
        None => {
            let key = format!("{}_API_KEY", provider.to_uppercase().replace('-', "_"));
            let is_configured = settings["provider"][provider]["options"]["apiKey"].is_string();
            (is_configured || variable(env, &key).is_some()).then_some(Account::ApiKey)
        }
    };
    if let Some(account) = settings["model"].text().split_once('/').and_then(|(provider, _)| of(provider)) {
        return account;
    }
    let providers = [&credentials, &settings["provider"]].into_iter().filter_map(Value::as_object).flatten();
    let accounts: Vec<_> = providers.filter_map(|(provider, _)| of(provider)).collect();
    if accounts.contains(&Account::ApiKey) || KEY_VARIABLES.iter().any(|name| variable(env, name).is_some()) {
        return Account::ApiKey;
    }
    accounts.first().copied().unwrap_or(Account::Unknown)
}

fn user_settings(env: &Env) -> Value {
    let folder = config::folder(env, "XDG_CONFIG_HOME", ".config").join("opencode");
    let files = ["config.json", "opencode.json", "opencode.jsonc"].map(|name| folder.join(name));
    let mut settings = json!({});
    for file in files.into_iter().chain(variable(env, "OPENCODE_CONFIG").map(Into::into)) {
        if let layer @ Value::Object(_) = config::read(&file) {
            config::merge(&mut settings, layer);
        }
    }
    settings
}
