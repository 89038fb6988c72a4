//! Reads Gemini CLI's errors and retries.

use std::sync::LazyLock;

use goal_loop_platform::now;
use goal_loop_protocol::Millis;
use regex::Regex;
use serde_json::Value;

use crate::acp::faults::{self, Retry};
use crate::rpc::Reply;
use crate::{FaultKind, TurnEnd};

pub(super) fn outcome(reply: &Reply) -> TurnEnd {
    let mut end = faults::outcome_or_overflow(reply);
    if let (Err(refusal), TurnEnd::Failed(fault)) = (reply, &mut end) {
        fault.message = sentence(&fault.message);
        if let Some(delay) = named_delay(&refusal.message).filter(|_| refusal.code == 429) {
            fault.kind = FaultKind::Limit { resets_at: now() + delay };
        }
    }
    end
}

/// It announces a retry as a thought. The model's own thoughts always begin with `**`.
pub(super) fn read_retry(text: &str) -> Option<Retry> {
    static RETRY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)^\[Retry (\d+)/\d+\] (.*)\. Retrying in (\d{1,9})s\.\.\.$").unwrap()
    });
    let (_, [attempt, message, seconds]) = RETRY.captures(text)?.extract();
    let reset = named_delay(message).filter(|_| !message.contains("UNAVAILABLE"));
    let wait = reset.unwrap_or(seconds.parse::<Millis>().ok()? * 1000);
    let (message, at) = (sentence(message), now() + wait);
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
