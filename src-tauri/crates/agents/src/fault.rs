//! Tells from an agent's error what kind of fault it is.

use std::sync::LazyLock;

use goal_loop_protocol::head;
use regex::Regex;

use crate::{Fault, FaultKind};

const LONGEST_MESSAGE: usize = 3000;

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?i-u){source}")).expect("a fixed pattern")
}

static STATUS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|status|code|error|http)[\s:=(\x22\[]*([45]\d\d)\b"));
static OVERFLOW: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "prompt is too long|context[ _]?(length|window|overflow)|maximum context|too many (input )?tokens\
         |input token count|request[ _]too[ _]large",
    )
});
static SIGN_IN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "unauthori[sz]ed|unauthenticated|authentication|(invalid|incorrect|missing)[ _](x-)?api[ _-]?key\
         |api key (not valid|is missing)|not (logged|signed) in|(log|sign) ?in again|token (has )?expired",
    )
});
static PASSING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "overloaded|(rate|usage)[ _]?limit|too many requests|quota|high demand|unavailable|bad gateway\
         |server[ _]error|timed? ?out|connection|(cannot|unable to) connect|network|socket|fetch failed\
         |disconnected|econn|enotfound|eai_again",
    )
});

/// Reads an error from the model's provider by its HTTP status, or else by its words.
/// What is not recognised is a delivery fault, which gets few retries.
pub(crate) fn classify(status: Option<u64>, message: &str) -> Fault {
    let status = status.or_else(|| STATUS.captures(message)?[1].parse().ok());
    let kind = match status {
        Some(401 | 403) => FaultKind::SignIn,
        Some(413) => FaultKind::Overflow,
        Some(408 | 409 | 429 | 500..) => FaultKind::Passing,
        _ if OVERFLOW.is_match(message) => FaultKind::Overflow,
        _ if SIGN_IN.is_match(message) => FaultKind::SignIn,
        _ if PASSING.is_match(message) => FaultKind::Passing,
        _ => FaultKind::Delivery,
    };
    Fault::new(kind, head(message, LONGEST_MESSAGE))
}

/// A usage limit, from a reset time in seconds since the epoch.
pub(crate) fn limit(resets_at: i64, message: &str) -> Fault {
    Fault::new(FaultKind::Limit { resets_at: resets_at.saturating_mul(1000) }, message)
}

#[cfg(test)]
mod tests {
    use super::*;
    use FaultKind::*;

    #[test]
    fn errors_are_read_by_status_and_then_by_words() {
        for (status, message, kind) in [
            (Some(401), "no", SignIn),
            (Some(529), "", Passing),
            (Some(429), "too many tokens per minute", Passing),
            (Some(400), "prompt is too long: 250000 tokens > 200000 maximum", Overflow),
            (Some(404), "no such model", Delivery),
            (None, "unexpected status 401 from the provider", SignIn),
            (None, "[API Error: 503 try later]", Passing),
            (None, "This model's maximum context length is 500 tokens", Overflow),
            (None, "Not logged in", SignIn),
            (None, "connect ECONNREFUSED 127.0.0.1:401", Passing),
            (None, "line 500 is wrong", Delivery),
        ] {
            assert_eq!(classify(status, message).kind, kind, "{message}");
        }
    }
}
