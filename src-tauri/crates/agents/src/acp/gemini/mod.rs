//! Gemini CLI.

mod account;
mod errors;
mod hidden;
mod launch;

use goal_loop_platform::process::Spec;
use goal_loop_protocol::{Permissions, ToolKind, ToolStatus};
use serde_json::{Value, json};

pub(super) use self::account::{account, signed_in};
use super::handshake::{self, Offer};
use super::ignored::Ignored;
use super::preset::Preset;
use super::session::Session;
use super::spend::{Ledger, Tokens};
use super::telemetry::{self, Telemetry};
use super::transcript::Call;
use super::updates::{PERMISSION, UPDATE};
use super::{approvals, faults};
use crate::json::Json;
use crate::rpc::{Message, Reply};
use crate::{Access, Event, Fault, Launch};

pub(super) struct Gemini {
    telemetry: Telemetry,
    ledger: Ledger,
    /// What the main agent's last confirmed request read from the cache.
    cached: u64,
    /// What a reviewer is refused.
    ignored: Ignored,
}

impl Preset for Gemini {
    async fn start(launch: &Launch) -> Result<(Self, Spec), Fault> {
        let ignored = match launch.access {
            Access::ReadOnly => hidden::find(launch).await?,
            Access::Work(_) => Ignored::default(),
        };
        let mut spec = launch::spec(launch, &ignored)?;
        let telemetry = Telemetry::listen().await?;
        telemetry.attach("GEMINI", &mut spec.env);
        Ok((Self { telemetry, ledger: Ledger::default(), cached: 0, ignored }, spec))
    }

    async fn prepare(&mut self, session: &mut Session<'_>, offer: &Offer) -> Result<(), Fault> {
        Telemetry::admit_diversion("GEMINI", &account::user_settings(&session.launch.env), session);
        // Its subagents run only in this mode. If it is refused, the engine allows each request instead.
        if session.launch.access == Access::Work(Permissions::Full) {
            let _ = offer.modes().select("yolo", session).await?;
        }
        let remedy = launch::remedy(session.launch);
        if !launch::may_trust(session.launch) && !trusts_folder(session, offer).await? {
            return Err(handshake::without_tools(session.launch, &remedy));
        }
        handshake::expect_tools(session.launch, &remedy).await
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
            Message::Request { id, method, params }
                if method == PERMISSION
                    && session.launch.access == Access::ReadOnly
                    && params["toolCall"]["kind"] == "read" =>
            {
                let allow = hidden::may_read(&params["toolCall"], &self.ignored, &session.launch.dir);
                approvals::settle(id, params, allow, session);
                return None;
            }
            _ => return Some(message),
        };
        if update["sessionUpdate"] == "usage_update" {
            // It does not say how much came from the cache, so that is a guess until the telemetry does.
            let input = update["used"].count();
            let tokens = Tokens { input, cached: self.cached.min(input), ..Tokens::default() };
            session.emit(self.ledger.announce(tokens).map_or(Event::Alive, Event::Usage));
        } else if update["sessionUpdate"] == "agent_thought_chunk"
            && let Some(retry) = errors::read_retry(update["content"]["text"].text())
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
        session.end_turn(errors::outcome(&reply));
    }
}

/// It says so only by refusing its wider modes.
async fn trusts_folder(session: &mut Session<'_>, offer: &Offer) -> Result<bool, Fault> {
    let modes = offer.modes();
    if let Err(refusal) = modes.select("autoEdit", session).await? {
        return Ok(!faults::read(&refusal).message.contains("untrusted folder"));
    }
    modes.select("default", session).await?.map_err(|refusal| faults::read(&refusal))?;
    Ok(true)
}
