//! `GET /events`: one JSON [`Numbered`] on each line, the first a snapshot.

use crate::{Entry, SessionView, SettingsView};

pub const IDENTITY_HEADER: &str = "x-engine-identity";

wire! {
    /// The query of `GET /events`.
    #[derive(Default)]
    #[serde(default)]
    pub struct Subscription {
        /// A full session id. Without it, the events of every session are sent.
        pub session: Option<String>,
        /// Also send `entry` and `text` events.
        pub transcript: bool,
        /// An app is open, so a person may answer requests.
        pub app: bool,
        /// Loops started with this `tether` are interrupted and paused when this stream closes.
        pub tether: Option<String>,
    }

    pub struct Numbered {
        /// Rises. A client that falls too far behind gets a new snapshot.
        pub seq: u64,
        pub event: Event,
    }

    #[serde(tag = "type")]
    pub enum Event {
        Snapshot(Box<Snapshot>),
        /// A session is new or has changed.
        Session { session: Box<SessionView> },
        Deleted { session: String },
        /// An entry is new, or replaces the one with its id.
        Entry { session: String, entry: Entry },
        /// More text for an `assistant` or `thinking` entry. `offset` counts the UTF-16 units before it,
        /// so that a client can drop what it already has from a `transcript` reply.
        Text { session: String, entry: u64, offset: u64, text: String },
        Settings { settings: Box<SettingsView> },
        SleepLock { problem: Option<String> },
    }

    pub struct Snapshot {
        pub version: String,
        /// Every session that has an open loop or is unseen, and the newest of the rest.
        pub sessions: Vec<SessionView>,
        pub settings: SettingsView,
        /// Why the machine cannot be kept awake for the live loops.
        pub sleep_lock_problem: Option<String>,
    }

    /// `engine.json` in the data folder, readable only by its owner.
    pub struct EngineAddress {
        pub port: u16,
        pub token: String,
        /// Never sent to the engine. It returns this in [`IDENTITY_HEADER`] of `GET /ping`, so that a
        /// client does not hand its environment to another program on a dead engine's port.
        pub identity: String,
        pub pid: u32,
        pub version: String,
    }
}
