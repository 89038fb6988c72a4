use std::fs;

use goal_loop_agents::{find, list};
use goal_loop_protocol::{Account, AgentSettings, Env, Settings};

fn account(agent: &str, files: &[(&str, &str)], variables: &[(&str, &str)]) -> Account {
    let home = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = home.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    let homes = ["HOME", "USERPROFILE"].map(|name| (name, home.path().to_str().unwrap()));
    let env =
        homes.iter().chain(variables).map(|(name, value)| (name.to_string(), value.to_string())).collect();
    list(&Settings::default(), &env).into_iter().find(|info| info.name == agent).unwrap().account
}

#[test]
fn a_key_wins_over_a_claude_subscription() {
    let subscription = (".claude/.credentials.json", r#"{"claudeAiOauth": {}}"#);
    let key_in_settings = (".claude/settings.json", "\u{feff}{\"env\": {\"ANTHROPIC_API_KEY\": \"k\"}}\r\n");
    assert_eq!(account("claude", &[], &[]), Account::Unknown);
    assert_eq!(account("claude", &[subscription], &[("ANTHROPIC_API_KEY", "")]), Account::Subscription);
    assert_eq!(account("claude", &[subscription], &[("ANTHROPIC_API_KEY", "k")]), Account::ApiKey);
    assert_eq!(account("claude", &[subscription, key_in_settings], &[]), Account::ApiKey);
}

#[test]
fn a_provider_with_a_key_wins_over_a_codex_subscription() {
    let subscription = (".codex/auth.json", r#"{"OPENAI_API_KEY": null, "tokens": {}}"#);
    let provider =
        (".codex/config.toml", "model_provider = 'mine'\n[model_providers.mine]\nenv_key = 'KEY'\n");
    assert_eq!(account("codex", &[(".codex/auth.json", "{broken")], &[]), Account::Unknown);
    assert_eq!(account("codex", &[subscription], &[("OPENAI_API_KEY", "k")]), Account::Subscription);
    assert_eq!(account("codex", &[subscription, provider], &[]), Account::ApiKey);
}

#[test]
fn an_agent_that_cannot_be_found_is_explained() {
    let mut settings = Settings::default();
    let present = std::env::current_exe().unwrap().display().to_string();
    for (name, command) in [("codex", vec![present]), ("empty", vec![]), ("gone", vec!["no-such".into()])] {
        settings.agents.insert(name.into(), AgentSettings { command });
    }
    let env = Env::new();
    assert_eq!(find("codex", &settings, &env).unwrap().title, "Codex");
    for (name, words) in [
        ("claude", "npm install -g @anthropic-ai/claude-code"),
        ("clod", "claude, codex, opencode, qwen, gemini, empty, gone"),
        ("empty", "is empty. Correct `command` under [agents.empty]"),
        ("gone", "`no-such` was not found"),
    ] {
        let message = find(name, &settings, &env).unwrap_err().message;
        assert!(message.contains(words), "{message}");
    }
}
