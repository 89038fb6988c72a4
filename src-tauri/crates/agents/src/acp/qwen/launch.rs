//! How Qwen Code is started.

use goal_loop_platform::process::Spec;
use goal_loop_protocol::tool;
use serde_json::{Value, json};

use super::hidden;
use crate::acp::{config, desk};
use crate::catalogue::variable;
use crate::{Access, Fault, Launch};

const DEFAULTS_VARIABLE: &str = "QWEN_CODE_SYSTEM_DEFAULTS_PATH";
const SYSTEM_DEFAULTS: &str = cfg_select! {
    target_os = "macos" => "/Library/Application Support/QwenCode/system-defaults.json",
    windows => r"C:\ProgramData\qwen-code\system-defaults.json",
    _ => "/etc/qwen-code/system-defaults.json",
};

/// Its own goals would drive the session beside ours, and leaving plan mode changes the permissions.
const NEVER_OFFERED: [&str; 5] =
    ["get_goal", "update_goal", "propose_goal", "enter_plan_mode", "exit_plan_mode"];
const READING_TOOLS: &str = "read_file,grep_search,glob,list_directory";
/// What `--core-tools` leaves in place.
const NOT_FOR_REVIEWERS: &str = "agent skill exec workflow ask_user_question tool_search tool_call list_agents \
    send_message task_stop create_sub_session enter_worktree exit_worktree artifact record_artifact record_source \
    report_findings team_create team_delete team_plan_approval request_shutdown task_create task_update task_list";

pub(super) async fn spec(launch: &Launch) -> Result<Spec, Fault> {
    let mut spec = launch.program.spec(&["--acp", "--approval-mode=default"], &launch.dir, &launch.env);
    let theirs = variable(&launch.env, DEFAULTS_VARIABLE).unwrap_or(SYSTEM_DEFAULTS);
    let mut defaults = config::read(theirs.as_ref());
    config::merge(&mut defaults, settings());
    if launch.access == Access::ReadOnly {
        let disabled: Vec<_> = NOT_FOR_REVIEWERS.split_whitespace().collect();
        config::merge(&mut defaults, json!({"tools": {"disabled": disabled}}));
        seat_reviewer(&mut spec, launch).await?;
    }
    spec.env.insert(DEFAULTS_VARIABLE.into(), config::write(launch, "qwen.json", &defaults.to_string())?);
    spec.env.insert("QWEN_CODE_LEGACY_MCP_BLOCKING".into(), "1".into());
    // A scheduled prompt runs without any sign of where its turn begins or ends.
    spec.env.insert("QWEN_CODE_DISABLE_CRON".into(), "1".into());
    Ok(spec)
}

async fn seat_reviewer(spec: &mut Spec, launch: &Launch) -> Result<(), Fault> {
    spec.args.extend(
        ["--core-tools", READING_TOOLS, "--allowed-mcp-server-names", tool::SERVER].map(String::from),
    );
    let context =
        json!({"includeDirectories": [launch.dir.to_string_lossy()], "loadFromIncludeDirectories": false});
    let mut settings = json!({"disableAllHooks": true, "context": context});
    config::merge(&mut settings, hidden::settings(launch).await?);
    spec.dir = desk::prepare(launch, ".qwen/settings.json", &settings)?;
    // For a user who has turned folder trust on.
    let trusted = json!({spec.dir.to_string_lossy(): "TRUST_FOLDER"}).to_string();
    spec.env
        .insert("QWEN_CODE_TRUSTED_FOLDERS_PATH".into(), config::write(launch, "qwen-trust.json", &trusted)?);
    Ok(())
}

/// The lowest layer of its settings. The user's own values win, and lists are joined.
fn settings() -> Value {
    let ours = tool::ALL.map(|name| format!("mcp__{}__{name}", tool::SERVER));
    json!({
        "tools": {"visible": ours, "disabled": NEVER_OFFERED},
        "permissions": {"allow": ours},
        // These make requests between turns, which nobody has asked for.
        "ui": {"enableFollowupSuggestions": false},
        "memory": {"enableManagedAutoMemory": false, "enableManagedAutoDream": false, "enableAutoSkill": false},
        // It starts a process for this with every request, and a loop keeps the machine awake itself.
        "general": {"preventSystemSleep": false},
        // Retries at this level leave no trace in the telemetry.
        "model": {"generationConfig": {"maxRetries": 0}},
    })
}
