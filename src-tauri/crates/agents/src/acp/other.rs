//! An agent from the settings, of which only the protocol is known.

use goal_loop_platform::process::Spec;
use goal_loop_protocol::Permissions;

use super::faults;
use super::handshake::Offer;
use super::preset::Preset;
use super::session::Session;
use super::updates::UPDATE;
use crate::json::Json;
use crate::rpc::{Message, Reply};
use crate::{Access, Event, Fault, Launch, TurnEnd, Usage};

/// The usual names of a mode that changes nothing.
const READING_MODES: [&str; 3] = ["read-only", "readonly", "read_only"];
/// The usual names of a mode that asks before it acts, so that the engine's policy decides.
const ASKING_MODES: [&str; 2] = ["default", "approve"];

pub(super) struct Other {
    /// The conversation's cost so far. Unknown after a resume, until the agent next tells it.
    cost: Option<f64>,
    context: u64,
}

impl Preset for Other {
    async fn start(launch: &Launch) -> Result<(Self, Spec), Fault> {
        let cost = launch.conversation.is_none().then_some(0.0);
        Ok((Self { cost, context: 0 }, launch.program.spec(&[], &launch.dir, &launch.env)))
    }

    async fn prepare(&mut self, session: &mut Session<'_>, offer: &Offer) -> Result<(), Fault> {
        let wanted = match session.launch.access {
            // A mode for planning comes last, since it may refuse the verdict too.
            Access::ReadOnly => [&READING_MODES[..], &ASKING_MODES, &["plan"]].concat(),
            Access::Work(Permissions::Full) => Vec::new(),
            Access::Work(_) => ASKING_MODES.into(),
        };
        let modes = offer.modes();
        match wanted.into_iter().find(|id| modes.values.iter().any(|mode| mode.id == *id)) {
            Some(mode) => modes.select(mode, session).await?.map_err(|refusal| faults::read(&refusal)),
            None => Ok(()),
        }
    }

    fn intercept(&mut self, message: Message, session: &mut Session) -> Option<Message> {
        if let Message::Notification { method, params } = &message
            && method == UPDATE
            && params["sessionId"] == session.id
            && params["update"]["sessionUpdate"] == "usage_update"
        {
            let update = &params["update"];
            // Few agents announce a compaction, but the context shrinks.
            if std::mem::replace(&mut self.context, update["used"].count()) > 2 * self.context {
                session.emit(Event::Compacted);
            }
            if let Some(total) = update["cost"]["amount"].as_f64()
                && update["cost"]["currency"] == "USD"
                && let Some(before) = self.cost.replace(total)
                && total > before
                && session.has_begun()
            {
                session.emit(Event::Usage(Usage { cost: Some(total - before), ..Usage::default() }));
            }
        }
        Some(message)
    }

    fn finish(&mut self, reply: Reply, session: &mut Session) {
        if let Some(usage) = reply.as_ref().ok().and_then(|reply| reply.get("usage")) {
            // Agents differ on whether input includes cache reads, but the total always does.
            let cache_reads = usage["cachedReadTokens"].count();
            let tokens = usage["totalTokens"].count().saturating_sub(cache_reads);
            session.emit(Event::Usage(Usage { tokens, cache_reads, cost: None }));
        }
        // It may fetch them only when it is prompted, so this cannot be told any sooner.
        let end = match faults::outcome(&reply) {
            TurnEnd::Completed if !*session.launch.tools.listed.borrow() => {
                TurnEnd::Failed(Fault::delivery(format!(
                    "{} never connected to Goal Loop's tools, so it could not report that a goal is complete. \
                 Check that it uses the MCP servers that an ACP client gives it.",
                    session.launch.program.title
                )))
            }
            end => end,
        };
        session.end_turn(end);
    }
}
