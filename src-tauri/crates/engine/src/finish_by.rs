//! Reads a finish-by time as people type it.

use goal_loop_protocol::{ApiError, ApiResult, Env, Millis};
use jiff::{Timestamp, ToSpan, ZonedDateTime, civil, tz::TimeZone};

/// The client's zone, which may differ from that of an engine started long ago.
pub fn time_zone(env: &Env) -> TimeZone {
    env.get("TZ")
        .and_then(|name| TimeZone::get(name.trim_start_matches(':')).ok())
        .unwrap_or_else(TimeZone::system)
}

/// A time of day means the next time that the clock shows it. Empty text means no finish-by time.
pub fn parse(text: &str, now: &ZonedDateTime) -> ApiResult<Option<Millis>> {
    let text = text.trim();
    if text.is_empty() {
        return Ok(None);
    }
    let zoned = |moment: civil::DateTime| {
        moment.to_zoned_datetime(now.time_zone().clone()).ok().map(|at| at.timestamp())
    };
    let moment = match time_of_day(text) {
        Some(time) => {
            let today = now.date().to_datetime(time);
            zoned(today).filter(|at| *at > now.timestamp()).or_else(|| zoned(today + 1.day()))
        }
        None => text.parse::<Timestamp>().ok().or_else(|| zoned(text.parse().ok()?)),
    };
    match moment {
        Some(moment) if moment > now.timestamp() => Ok(Some(moment.as_millisecond())),
        Some(_) => {
            Err(ApiError::invalid(format!("The finish-by time {text:?} has passed. Give a later one.")))
        }
        None => Err(ApiError::invalid(format!(
            "{text:?} is not a finish-by time. Write it like 07:00, 7am or 2030-01-31 07:00."
        ))),
    }
}

fn time_of_day(text: &str) -> Option<civil::Time> {
    let compact = text.replace(' ', "").to_uppercase();
    ["%H:%M", "%H:%M:%S", "%I%p", "%I:%M%p"]
        .iter()
        .find_map(|format| civil::Time::strptime(format, &compact).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn from_late_evening(text: &str) -> ApiResult<String> {
        let zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        // The clocks go forward during this night.
        let now = civil::date(2027, 3, 27).at(23, 0, 0, 0).to_zoned_datetime(zone).unwrap();
        Ok(Timestamp::from_millisecond(parse(text, &now)?.unwrap()).unwrap().to_string())
    }

    #[test]
    fn a_time_of_day_is_its_next_showing_on_the_users_clock() {
        for text in ["07:00", "7:00", "7am", "7 AM", "7:00 am", "2027-03-28 07:00", "2027-03-28T05:00:00Z"] {
            assert_eq!(from_late_evening(text).as_deref(), Ok("2027-03-28T05:00:00Z"), "{text}");
        }
        assert_eq!(from_late_evening("11:30pm").as_deref(), Ok("2027-03-27T22:30:00Z"));
    }

    #[test]
    fn nonsense_and_the_past_are_refused() {
        for text in ["7", "25:00", "dawn", "2020-01-01 07:00"] {
            assert!(from_late_evening(text).is_err(), "{text}");
        }
    }
}
