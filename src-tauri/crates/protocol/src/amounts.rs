//! Durations and amounts as people type them.

use std::{fmt, ops::Add, str::FromStr, time::Duration};

use serde::{Deserialize, Serialize};

use crate::Millis;

/// A length of time, written like `90s`, `10m` or `1h 30m`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ts_rs::TS)]
#[serde(try_from = "Typed", into = "String")]
#[ts(type = "string")]
pub struct Span(pub Millis);

/// A count of tokens, written like `500k` or `30M`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ts_rs::TS)]
#[serde(try_from = "Typed", into = "String")]
#[ts(type = "string")]
pub struct Tokens(pub u64);

/// US dollars, written like `50` or `$12.50`.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize, ts_rs::TS)]
#[serde(try_from = "Typed", into = "String")]
#[ts(type = "string")]
pub struct Dollars(pub f64);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number or text in quotes")]
enum Typed {
    Number(f64),
    Text(String),
}

macro_rules! typed_as_text {
    ($($amount:ty),*) => {$(
        impl TryFrom<Typed> for $amount {
            type Error = String;

            fn try_from(typed: Typed) -> Result<Self, String> {
                match typed {
                    Typed::Number(number) => number.to_string().parse(),
                    Typed::Text(text) => text.parse(),
                }
            }
        }

        impl From<$amount> for String {
            fn from(amount: $amount) -> String {
                amount.to_string()
            }
        }
    )*};
}
typed_as_text!(Span, Tokens, Dollars);

impl Span {
    const LONGEST: Span = Span::hours(24 * 365);

    pub const fn seconds(seconds: i64) -> Self {
        Self(seconds * 1000)
    }

    pub const fn minutes(minutes: i64) -> Self {
        Self::seconds(minutes * 60)
    }

    pub const fn hours(hours: i64) -> Self {
        Self::minutes(hours * 60)
    }

    pub fn duration(self) -> Duration {
        Duration::from_millis(self.0.max(0).unsigned_abs())
    }

    /// Drops the parts that a reader does not care about: `2h 5m`, not `2h 5m 3s 120ms`.
    pub fn rounded(self) -> Self {
        let unit = match self.0 {
            ..1000 => 1,
            1000..3_600_000 => 1000,
            _ => 60_000,
        };
        Self((self.0 + unit / 2) / unit * unit)
    }
}

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // humantime reads a capital M as months, which nobody means here.
        let duration = humantime::parse_duration(&text.trim().to_lowercase())
            .map_err(|_| format!("{text:?} is not a duration. Give it a unit, as in 90s, 10m or 1h30m."))?;
        if duration > Self::LONGEST.duration() {
            return Err(format!("{text:?} is over a year. Give a shorter duration."));
        }
        Ok(Self(duration.as_millis() as Millis))
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        humantime::format_duration(self.duration()).fmt(f)
    }
}

const SCALES: [(char, u64); 3] = [('B', 1_000_000_000), ('M', 1_000_000), ('k', 1000)];

/// Reads a number whose commas, if any, group thousands. `1,5` is refused: it may mean 1.5.
fn number(text: &str) -> Option<f64> {
    let whole = text.split('.').next()?;
    let grouped = whole.split(',').skip(1).all(|group| group.len() == 3);
    let number: f64 = text.trim().replace([',', '_'], "").parse().ok()?;
    (grouped && !text[whole.len()..].contains(',') && (0.0..1e15).contains(&number)).then_some(number)
}

impl FromStr for Tokens {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let trimmed = text.trim();
        let (digits, scale) = SCALES
            .iter()
            .find_map(|(suffix, scale)| {
                Some((trimmed.strip_suffix(|c: char| c.eq_ignore_ascii_case(suffix))?, *scale))
            })
            .unwrap_or((trimmed, 1));
        number(digits.trim())
            .filter(|_| scale > 1 || !digits.contains('.'))
            .map(|count| Self((count * scale as f64).round() as u64))
            .ok_or_else(|| format!("{text:?} is not a count of tokens. Write it like 200000, 500k or 30M."))
    }
}

impl fmt::Display for Tokens {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match SCALES.iter().find(|(_, scale)| self.0 >= *scale && self.0.is_multiple_of(scale / 10)) {
            Some((suffix, scale)) => write!(f, "{}{suffix}", self.0 as f64 / *scale as f64),
            None => self.0.fmt(f),
        }
    }
}

impl Dollars {
    /// To the cent, or to four places where a cent would hide it.
    pub fn rounded(self) -> Self {
        self.in_parts(if self.0 < 0.01 { 1e4 } else { 1e2 })
    }

    fn in_parts(self, parts: f64) -> Self {
        Self((self.0 * parts).round() / parts)
    }
}

/// Adds whole billionths, since plain floats would leave ten dimes short of a dollar.
impl Add for Dollars {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0).in_parts(1e9)
    }
}

impl FromStr for Dollars {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        number(text.trim().trim_matches('$').trim())
            .map(Self)
            .ok_or_else(|| format!("{text:?} is not an amount in dollars. Write it like 50 or 12.50."))
    }
}

impl fmt::Display for Dollars {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let has_cents = self.0.fract() != 0.0 && self.in_parts(1e2) == *self;
        if has_cents { write!(f, "${:.2}", self.0) } else { write!(f, "${}", self.0) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_amounts_as_people_type_them() {
        for (text, minutes) in [("10m", 10), ("10M", 10), ("1h30m", 90), ("1.5h", 90), (" 2 hours ", 120)] {
            assert_eq!(text.parse(), Ok(Span::minutes(minutes)), "{text}");
        }
        for (text, count) in [("30M", 30_000_000), ("1.5m", 1_500_000), ("500 K", 500_000), ("1,200", 1200)] {
            assert_eq!(text.parse(), Ok(Tokens(count)), "{text}");
        }
        for (text, amount) in [("50", 50.0), ("$12.50", 12.5), ("$1,000", 1000.0), ("5$", 5.0)] {
            assert_eq!(text.parse(), Ok(Dollars(amount)), "{text}");
        }
    }

    #[test]
    fn refuses_what_is_ambiguous_or_absurd() {
        for text in ["10", "soon", "-5m", "", "900 years"] {
            assert!(text.parse::<Span>().is_err(), "{text}");
        }
        for text in ["1,5M", "30.000", "-1", "NaN", "inf", "lots", ""] {
            assert!(text.parse::<Tokens>().is_err(), "{text}");
        }
        for text in ["12,50", "1.234,5", "-3", "€5"] {
            assert!(text.parse::<Dollars>().is_err(), "{text}");
        }
    }

    #[test]
    fn what_is_written_reads_back_the_same() {
        for count in [0, 999, 1500, 123_456, 30_000_000, 2_500_000_000] {
            assert_eq!(Tokens(count).to_string().parse(), Ok(Tokens(count)));
        }
        for span in [Span(250), Span::minutes(90), Span::hours(24 * 40)] {
            assert_eq!(span.to_string().parse(), Ok(span));
        }
        for text in ["$50", "$12.50", "$0.07", "$0.126", "$0.00001"] {
            assert_eq!(text.parse::<Dollars>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn spend_is_shown_to_the_cent_unless_it_is_less() {
        for (amount, text) in [(1.204_5, "$1.20"), (2.999, "$3"), (0.001_234, "$0.0012")] {
            assert_eq!(Dollars(amount).rounded().to_string(), text);
        }
    }
}
