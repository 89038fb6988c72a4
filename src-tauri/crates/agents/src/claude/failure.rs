//! Reads how a turn ended. A failed one arrives as a `success` with `is_error` set.

use serde_json::Value;

use crate::fault::{classify, limit};
use crate::json::Json;
use crate::{Fault, FaultKind, TurnEnd};

/// More waiting than this for one model request is left to the loop, which shows it and counts it as free.
const LONGEST_RETRIES_MS: u64 = 10_000;

/// What earlier messages of the turn said about a failure.
#[derive(Default)]
pub(super) struct Trouble {
    resets_at: Option<i64>,
    error: String,
    retried_ms: u64,
}

impl Trouble {
    pub fn rate_limit(&mut self, info: &Value) {
        self.resets_at = info["resetsAt"].as_i64().filter(|_| info["status"] == "rejected");
    }

    pub fn error(&mut self, name: &str) {
        self.error = name.into();
    }

    /// The fault to give up with, when the user's settings would have it retry for long.
    pub fn retry(&mut self, retry: &Value) -> Option<Fault> {
        if let Some(resets_at) = retry["usage_limit"]["resets_at"].as_i64() {
            return Some(limit(resets_at, "The usage limit is reached."));
        }
        let earlier = if retry["attempt"].count() > 1 { self.retried_ms } else { 0 };
        self.retried_ms = earlier + retry["retry_delay_ms"].count();
        let status = retry["error_status"].as_u64();
        let rejected = status == Some(401) && retry["attempt"].count() > 2;
        (rejected || self.retried_ms > LONGEST_RETRIES_MS).then(|| match status {
            Some(code) => classify(status, &format!("API error {code} ({}).", retry["error"].text())),
            None => Fault::new(FaultKind::Passing, "The model's provider cannot be reached."),
        })
    }

    pub fn end(self, result: &Value) -> TurnEnd {
        let reason = result["terminal_reason"].text();
        if reason.starts_with("aborted") {
            return TurnEnd::Interrupted;
        }
        if result["is_error"] != true {
            return TurnEnd::Completed;
        }
        let (status, message) = (result["api_error_status"].as_u64(), message(result));
        let kind = match (reason, self.error.as_str(), self.resets_at) {
            ("prompt_too_long" | "blocking_limit" | "rapid_refill_breaker", ..) => FaultKind::Overflow,
            (_, "rate_limit", Some(resets_at)) => return TurnEnd::Failed(limit(resets_at, &message)),
            (_, "authentication_failed" | "oauth_org_not_allowed" | "cloud_credential_error", _) => {
                FaultKind::SignIn
            }
            (_, "rate_limit" | "overloaded" | "server_error", _) => FaultKind::Passing,
            _ => return TurnEnd::Failed(classify(status, &message)),
        };
        TurnEnd::Failed(Fault::new(kind, message))
    }
}

pub(super) fn at_startup(result: &Value) -> Option<Fault> {
    let kind = match result["startup_failure_reason"].as_str()? {
        "resume_target_not_found" => FaultKind::ConversationLost,
        "gateway_signin_required" | "org_signin_ended" => FaultKind::SignIn,
        _ => FaultKind::Delivery,
    };
    Some(Fault::new(kind, message(result)))
}

fn message(result: &Value) -> String {
    let texts = [&result["result"]].into_iter().chain(result["errors"].items()).map(Json::text);
    let texts: Vec<_> = texts.filter(|text| !text.is_empty()).collect();
    if texts.is_empty() {
        format!("The turn failed ({}).", result["subtype"].text())
    } else {
        texts.join("\n")
    }
}
