//! OpenCode's permission rules. They are one list, in which the last match wins: its defaults (which
//! allow nearly everything), then the configuration, then the session's own.

use std::path::PathBuf;

use goal_loop_protocol::{Env, Permissions};
use serde_json::{Value, json};

use super::hidden;
use crate::acp::config;
use crate::catalogue::variable;
use crate::json::Json;
use crate::{Access, Fault, Launch};

const CONFIG_VARIABLE: &str = "OPENCODE_CONFIG_CONTENT";
const OUR_TOOLS: &str = "goal_goal_loop_*";
/// The tools of MCP servers are named `server_tool`.
const MCP_TOOLS: &str = "*_*";
/// The stars keep these apart from the user's rules of the same name, which would be replaced.
const MUST_ASK: [&str; 5] = ["edit*", "bash*", "webfetch*", "websearch*", MCP_TOOLS];
/// The engine has its own rule for a call that is repeated.
const REPEATED_CALL: &str = "doom_loop*";
/// The permission to reach outside the folder.
pub(super) const OUTSIDE: &str = "external_directory";

/// Adds our layer to the configuration of one process.
pub(super) fn configure(env: &mut Env, access: Access) -> Result<(), Fault> {
    let theirs = variable(env, CONFIG_VARIABLE).map_or(Some(json!({})), config::parse);
    let mut content = theirs.filter(Value::is_object).ok_or_else(|| {
        Fault::delivery(format!("{CONFIG_VARIABLE} is not a JSON object. Correct it, or unset it."))
    })?;
    if let Some(action @ Value::String(_)) = content.get_mut("permission") {
        *action = json!({"*": action});
    }
    config::merge(&mut content, layer(access));
    env.insert(CONFIG_VARIABLE.into(), content.to_string());
    env.entry("OPENCODE_ENABLE_QUESTION_TOOL".into()).or_insert("1".into());
    Ok(())
}

fn layer(access: Access) -> Value {
    // Only the main session's own rules allow our tools, and subagents do not inherit that.
    let mut layer =
        json!({"permission": {OUR_TOOLS: "deny"}, "experimental": {"continue_loop_on_deny": true}});
    let mut by_default = |name: &str, action: &str| {
        layer["permission"][name] = json!(action);
        // A name under `tools` moves its rule ahead of the user's, which therefore still win.
        layer["tools"][name] = json!(true);
    };
    let asks = matches!(access, Access::Work(permissions) if permissions != Permissions::Full);
    for name in MUST_ASK.into_iter().filter(|_| asks) {
        by_default(name, "ask");
    }
    by_default(REPEATED_CALL, "allow");
    if asks {
        // Its read-only subagent must not gain the right to ask for an edit.
        layer["agent"]["explore"]["permission"]["edit*"] = json!("deny");
    }
    layer
}

pub(super) fn for_session(launch: &Launch, agent: &str, agent_rules: &[Value]) -> Vec<Value> {
    let mut rules = Vec::new();
    if launch.access == Access::ReadOnly {
        rules.push(rule("*", "*", "deny"));
        rules.extend(hidden::reading_rules(&launch.dir, agent, agent_rules));
        rules.push(rule(OUTSIDE, &launch.dir.join("*").to_string_lossy(), "allow"));
    }
    rules.push(rule(OUR_TOOLS, "*", "allow"));
    rules
}

pub(super) fn rule(name: &str, pattern: &str, action: &str) -> Value {
    json!({"permission": name, "pattern": pattern, "action": action})
}

/// The outside folders that its defaults open, such as those of skills. Our rule for MCP tools also
/// matches `external_directory`, and would close them.
pub(super) fn open_folders(agent_rules: &[Value]) -> Vec<PathBuf> {
    let ours = agent_rules.iter().position(|rule| rule["permission"] == MCP_TOOLS).unwrap_or(0);
    let opens = |rule: &&Value| rule["permission"] == OUTSIDE && rule["action"] == "allow";
    let patterns = agent_rules[..ours].iter().filter(opens).map(|rule| rule["pattern"].text());
    patterns.filter_map(|pattern| pattern.strip_suffix('*')).map(PathBuf::from).collect()
}
