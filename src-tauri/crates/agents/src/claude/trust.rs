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
    json!({"permissions": {"deny": rules(dir, "deny"), "ask": rules(dir, "ask")}})
}

/// The project's rules that guard reading. A reviewer has nobody to ask, so it is denied them all.
pub(super) fn guarded_reads(dir: &Path) -> Vec<String> {
    let is_of_reading = |rule: &String| matches!(rule.split('(').next(), Some("Read" | "Grep" | "Glob"));
    ["deny", "ask"].into_iter().flat_map(|kind| rules(dir, kind)).filter(is_of_reading).collect()
}

fn rules(dir: &Path, kind: &str) -> Vec<String> {
    // Its local settings are shared by all of a repository's folders and worktrees.
    let origin = project::origin(dir);
    let top = project::checkout(origin.as_deref().unwrap_or(dir)).filter(|top| *top != dir);
    let local = top.into_iter().chain([dir]).map(|folder| folder.join(".claude/settings.local.json"));
    let files: Vec<_> =
        local.chain([dir.join(".claude/settings.json")]).map(|file| json::file(&file)).collect();
    let rules = files.iter().flat_map(|file| file["permissions"][kind].items());
    rules.filter_map(Value::as_str).map(from_folder).collect()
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
