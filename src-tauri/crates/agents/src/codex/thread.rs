//! Opens a thread with our tools and the session's permissions. Codex saves none of this configuration.

use std::path::Path;

use goal_loop_protocol::{Level, Permissions, tool};
use serde_json::{Value, json};

use super::{hidden, require};
use crate::agent::Link;
use crate::json::Json;
use crate::rpc::Rpc;
use crate::show;
use crate::{Access, Fault, Launch};

/// What acts outside the sandbox, or has a say of its own.
const NOT_FOR_REVIEWERS: [&str; 9] = [
    "apps",
    "browser_use",
    "computer_use",
    "hooks",
    "image_generation",
    "memories",
    "multi_agent",
    "plugins",
    "skill_mcp_dependency_install",
];

/// Returns the thread's id. `cwd` is left out, since with it Codex writes to the user's `config.toml`.
pub(super) async fn open(rpc: &mut Rpc, launch: &Launch, link: &Link) -> Result<String, Fault> {
    let mut params = match launch.access {
        Access::Work(permissions) => worker(rpc, launch, permissions, link).await?,
        Access::ReadOnly => reviewer(rpc, launch).await?,
    };
    params["model"] = json!(launch.model);
    let config = &mut params["config"];
    config["features"]["goals"] = json!(false);
    config["features"]["unbounded_connection_retries"] = json!(false);
    config["mcp_servers"][tool::SERVER] = json!({
        "url": launch.tools.url,
        "http_headers": {"Authorization": format!("Bearer {}", launch.tools.token)},
        "default_tools_approval_mode": "approve",
        "omit_tools_from": ["deferred", "code_mode"],
        "enabled": true,
        "required": true,
    });
    let method = match &launch.conversation {
        None => {
            params["experimentalRawEvents"] = json!(true);
            "thread/start"
        }
        Some(thread) => {
            params["threadId"] = json!(thread);
            params["excludeTurns"] = json!(true);
            "thread/resume"
        }
    };
    Ok(require(rpc, method, params).await?["thread"]["id"].text().into())
}

async fn worker(
    rpc: &mut Rpc,
    launch: &Launch,
    permissions: Permissions,
    link: &Link,
) -> Result<Value, Fault> {
    let asking =
        |sandbox, policy| json!({"sandbox": sandbox, "approvalPolicy": policy, "approvalsReviewer": "user"});
    if permissions == Permissions::Full {
        // With `never` it would refuse what it wants to ask about. Its 4 kB on leaving the sandbox do not apply.
        let mut params = asking("danger-full-access", "on-request");
        params["config"]["include_permissions_instructions"] = json!(false);
        return Ok(params);
    }
    let mut params = match (sandbox_fault(rpc).await?, permissions) {
        (None, Permissions::Auto) => json!({"sandbox": "workspace-write", "approvalPolicy": "on-request"}),
        // Commands that only read run in the sandbox. Every edit asks, as does a command that must leave it.
        (None, _) => asking("read-only", "on-request"),
        (Some(why), _) => {
            let text =
                format!("Codex's sandbox does not work here, so all its commands need approval: {why}");
            link.notice(Level::Warning, text).await;
            return Ok(asking("danger-full-access", "untrusted"));
        }
    };
    let denials = hidden::denials(rpc, launch).await?;
    if !denials.is_null() {
        let base = if params["sandbox"].take() == "read-only" { ":read-only" } else { ":workspace" };
        params["permissions"] = json!("goal_loop_work");
        params["config"]["permissions"]["goal_loop_work"] = json!({"extends": base, "filesystem": denials});
    }
    Ok(params)
}

async fn reviewer(rpc: &mut Rpc, launch: &Launch) -> Result<Value, Fault> {
    if let Some(why) = sandbox_fault(rpc).await? {
        let remedy = "Choose another agent as the reviewer.";
        return Err(Fault::delivery(format!("Codex cannot review without its sandbox ({why}). {remedy}")));
    }
    let users = require(rpc, "config/read", json!({})).await?;
    let servers = users["config"]["mcp_servers"].as_object().into_iter().flat_map(|servers| servers.keys());
    let servers: serde_json::Map<_, _> =
        servers.map(|name| (name.clone(), json!({"enabled": false}))).collect();
    // A command that the user's rules allow runs outside the sandbox, unless some path is closed to reading.
    let closed = launch.scratch.join("closed");
    goal_loop_platform::create_private_dir(&closed)
        .map_err(|error| Fault::delivery(format!("Could not create {}: {error}", closed.display())))?;
    let mut profile = json!({"filesystem": hidden::denials(rpc, launch).await?});
    profile["filesystem"][":root"] = json!("read");
    profile["filesystem"][&*closed.to_string_lossy()] = json!("deny");
    // The agent under review could have written the project's configuration and instructions.
    let untrusted = |folder: &Path| (folder.display().to_string(), json!({"trust_level": "untrusted"}));
    Ok(json!({
        "approvalPolicy": "never",
        "permissions": "goal_loop_review",
        "config": {
            "permissions": {"goal_loop_review": profile},
            "features": NOT_FOR_REVIEWERS.into_iter().map(|feature| (feature, false)).collect::<Value>(),
            "mcp_servers": servers,
            "notify": [],
            "projects": launch.dir.ancestors().map(untrusted).collect::<Value>(),
            "project_doc_max_bytes": 0,
        },
    }))
}

/// Why no command can run in the sandbox, as in a container that forbids user namespaces.
async fn sandbox_fault(rpc: &mut Rpc) -> Result<Option<String>, Fault> {
    let command = if cfg!(windows) { ["cmd", "/c", "exit"] } else { ["/bin/sh", "-c", "exit"] };
    let params = json!({"command": command, "sandboxPolicy": {"type": "readOnly", "networkAccess": false}});
    Ok(match rpc.call("command/exec", params).await? {
        Ok(ran) if ran["exitCode"] == 0 => None,
        Ok(ran) => Some(show::line(ran["stderr"].text())),
        Err(refusal) => Some(show::line(&refusal.message)),
    })
}
