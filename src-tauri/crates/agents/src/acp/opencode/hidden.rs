//! Keeps from a reviewer what the user's rules or the project's would keep from the working agent.

use std::path::Path;

use serde_json::Value;

use super::rules::rule;
use crate::acp::config;
use crate::json::Json;
use crate::project;

const READING_TOOLS: [&str; 4] = ["read", "grep", "glob", "list"];
/// In the order in which it lays them over each other.
const PROJECT_FILES: [&str; 4] =
    ["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"];

/// A reviewer's rules for its reading tools. `agent_rules` are those of `agent` at the desk, so the user's.
pub(super) fn reading_rules(dir: &Path, agent: &str, agent_rules: &[Value]) -> Vec<Value> {
    let top = project::checkout(dir);
    let project_rules = project_rules(dir, top, agent);
    let names =
        [top.unwrap_or(dir), dir].map(|folder| folder.file_name().unwrap_or_default().to_string_lossy());
    let allows = |rule: &&Value| rule["action"] == "allow";
    let mut rules = Vec::new();
    for tool in READING_TOOLS {
        let users = in_force(agent_rules, tool);
        let projects: Vec<_> = in_force(&project_rules, tool).into_iter().skip_while(allows).collect();
        // The project's exceptions to its own rules must make none to the user's.
        let again = users.iter().filter(|rule| projects.iter().any(allows) && !allows(rule));
        for theirs in users.iter().chain(&projects).chain(again) {
            let (pattern, action) = (theirs["pattern"].text(), theirs["action"].text());
            rules.push(rule(tool, pattern, action));
            // A pattern starts at the project, and the reviewer's paths at its desk.
            rules.extend(names.iter().map(|name| rule(tool, &format!("*{name}/{pattern}"), action)));
        }
    }
    rules
}

/// The rules for a tool, from the last that matches everything.
fn in_force<'a>(rules: &'a [Value], tool: &str) -> Vec<&'a Value> {
    let mut rules: Vec<_> =
        rules.iter().filter(|rule| [tool, "*"].contains(&rule["permission"].text())).collect();
    rules.split_off(rules.iter().rposition(|rule| rule["pattern"] == "*").unwrap_or(0))
}

fn project_rules(dir: &Path, top: Option<&Path>, agent: &str) -> Vec<Value> {
    let folders: Vec<_> =
        dir.ancestors().take_while(|folder| top.is_none_or(|top| folder.starts_with(top))).collect();
    let (plain, dotted) = PROJECT_FILES.split_at(2);
    let plain = folders.iter().rev().flat_map(|folder| plain.iter().map(|name| folder.join(name)));
    let dotted = folders.iter().flat_map(|folder| dotted.iter().map(|name| folder.join(name)));
    let mut settings = Value::Null;
    for layer in plain.chain(dotted).map(|file| config::read(&file)).filter(Value::is_object) {
        config::merge(&mut settings, layer);
    }
    let mut rules = Vec::new();
    for scope in [&settings, &settings["agent"][agent]] {
        let switches = scope["tools"].as_object().into_iter().flatten();
        rules.extend(switches.map(|(tool, on)| rule(tool, "*", if on == false { "deny" } else { "allow" })));
        for (tool, patterns) in by_name(&scope["permission"]) {
            rules.extend(by_name(patterns).map(|(pattern, action)| rule(tool, pattern, action.text())));
        }
    }
    rules
}

/// An action in place of a table stands for everything.
fn by_name(table: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let named = table.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), value));
    named.chain(table.is_string().then_some(("*", table)))
}
