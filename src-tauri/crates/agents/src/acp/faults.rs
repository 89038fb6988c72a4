//! How a turn came out, and when an agent's own retries have gone on long enough.

use agent_client_protocol_schema::v1::StopReason;
use goal_loop_platform::now;
use goal_loop_protocol::{Level, Millis};
use serde::Deserialize;

use super::session::Session;
use crate::fault::classify;
use crate::rpc::{Refusal, Reply};
use crate::{Fault, FaultKind, TurnEnd, show};

pub(super) const AUTHENTICATION_REQUIRED: i64 = -32000;
/// One retry within this time is left to the agent, which is cheaper than sending the prompt again.
const QUICK_RETRY: Millis = 7000;

pub(super) fn read(refusal: &Refusal) -> Fault {
    let Refusal { code, message, data } = refusal;
    let details = data.as_str().or(data["details"].as_str()).or(data["message"].as_str());
    let text = match details {
        Some(details) if message == "Internal error" => details.into(),
        Some(details) => format!("{message}: {details}"),
        None => message.trim_start_matches("Internal error: ").to_string(),
    };
    match *code {
        AUTHENTICATION_REQUIRED => Fault { kind: FaultKind::SignIn, ..classify(None, &text) },
        status @ 400..600 => classify(Some(status as u64), &text),
        _ => classify(None, &text),
    }
}

pub(super) fn outcome(reply: &Reply) -> TurnEnd {
    match reply.as_ref().map(|reply| StopReason::deserialize(&reply["stopReason"])) {
        Err(refusal) => TurnEnd::Failed(read(refusal)),
        Ok(Ok(StopReason::Refusal)) => TurnEnd::Failed(Fault::delivery("The model refused the prompt.")),
        Ok(Ok(StopReason::Cancelled)) => TurnEnd::Interrupted,
        Ok(_) => TurnEnd::Completed,
    }
}

/// For an agent that stops with `max_tokens` when its context is full, and not when a reply is too long.
pub(super) fn outcome_or_overflow(reply: &Reply) -> TurnEnd {
    match reply {
        Ok(reply) if reply["stopReason"] == "max_tokens" => {
            TurnEnd::Failed(Fault::new(FaultKind::Overflow, "The conversation no longer fits the context."))
        }
        _ => outcome(reply),
    }
}

/// A model request has failed, and the agent waits to repeat it.
pub(super) struct Retry {
    pub message: String,
    /// Counted from 1.
    pub attempt: u64,
    pub at: Millis,
    /// The provider named that time, for a limit of its own.
    pub is_reset: bool,
}

impl Retry {
    /// Hands all but a first quick retry to the engine, whose waits are visible and cost no working time.
    pub fn judge(self, session: &mut Session) {
        let (wait, message) = (self.at - now(), show::line(&self.message));
        if wait <= 0 {
            // The news came late, and the retry may have worked.
        } else if self.is_reset {
            session.cut_short(Fault::new(FaultKind::Limit { resets_at: self.at }, message));
        } else if self.attempt > 1 || wait > QUICK_RETRY {
            session.cut_short(Fault::new(FaultKind::Passing, message));
        } else {
            session
                .notice(Level::Warning, format!("A model request failed, and will be repeated: {message}"));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn errors_are_read_wherever_the_agent_puts_them() {
        for (code, message, data, kind) in [
            (-32000, "No", Value::Null, FaultKind::SignIn),
            (-32603, "Internal error", json!({"details": "401 No"}), FaultKind::SignIn),
            (-32603, "Internal error", json!("503 Later"), FaultKind::Passing),
            (-32603, "Internal error: prompt is too long", Value::Null, FaultKind::Overflow),
            (429, "Later", Value::Null, FaultKind::Passing),
            (-32602, "Invalid params", Value::Null, FaultKind::Delivery),
        ] {
            assert_eq!(read(&Refusal { code, message: message.into(), data }).kind, kind, "{message}");
        }
    }
}
