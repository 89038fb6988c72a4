//! Fingerprints for the stall rule: two things that differ only in times and durations are the same.

use std::sync::LazyLock;

use goal_loop_protocol::{CheckResult, ToolCall};
use regex::Regex;
use xxhash_rust::xxh3::xxh3_64;

static TIMES: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        r"\d{4}-\d\d-\d\d",
        r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d+)?",
        // Seconds or finer since 1970.
        r"\b[12]\d{9}(?:\d{3}){0,3}(?:\.\d+)?\b",
        r"\b(?:\d+(?:\.\d+)? ?(?:ns|us|(?u:µ)s|ms|s|secs?|seconds?|m|mins?|minutes?|h|hours?))+\b",
        r"(?:duration|elapsed|time)\w*[ :=\x22]{1,3}\d+(?:\.\d+)?",
    ];
    Regex::new(&format!("(?i-u:{})", patterns.join("|"))).expect("the patterns are valid")
});

pub fn of_tool(signature: &str, call: &ToolCall) -> u64 {
    xxh3_64(
        format!("tool\0{signature}\0{:?}\0{}", call.status, TIMES.replace_all(&call.output, "")).as_bytes(),
    )
}

pub fn of_check(result: &CheckResult) -> u64 {
    xxh3_64(format!("check\0{}\0{:?}", result.command, result.exit_code).as_bytes())
}

pub fn of_tree(tree: &str) -> u64 {
    xxh3_64(tree.as_bytes())
}

#[cfg(test)]
mod tests {
    use goal_loop_protocol::{ToolKind, ToolStatus};

    use super::*;

    fn fingerprint(output: &str) -> u64 {
        let (title, input, output) = (String::new(), String::new(), output.into());
        of_tool(
            "npm test",
            &ToolCall { tool: ToolKind::Command, title, status: ToolStatus::Done, input, output, diff: None },
        )
    }

    #[test]
    fn times_and_durations_are_not_news() {
        for (one, other) in [
            ("3 failed in 0.42s", "3 failed in 12.07s"),
            ("ok (15 ms)", "ok (230 ms)"),
            ("took 12µs", "took 340µs"),
            ("real 0m1.003s", "real 1m12.950s"),
            ("Sat Jan  2 08:09:00 UTC 2027", "Sat Jan  2 08:11:41 UTC 2027"),
            ("2027-01-02T23:59:59.120Z up", "2027-01-03T00:00:04.007Z up"),
            ("# duration_ms 81.3", "# duration_ms 102.95"),
            ("1798877340123456789", "1798877341987654321"),
        ] {
            assert_eq!(fingerprint(one), fingerprint(other), "{one}");
        }
    }

    #[test]
    fn other_numbers_are() {
        for (one, other) in
            [("3 failed in 1s", "2 failed in 1s"), ("12 skipped", "11 skipped"), ("a.rs:7", "a.rs:9")]
        {
            assert_ne!(fingerprint(one), fingerprint(other), "{one}");
        }
    }
}
