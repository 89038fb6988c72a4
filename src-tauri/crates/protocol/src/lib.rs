//! The wire between the engine and its clients: requests in, a snapshot and numbered events out.
//!
//! `ui/src/generated/protocol.ts` is written from these types by `tests/typescript.rs`.

/// Declares types that cross the wire, all with the same derives and naming.
macro_rules! wire {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, ts_rs::TS)]
        #[serde(rename_all = "snake_case")]
        $item
    )*};
}

/// Shows and reads an enum by its name on the wire.
macro_rules! named {
    ($($name:ty),*) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                serde::Serialize::serialize(self, f)
            }
        }

        impl std::str::FromStr for $name {
            type Err = serde::de::value::Error;

            fn from_str(name: &str) -> Result<Self, Self::Err> {
                serde::Deserialize::deserialize(serde::de::value::StrDeserializer::new(name))
            }
        }
    )*};
}

mod amounts;
mod api;
mod changes;
mod error;
mod events;
mod report;
mod session;
mod settings;
mod setup;
mod text;
mod transcript;
mod turn;

pub use amounts::*;
pub use api::*;
pub use changes::*;
pub use error::*;
pub use events::*;
pub use report::*;
pub use session::*;
pub use settings::*;
pub use setup::*;
pub use text::*;
pub use transcript::*;
pub use turn::*;

/// Milliseconds: since the Unix epoch for a moment, or a plain length of time.
pub type Millis = i64;

/// A process environment.
pub type Env = std::collections::BTreeMap<String, String>;

/// The most that a goal, a loop prompt or a message may hold.
pub const MAX_TEXT_BYTES: usize = 100_000;

/// The names of the tools that the MCP host offers.
pub mod tool {
    pub const SERVER: &str = "goal";
    pub const START: &str = "goal_loop_start";
    pub const COMPLETE: &str = "goal_loop_complete";
    pub const WAIT: &str = "goal_loop_wait";
    pub const VERDICT: &str = "goal_loop_verdict";
    pub const ALL: [&str; 4] = [START, COMPLETE, WAIT, VERDICT];
}
