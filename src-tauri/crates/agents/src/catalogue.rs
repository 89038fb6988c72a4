//! The agents that can be run, and where their programs are.

use std::path::{Path, PathBuf};

use goal_loop_platform::process::Spec;
use goal_loop_protocol::{Account, AgentInfo, ApiError, ApiResult, Env, Permissions, Settings};

use crate::{acp, claude, codex, demo, probe};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Claude,
    Codex,
    OpenCode,
    Qwen,
    Gemini,
    /// A command from the settings.
    Acp,
    Demo,
}

struct BuiltIn {
    /// Also the name of its program.
    name: &'static str,
    title: &'static str,
    kind: Kind,
    package: &'static str,
    sign_in: &'static str,
}

#[rustfmt::skip]
const BUILT_IN: [BuiltIn; 5] = [
    BuiltIn { name: "claude", title: "Claude Code", kind: Kind::Claude, package: "@anthropic-ai/claude-code", sign_in: "claude auth login" },
    BuiltIn { name: "codex", title: "Codex", kind: Kind::Codex, package: "@openai/codex", sign_in: "codex login" },
    BuiltIn { name: "opencode", title: "OpenCode", kind: Kind::OpenCode, package: "opencode-ai", sign_in: "opencode auth login" },
    BuiltIn { name: "qwen", title: "Qwen Code", kind: Kind::Qwen, package: "@qwen-code/qwen-code", sign_in: "qwen" },
    BuiltIn { name: "gemini", title: "Gemini CLI", kind: Kind::Gemini, package: "@google/gemini-cli", sign_in: "gemini" },
];

fn built_in(name: &str) -> Option<&'static BuiltIn> {
    BUILT_IN.iter().find(|agent| agent.name == name)
}

fn install_command(name: &str) -> Option<String> {
    built_in(name).map(|agent| format!("npm install -g {}", agent.package))
}

/// An agent that is installed.
#[derive(Clone, Debug)]
pub struct Program {
    pub name: String,
    pub title: String,
    pub(crate) kind: Kind,
    pub(crate) path: PathBuf,
    /// From the settings. They go before the driver's own.
    pub(crate) args: Vec<String>,
}

/// The error names the cause and the remedy.
pub fn find(name: &str, settings: &Settings, env: &Env) -> ApiResult<Program> {
    let mut program = Program::named(name);
    if program.kind == Kind::Demo {
        return Ok(program);
    }
    let Some(configured) = settings.agents.get(name) else {
        let install = install_command(name).ok_or_else(|| {
            ApiError::invalid(format!(
                "There is no agent named \"{name}\". Choose one of {}, or add its command to settings.toml \
                 under [agents.{name}].",
                names(settings).collect::<Vec<_>>().join(", ")
            ))
        })?;
        program.path = locate(name, env).ok_or_else(|| {
            let title = &program.title;
            ApiError::not_found(format!(
                "{title} is not installed: `{name}` is not on PATH. Run `{install}`."
            ))
        })?;
        return Ok(program);
    };
    let remedy = format!("Correct `command` under [agents.{name}] in settings.toml.");
    let (command, args) = configured
        .command
        .split_first()
        .ok_or_else(|| ApiError::invalid(format!("The command for {name} is empty. {remedy}")))?;
    program.path = locate(command, env).ok_or_else(|| {
        ApiError::not_found(format!("`{command}` was not found, or is not a program. {remedy}"))
    })?;
    program.args = args.to_vec();
    Ok(program)
}

/// Every agent but the demo's, installed or not.
pub fn list(settings: &Settings, env: &Env) -> Vec<AgentInfo> {
    let describe = |name| {
        let program = Program::named(name);
        AgentInfo {
            path: find(name, settings, env).ok().map(|found| found.path.display().to_string()),
            account: program.account(env),
            install_command: install_command(name),
            sign_in_command: program.sign_in_command(),
            name: program.name,
            title: program.title,
        }
    };
    names(settings).map(describe).collect()
}

pub fn names(settings: &Settings) -> impl Iterator<Item = &str> {
    let added = settings.agents.keys().map(String::as_str);
    let added = added.filter(|name| Program::named(name).kind == Kind::Acp);
    BUILT_IN.iter().map(|agent| agent.name).chain(added)
}

/// A relative path starts at the home folder, so a project can never supply its own agent.
pub(crate) fn locate(command: &str, env: &Env) -> Option<PathBuf> {
    let home = home(env).unwrap_or_default();
    let command = command.strip_prefix("~/").map_or(command.into(), |rest| home.join(rest));
    let path = env.iter().find(|(key, _)| key.eq_ignore_ascii_case("PATH")).map(|(_, value)| value);
    which::which_in(command, path, home).ok()
}

/// The home folder as an agent with this environment sees it.
pub(crate) fn home(env: &Env) -> Option<PathBuf> {
    let named = variable(env, if cfg!(windows) { "USERPROFILE" } else { "HOME" });
    named.map(PathBuf::from).or_else(goal_loop_platform::user_home)
}

/// An empty variable counts as unset.
pub(crate) fn variable<'a>(env: &'a Env, name: &str) -> Option<&'a str> {
    env.get(name).map(String::as_str).filter(|value| !value.is_empty())
}

impl Program {
    fn named(name: &str) -> Self {
        let (title, kind) = match built_in(name) {
            Some(agent) => (agent.title, agent.kind),
            None if name == demo::AGENT => ("Scripted demo", Kind::Demo),
            None => (name, Kind::Acp),
        };
        Self { name: name.into(), title: title.into(), kind, path: PathBuf::new(), args: Vec::new() }
    }

    /// How to run it with more arguments. The MCP host's token must never travel through a proxy.
    pub(crate) fn spec(&self, args: &[&str], dir: &Path, env: &Env) -> Spec {
        let mut env = env.clone();
        let direct = match variable(&env, "no_proxy").or(variable(&env, "NO_PROXY")) {
            Some("*") => "*".into(),
            Some(hosts) => format!("{hosts},127.0.0.1,localhost"),
            None => "127.0.0.1,localhost".into(),
        };
        env.insert("NO_PROXY".into(), direct.clone());
        env.insert("no_proxy".into(), direct);
        let args = self.args.iter().cloned().chain(args.iter().map(|arg| arg.to_string())).collect();
        Spec { program: self.path.clone(), args, dir: dir.into(), env }
    }

    /// Who pays, as far as the environment and the agent's files tell.
    pub fn account(&self, env: &Env) -> Account {
        match self.kind {
            Kind::Claude => claude::account(env),
            Kind::Codex => codex::account(env),
            Kind::Demo => Account::Unknown,
            _ => acp::account(self, env),
        }
    }

    pub fn sign_in_command(&self) -> Option<String> {
        built_in(&self.name).map(|agent| agent.sign_in.into())
    }

    pub fn reports_cost(&self) -> bool {
        matches!(self.kind, Kind::Claude | Kind::OpenCode)
    }

    /// A sentence on what will wait for a person.
    pub fn needs_approval(&self, permissions: Permissions) -> String {
        match (permissions, self.kind) {
            (_, Kind::Demo) => "Nothing: the demo is scripted.",
            (Permissions::Full, _) => "Nothing: the agent may do whatever you can.",
            (Permissions::Ask, _) => "Edits and commands that the agent's own settings do not already allow.",
            (Permissions::Auto, Kind::Claude) => claude::AUTO_ASKS_FOR,
            (Permissions::Auto, Kind::Codex) => codex::AUTO_ASKS_FOR,
            (Permissions::Auto, Kind::Qwen) => acp::QWEN_AUTO_ASKS_FOR,
            (_, Kind::Acp) => "Whatever the agent chooses to ask. Goal Loop cannot make it ask for more.",
            (Permissions::Auto | Permissions::Edits, _) => {
                "Edits outside the folder, and commands other than the loop's checks, unless the agent's own \
                 settings allow them."
            }
        }
        .into()
    }

    pub async fn version(&self, env: &Env) -> Result<String, String> {
        match self.kind {
            Kind::Demo => Ok(env!("CARGO_PKG_VERSION").into()),
            // Its arguments start a server, and there is no flag that every such command knows.
            Kind::Acp => Ok("version unknown".into()),
            _ => probe::version(self, env).await,
        }
    }

    /// Spends no tokens. None if it cannot be told.
    pub async fn signed_in(&self, env: &Env) -> Option<bool> {
        match self.kind {
            Kind::Claude => claude::signed_in(self, env).await,
            Kind::Codex => codex::signed_in(self, env).await,
            Kind::Demo => Some(true),
            _ => acp::signed_in(self, env).await,
        }
    }
}
