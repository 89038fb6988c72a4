//! How Claude Code is started.

use goal_loop_platform::process::Spec;
use goal_loop_protocol::{Permissions, tool};
use serde_json::{Value, json};

use super::trust;
use crate::{Access, Launch};

/// Enough to ride out a blip or renew a token. After that the loop's own back-off takes over.
const RETRIES: &str = "2";

#[rustfmt::skip]
const PROTOCOL: &[&str] = &[
    "-p", "--verbose", "--include-partial-messages",
    "--input-format", "stream-json",
    "--output-format", "stream-json",
    "--permission-prompt-tool", "stdio",
];

/// Its own goals would drive the session beside ours, and in its own worktree no check would see its work.
const NEVER: &str = "ProposeGoal,EnterWorktree";

/// No tool that writes is loaded, so no rule of the user's can allow one. The folder's settings and
/// instructions are left out because the agent under review could have written them.
#[rustfmt::skip]
const READ_ONLY: &[&str] = &[
    "--tools", "Read,Grep,Glob",
    "--permission-mode", "dontAsk",
    "--strict-mcp-config",
    "--setting-sources", "user",
];

pub(super) fn spec(launch: &Launch, conversation: &[&str]) -> Spec {
    let access = match launch.access {
        Access::ReadOnly => READ_ONLY,
        Access::Work(Permissions::Auto) => &["--permission-mode", "auto", "--disallowedTools", NEVER],
        // The engine answers its requests. Its own `acceptEdits` would also run commands such as `rm`,
        // and `bypassPermissions` is refused to root.
        Access::Work(_) => &["--permission-mode", "default", "--disallowedTools", NEVER],
    };
    let ours = tool::ALL.map(|name| format!("mcp__{}__{name}", tool::SERVER)).join(",");
    let args = [PROTOCOL, access, &["--allowedTools", &ours], conversation].concat();
    let mut spec = launch.program.spec(&args, &launch.dir, &launch.env);
    spec.args.extend(launch.model.iter().map(|model| format!("--model={model}")));
    if launch.access == Access::ReadOnly {
        let permissions = json!({"deny": trust::guarded_reads(&launch.dir)});
        let settings =
            json!({"disableAllHooks": true, "autoMemoryEnabled": false, "permissions": permissions});
        spec.args.extend(["--settings".into(), settings.to_string()]);
        spec.env.insert("CLAUDE_CODE_DISABLE_CLAUDE_MDS".into(), "1".into());
    } else if trust::shuts_out_project(launch) {
        let rules = trust::restrictions(&launch.dir).to_string();
        spec.args.extend(["--setting-sources", "user", "--settings", &rules].map(String::from));
        // Its instructions are only text, and are still read.
        spec.args.push(format!("--add-dir={}", launch.dir.display()));
        spec.env.insert("CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD".into(), "1".into());
    }
    spec.env.entry("CLAUDE_CODE_MAX_RETRIES".into()).or_insert(RETRIES.into());
    spec.env.insert("CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS".into(), "1".into());
    // A request does not say where its command runs, and a check's name means another program elsewhere.
    spec.env.insert("CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR".into(), "1".into());
    spec
}

/// Where auto mode cannot check a call, as behind a gateway, it asks, and so acts as `edits`.
pub(super) fn initialize() -> Value {
    json!({"subtype": "initialize", "forwardSubagentText": true, "askWhenAutoModeCannotCheck": true})
}
