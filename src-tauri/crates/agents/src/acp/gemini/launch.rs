//! How Gemini CLI is started. It connects no MCP server, ours included, in a folder that is not trusted,
//! and in one that is, it runs the project's own hooks and servers.

use std::path::{Path, PathBuf};

use goal_loop_platform::process::Spec;
use goal_loop_protocol::{Env, Permissions, tool};
use serde_json::json;

use super::account::{folder, has_key, sign_in_method};
use super::hidden;
use crate::acp::ignored::Ignored;
use crate::acp::{config, desk};
use crate::catalogue::variable;
use crate::{Access, Fault, Launch, project};

const TRUST_VARIABLE: &str = "GEMINI_CLI_TRUST_WORKSPACE";
/// What can make it run programs or send its key elsewhere. Instructions and skills are only text.
const LOADED_ON_TRUST: [&str; 2] = [".gemini", ".env"];

/// Leaving plan mode would change the permissions.
const WORKER_POLICY: &str = r#"
[[rule]]
toolName = ["enter_plan_mode", "exit_plan_mode"]
decision = "deny"
priority = 999

[[rule]]
toolName = ["write_todos", "list_background_processes", "read_background_output"]
decision = "allow"
priority = 0
"#;

const REVIEWER_POLICY: &str = r#"
[[rule]]
toolName = "*"
decision = "deny"
priority = 990

[[rule]]
toolName = ["list_directory", "glob"]
decision = "allow"
priority = 995

[[rule]]
toolName = "read_file"
decision = "ask_user"
priority = 995
"#;

/// A search by `git grep` skips what git ignores, but knows no other ignore file. A pattern that git rejects
/// would go to plain `grep`, which skips nothing.
const REVIEWER_SEARCH: &str = r#"
[[rule]]
toolName = "grep_search"
decision = "allow"
priority = 995

[[rule]]
toolName = "grep_search"
argsPattern = '"pattern":"[^\x00]*[^\\]\(\?|"pattern":"\(\?'
decision = "deny"
priority = 999
denyMessage = "Use a POSIX extended pattern, with plain groups."
"#;

pub(super) fn spec(launch: &Launch, ignored: &Ignored) -> Result<Spec, Fault> {
    let policy = write_policy(launch, ignored)?;
    let args = ["--acp", "--approval-mode=default", "--admin-policy", &policy];
    let mut spec = launch.program.spec(&args, &launch.dir, &launch.env);
    if launch.access == Access::ReadOnly {
        // An administrator's own policies switch `--admin-policy` off, but not `--policy`.
        spec.args.extend(["--policy", &policy, "--allowed-mcp-server-names", tool::SERVER].map(String::from));
        let context = json!({"includeDirectories": [launch.dir.to_string_lossy()]});
        // Given a glob or a file, ripgrep searches ignored files too.
        let tools = json!({"useRipgrep": false});
        let settings = json!({"hooksConfig": {"enabled": false}, "context": context, "tools": tools});
        spec.dir = desk::prepare(launch, ".gemini/settings.json", &settings)?;
    }
    if may_trust(launch) {
        spec.env.entry(TRUST_VARIABLE.into()).or_insert("true".into());
    }
    // With a key alone it begins a conversation, but will not resume one until a method is chosen.
    let has_gateway = variable(&launch.env, "GOOGLE_GEMINI_BASE_URL").is_some();
    if has_key(&launch.env) && !has_gateway && sign_in_method(&launch.env).is_empty() {
        spec.env.insert("GEMINI_CLI_AUTH_OVERRIDE".into(), "gemini-api-key".into());
    }
    Ok(spec)
}

/// What to do when it has not connected to our tools.
pub(super) fn remedy(launch: &Launch) -> String {
    const ADMIT: &str = "`mcp.allowed` and `mcp.excluded` in its settings";
    if may_trust(launch) {
        return format!("Check that {ADMIT} admit \"goal\".");
    }
    let dir = project::origin(&launch.dir).unwrap_or_else(|| launch.dir.clone());
    let or_full = if users_rule(launch).is_none() { ", or use the permissions `full`" } else { "" };
    format!(
        "It connects to none unless it trusts this folder, which also loads the project's own `.gemini` \
         and `.env`. Run `gemini` in {} and trust the folder{or_full}. If it is trusted, check {ADMIT}.",
        dir.display()
    )
}

fn write_policy(launch: &Launch, ignored: &Ignored) -> Result<String, Fault> {
    let rules = if launch.access == Access::ReadOnly {
        let search = if ignored.by_agent.is_empty() { REVIEWER_SEARCH } else { "" };
        &[REVIEWER_POLICY, search, &hidden::users_denials(&launch.env)].concat()
    } else {
        WORKER_POLICY
    };
    // A rule by `mcpName` loses to any rule for every tool, whatever their priorities.
    let names = json!(tool::ALL.map(|name| format!("mcp_{}_{name}", tool::SERVER)));
    let ours = format!("[[rule]]\ntoolName = {names}\ndecision = 'allow'\npriority = 999\n");
    let policy = config::write(launch, "gemini.toml", &(ours + rules))?;
    if policy.contains(',') {
        return Err(Fault::delivery(format!(
            "Gemini CLI cannot read {policy}, whose path has a comma. Set GOAL_LOOP_HOME to one without."
        )));
    }
    Ok(policy)
}

/// Whether to tell it that the folder it starts in is trusted. If not, it decides by itself.
pub(super) fn may_trust(launch: &Launch) -> bool {
    let is_harmless =
        || launch.access == Access::Work(Permissions::Full) || !project::holds(launch, &LOADED_ON_TRUST);
    let is_ours = launch.access == Access::ReadOnly || launch.dir == launch.scratch;
    is_ours || users_rule(launch).unwrap_or_else(is_harmless)
}

/// Whether the user trusts the folder, or the one that it is a worktree of. None if they have not said.
fn users_rule(launch: &Launch) -> Option<bool> {
    closest_rule(&launch.dir, &launch.env)
        .or_else(|| closest_rule(&project::origin(&launch.dir)?, &launch.env))
}

fn closest_rule(dir: &Path, env: &Env) -> Option<bool> {
    let file = variable(env, "GEMINI_CLI_TRUSTED_FOLDERS_PATH");
    let rules = config::read(&file.map_or_else(|| folder(env).join("trustedFolders.json"), PathBuf::from));
    let dir = dir.canonicalize().ok()?;
    let covering = rules.as_object()?.iter().filter(|(path, rule)| {
        let root = Path::new(path).ancestors().nth(usize::from(*rule == "TRUST_PARENT"));
        root.and_then(|root| root.canonicalize().ok()).is_some_and(|root| dir.starts_with(root))
    });
    let (_, rule) = covering.max_by_key(|(path, _)| path.len())?;
    Some(rule == "TRUST_FOLDER" || rule == "TRUST_PARENT")
}
