//! Gemini CLI.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use goal_loop_platform::process::Spec;
use goal_loop_protocol::{Account, Env, Millis, Permissions, ToolKind, ToolStatus, tool};
use regex::Regex;
use serde_json::{Value, json};

use super::config;
use super::faults::{self, Retry};
use super::handshake::{self, Offer};
use super::preset::Preset;
use super::session::Session;
use super::spend::{Ledger, Tokens};
use super::telemetry::{self, Telemetry};
use super::transcript::Call;
use super::updates::UPDATE;
use crate::catalogue::variable;
use crate::rpc::{Message, Reply};
use crate::show::Json;
use crate::{Access, Event, Fault, FaultKind, Launch, TurnEnd};

const TRUST_VARIABLE: &str = "GEMINI_CLI_TRUST_WORKSPACE";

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
toolName = ["read_file", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 999
"#;

pub(super) struct Gemini {
    telemetry: Telemetry,
    ledger: Ledger,
    /// What the main agent's last confirmed request read from the cache.
    cached: u64,
}

impl Preset for Gemini {
    async fn start(launch: &Launch) -> Result<(Self, Spec), Fault> {
        let is_reviewer = launch.access == Access::ReadOnly;
        let rules = if is_reviewer { REVIEWER_POLICY } else { WORKER_POLICY };
        let server = tool::SERVER;
        // A rule by `mcpName` loses to any rule for every tool, whatever their priorities.
        let names = json!(tool::ALL.map(|name| format!("mcp_{server}_{name}")));
        let ours = format!("[[rule]]\ntoolName = {names}\ndecision = 'allow'\npriority = 999\n");
        let policy = config::write(launch, "gemini.toml", &(ours + rules))?;
        if policy.contains(',') {
            return Err(Fault::delivery(format!(
                "Gemini CLI cannot read {policy}, whose path has a comma. Set GOAL_LOOP_HOME to one without."
            )));
        }
        let mut args = vec!["--acp", "--approval-mode=default", "--admin-policy", &policy];
        if is_reviewer {
            // An administrator's own policies switch `--admin-policy` off, but not `--policy`.
            args.extend(["--policy", &policy, "--allowed-mcp-server-names", server]);
        }
        let mut spec = launch.program.spec(&args, &launch.dir, &launch.env);
        // It connects to no MCP server in a folder that it was never asked about, and cannot ask here.
        if !is_distrusted(&launch.dir, &launch.env) {
            spec.env.entry(TRUST_VARIABLE.into()).or_insert("true".into());
        }
        // With a key alone it begins a conversation, but will not resume one until a method is chosen.
        let has_gateway = variable(&launch.env, "GOOGLE_GEMINI_BASE_URL").is_some();
        if has_key(&launch.env) && !has_gateway && sign_in_method(&launch.env).is_empty() {
            spec.env.insert("GEMINI_CLI_AUTH_OVERRIDE".into(), "gemini-api-key".into());
        }
        let telemetry = Telemetry::listen().await?;
        telemetry.attach("GEMINI", &mut spec.env);
        Ok((Self { telemetry, ledger: Ledger::default(), cached: 0 }, spec))
    }

    async fn prepare(&mut self, session: &mut Session<'_>, offer: &Offer) -> Result<(), Fault> {
        Telemetry::admit_diversion("GEMINI", &user_settings(&session.launch.env), session);
        // Its subagents run only in this mode. If it is refused, the engine allows each request instead.
        if session.launch.access == Access::Work(Permissions::Full) {
            let _ = offer.modes().select("yolo", session).await?;
        }
        let remedy = "Check that it trusts this folder, and that `mcp.allowed` and `mcp.excluded` in its \
                      settings admit \"goal\".";
        handshake::expect_tools(session.launch, remedy).await
    }

    async fn news(&mut self) -> Result<Value, Fault> {
        self.telemetry.next().await
    }

    async fn hear(&mut self, record: Value, session: &mut Session<'_>) -> Result<(), Fault> {
        if record["event"] == "api_response" {
            let tokens = telemetry::tokens(&record);
            let usage = if record["role"] == "main" {
                self.cached = tokens.cached;
                self.ledger.confirm(tokens)
            } else {
                self.ledger.add(tokens)
            };
            session.emit(usage.map_or(Event::Alive, Event::Usage));
        } else if telemetry::is_compaction(&record) {
            session.emit(Event::Compacted);
        }
        Ok(())
    }

    fn intercept(&mut self, message: Message, session: &mut Session) -> Option<Message> {
        let update = match &message {
            Message::Notification { method, params } if method == UPDATE && session.has_begun() => {
                &params["update"]
            }
            _ => return Some(message),
        };
        if update["sessionUpdate"] == "usage_update" {
            // It does not say how much came from the cache, so that is a guess until the telemetry does.
            let input = update["used"].count();
            let tokens = Tokens { input, cached: self.cached.min(input), ..Tokens::default() };
            session.emit(self.ledger.announce(tokens).map_or(Event::Alive, Event::Usage));
        } else if update["sessionUpdate"] == "agent_thought_chunk"
            && let Some(retry) = read_retry(update["content"]["text"].text())
        {
            retry.judge(session);
        } else {
            return Some(message);
        }
        None
    }

    /// It sends no arguments. A call's id begins with the tool's name, and a command is its title.
    fn complete_call(&self, call: &mut Call, update: &Value, launch: &Launch) {
        if let Some((name, _)) = update["toolCallId"].text().split_once("__") {
            call.name = name.into();
        }
        if call.name == "invoke_agent" {
            call.kind = ToolKind::Subagent;
        }
        if call.kind == ToolKind::Command && call.status == ToolStatus::Running {
            // Until it has run, its content says where it will, and then the model's description.
            let place = std::mem::take(&mut call.output);
            call.input = json!({"command": call.title});
            if !place.starts_with(&format!("[current working directory {}]", launch.dir.display())) {
                let named = place.strip_prefix("[in ").and_then(|rest| rest.rsplit_once(']'));
                call.input["directory"] = json!(named.map_or("another folder", |(folder, _)| folder));
            }
        }
    }

    fn finish(&mut self, reply: Reply, session: &mut Session) {
        let mut end = faults::outcome_or_overflow(&reply);
        if let (Err(refusal), TurnEnd::Failed(fault)) = (&reply, &mut end) {
            fault.message = sentence(&fault.message);
            if let Some(delay) = named_delay(&refusal.message).filter(|_| refusal.code == 429) {
                fault.kind = FaultKind::Limit { resets_at: faults::now() + delay };
            }
        }
        session.end_turn(end);
    }
}

/// It announces a retry as a thought. The model's own thoughts always begin with `**`.
fn read_retry(text: &str) -> Option<Retry> {
    static RETRY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)^\[Retry (\d+)/\d+\] (.*)\. Retrying in (\d{1,9})s\.\.\.$").unwrap()
    });
    let (_, [attempt, message, seconds]) = RETRY.captures(text)?.extract();
    let reset = named_delay(message).filter(|_| !message.contains("UNAVAILABLE"));
    let wait = reset.unwrap_or(seconds.parse::<Millis>().ok()? * 1000);
    let (message, at) = (sentence(message), faults::now() + wait);
    Some(Retry { message, attempt: attempt.parse().ok()?, at, is_reset: reset.is_some() })
}

/// An error is often the provider's JSON, at times with more JSON inside.
fn sentence(error: &str) -> String {
    let parsed: Value = serde_json::from_str(error).unwrap_or_default();
    parsed["error"]["message"].as_str().map_or_else(|| error.into(), sentence)
}

/// The wait that an error from Google names, such as "1h2m3.5s".
fn named_delay(message: &str) -> Option<Millis> {
    static DELAY: LazyLock<Regex> = LazyLock::new(|| {
        let lead = r#"(?i-u)(?:retry after|retry in|reset after|retryDelay)[\\": ]+"#;
        Regex::new(&format!(r"{lead}(?:(\d{{1,6}})h)?(?:(\d{{1,6}})m)?(?:(\d{{1,9}}(?:\.\d+)?)s)?\b"))
            .unwrap()
    });
    let found = DELAY.captures(message)?;
    let part = |index| found.get(index).and_then(|part| part.as_str().parse().ok()).unwrap_or(0.0);
    let seconds: f64 = part(1) * 3600.0 + part(2) * 60.0 + part(3);
    (seconds > 0.0).then(|| (seconds * 1000.0).ceil() as Millis)
}

fn folder(env: &Env) -> PathBuf {
    config::folder(env, "GEMINI_CLI_HOME", "").join(".gemini")
}

/// Whether the closest rule that the user has given for this folder says no.
fn is_distrusted(dir: &Path, env: &Env) -> bool {
    let file = variable(env, "GEMINI_CLI_TRUSTED_FOLDERS_PATH");
    let rules = config::read(&file.map_or_else(|| folder(env).join("trustedFolders.json"), PathBuf::from));
    let covers = |path: &Path| dir.starts_with(path.canonicalize().unwrap_or(path.into()));
    let covering = rules.as_object().into_iter().flatten().filter(|(path, _)| covers(path.as_ref()));
    covering.max_by_key(|(path, _)| path.len()).is_some_and(|(_, rule)| rule == "DO_NOT_TRUST")
}

fn sign_in_method(env: &Env) -> String {
    user_settings(env)["security"]["auth"]["selectedType"].text().into()
}

fn user_settings(env: &Env) -> Value {
    config::read(&folder(env).join("settings.json"))
}

fn has_key(env: &Env) -> bool {
    variable(env, "GEMINI_API_KEY").is_some()
}

pub(super) fn account(env: &Env) -> Account {
    match &*sign_in_method(env) {
        "oauth-personal" => Account::Subscription,
        "gemini-api-key" | "vertex-ai" => Account::ApiKey,
        _ if has_key(env) => Account::ApiKey,
        _ => Account::Unknown,
    }
}

/// A key or a token may also be in the system's keychain or a `.env` file.
pub(super) fn signed_in(env: &Env) -> Option<bool> {
    match &*sign_in_method(env) {
        "oauth-personal" => folder(env).join("oauth_creds.json").exists().then_some(true),
        "" | "gemini-api-key" if has_key(env) => Some(true),
        "" => (!config::has_dotenv(&folder(env), env)).then_some(false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resets_are_read_in_each_of_googles_wordings() {
        for (message, delay) in [
            ("Quota exceeded.\nSuggested retry after 3600s.", Some(3_600_000)),
            ("Your quota will reset after 1h2m3s.", Some(3_723_000)),
            ("Please retry in 12.5s.", Some(12_500)),
            (r#"{\"retryDelay\": \"20s\"}"#, Some(20_000)),
            ("Please retry in 250ms.", None),
            ("You have exhausted your daily quota on this model.", None),
        ] {
            assert_eq!(named_delay(message), delay, "{message}");
        }
    }

    #[test]
    fn a_thought_is_never_a_retry() {
        let notice = "[Retry 2/10] Overloaded. Retrying in 8s...";
        assert!(read_retry(notice).is_some_and(|retry| retry.attempt == 2 && !retry.is_reset));
        assert!(read_retry(&format!("****\n{notice}")).is_none());
    }
}
