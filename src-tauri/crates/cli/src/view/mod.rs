//! Wire types as lines for people. Nothing here prints.

pub mod diff;
pub mod entry;
pub mod next;
pub mod session;
pub mod status;

use goal_loop_protocol::{Millis, Span};
use jiff::{Timestamp, ZonedDateTime, tz::TimeZone};

/// The local time of day, with the date when it is not today.
pub fn clock(at: Millis) -> String {
    let moment = Timestamp::from_millisecond(at).unwrap_or_default().to_zoned_datetime(TimeZone::system());
    let format = if moment.date() == ZonedDateTime::now().date() { "%H:%M" } else { "%b %-d %H:%M" };
    moment.strftime(format).to_string()
}

pub fn span(time: Millis) -> Span {
    Span(time.max(0)).rounded()
}

/// A token count to three or four digits, such as `123.5k`.
pub fn tokens(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        1000..999_950 => format!("{:.1}k", count as f64 / 1e3),
        _ => format!("{:.1}M", count as f64 / 1e6),
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
