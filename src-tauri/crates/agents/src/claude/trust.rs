//! Run by another program, Claude Code skips its question of whether the user trusts the folder, and would
//! run any project's hooks and MCP servers. So the user's earlier answer is looked up here.

use std::path::Path;

use goal_loop_protocol::Permissions;
use serde_json::{Value, json};

use super::account;
use crate::json::{self, Json};
use crate::{Access, Launch, project};

pub(super) const LEFT_OUT: &str = "The project's own hooks, MCP servers and settings are left out, apart from \
    its deny and ask rules, since you have not trusted this folder in Claude Code. To load them, run `claude` \
    there once and trust it.";

/// Whether the project has a configuration that a working agent must not load.
pub(super) fn shuts_out_project(launch: &Launch) -> bool {
    matches!(launch.access, Access::Work(permissions) if permissions != Permissions::Full)
        && project::holds(launch, &[".claude", ".mcp.json"])
        && !is_trusted(launch)
}

fn is_trusted(launch: &Launch) -> bool {
    let (state, origin) = (account::state(&launch.env), project::origin(&launch.dir));
    let projects = state["projects"].as_object().into_iter().flatten();
    let mut trusted = projects.filter(|(_, project)| project["hasTrustDialogAccepted"] == true);
    trusted.any(|(root, _)| origin.iter().chain([&launch.dir]).any(|dir| dir.starts_with(root)))
}

/// The project's rules that can only hold the agent back, as settings.
pub(super) fn restrictions(dir: &Path) -> Value {
    let files =
        ["settings.json", "settings.local.json"].map(|name| json::file(&dir.join(".claude").join(name)));
    let rules = |kind: &str| -> Vec<_> {
        let rules = files.iter().flat_map(|file| file["permissions"][kind].items());
        rules.filter_map(Value::as_str).map(from_folder).collect()
    };
    json!({"permissions": {"deny": rules("deny"), "ask": rules("ask")}})
}

/// A path with one leading slash starts at the project only in the project's own files.
fn from_folder(rule: &str) -> String {
    match rule.split_once("(/") {
        Some((tool @ ("Read" | "Edit" | "Write"), path)) if !path.starts_with('/') => {
            format!("{tool}(./{path}")
        }
        _ => rule.into(),
    }
}
