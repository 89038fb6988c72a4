//! Reads Codex's errors.

use serde_json::Value;

use crate::fault::{classify, limit};
use crate::json::Json;
use crate::{Fault, FaultKind, TurnEnd};

/// Codex tries a WebSocket five times before it turns to plain HTTP, which may well work.
const MOST_RETRIES: u32 = 8;

/// What earlier messages of the turn said about a failure.
#[derive(Default)]
pub(super) struct Trouble {
    resets_at: Option<i64>,
    retries: u32,
}

impl Trouble {
    /// With both windows used up, it is the later one that counts.
    pub fn rate_limits(&mut self, limits: &Value) {
        let used_up = |window: &&Value| window["usedPercent"].as_f64().is_some_and(|used| used >= 100.0);
        let windows = [&limits["primary"], &limits["secondary"]].into_iter().filter(used_up);
        self.resets_at = windows.filter_map(|window| window["resetsAt"].as_i64()).max().max(self.resets_at);
    }

    pub fn model_answered(&mut self) {
        self.retries = 0;
    }

    /// The fault to give up with, once it is plain that more retries would only hide it from the user.
    pub fn retry(&mut self, error: &Value) -> Option<Fault> {
        self.retries += 1;
        let details = error["additionalDetails"].as_str().unwrap_or(error["message"].text());
        // A 500 comes without its status, and in these words.
        let over_http = !details.contains("ws://") && !details.contains("wss://");
        let provider_answered = over_http && (status(error).is_some() || details.contains("high demand"));
        (provider_answered || self.retries > MOST_RETRIES).then(|| self.fault(error, details))
    }

    pub fn end(self, turn: &Value) -> TurnEnd {
        match turn["status"].text() {
            "completed" => TurnEnd::Completed,
            "interrupted" => TurnEnd::Interrupted,
            _ => TurnEnd::Failed(self.fault(&turn["error"], turn["error"]["message"].text())),
        }
    }

    fn fault(&self, error: &Value, message: &str) -> Fault {
        let info = &error["codexErrorInfo"];
        let kind = match (info.text(), self.resets_at) {
            ("usageLimitExceeded", Some(resets_at)) => return limit(resets_at, message),
            ("contextWindowExceeded", _) => FaultKind::Overflow,
            ("unauthorized", _) => FaultKind::SignIn,
            _ if message.starts_with("Missing environment variable") => FaultKind::SignIn,
            ("usageLimitExceeded" | "rateLimitExceeded" | "serverOverloaded" | "internalServerError", _) => {
                FaultKind::Passing
            }
            // The errors that can carry a status are those of the connection.
            _ if info.is_object() && status(error).is_none() => FaultKind::Passing,
            ("badRequest", _) => return classify(Some(400), message),
            _ => return classify(status(error), message),
        };
        Fault::new(kind, message)
    }
}

fn status(error: &Value) -> Option<u64> {
    error["codexErrorInfo"].as_object()?.values().next()?["httpStatusCode"].as_u64()
}

pub(super) fn refused(method: &str, message: &str) -> Fault {
    let lost = method == "thread/resume"
        && ["no rollout found", "invalid thread id", "invalid session id", "is archived"]
            .iter()
            .any(|words| message.contains(words));
    let kind = if lost { FaultKind::ConversationLost } else { FaultKind::Delivery };
    Fault::new(kind, format!("Codex refused `{method}`: {message}"))
}
