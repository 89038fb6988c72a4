//! `settings.toml`.

use std::collections::BTreeMap;

use crate::{Dollars, Permissions, ReviewMode, Span, Tokens};

wire! {
    #[derive(Copy, Eq)]
    pub enum Theme {
        System,
        Light,
        Dark,
    }

    #[serde(default, deny_unknown_fields)]
    pub struct Settings {
        /// The "Goal loop" row. Off: the tools are refused, no loop starts, and live loops pause.
        pub enabled: bool,
        /// Empty for the first agent that is installed.
        pub agent: String,
        #[ts(type = "number")]
        pub cap: std::num::NonZeroU32,
        pub review: ReviewMode,
        /// Empty for the session's own agent.
        pub reviewer: String,
        pub fallback: Vec<String>,
        pub permissions: Permissions,
        pub approval_timeout: Span,
        pub max_time: Span,
        pub max_tokens: Tokens,
        pub max_cost: Dollars,
        pub stall: u32,
        pub checkpoints: bool,
        pub resume_after_restart: bool,
        pub keep_awake: bool,
        pub notifications: bool,
        /// Empty for none.
        pub webhook: String,
        pub shortcut: String,
        /// Hold the shortcut system-wide even when there is nothing to peek at.
        pub shortcut_always: bool,
        pub theme: Theme,
        pub timing: Timing,
        pub agents: BTreeMap<String, AgentSettings>,
    }

    #[derive(Copy)]
    #[serde(default, deny_unknown_fields)]
    pub struct Timing {
        pub retry_first: Span,
        pub retry_longest: Span,
        pub retry_for: Span,
        pub silence: Span,
        pub tool_silence: Span,
        pub check_timeout: Span,
        pub background_wait: Span,
        /// An idle agent's process is closed after this long, and resumed on demand.
        pub idle_close: Span,
    }

    /// Another ACP agent, or another program for a built-in one.
    #[serde(deny_unknown_fields)]
    pub struct AgentSettings {
        /// The program and its arguments.
        pub command: Vec<String>,
    }

    pub struct SettingsView {
        pub values: Settings,
        pub path: String,
        /// Why the file was not read. The last good values stay in force.
        pub error: Option<String>,
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            enabled: true,
            agent: String::new(),
            cap: const { std::num::NonZeroU32::new(25).unwrap() },
            review: ReviewMode::Claim,
            reviewer: String::new(),
            fallback: Vec::new(),
            permissions: Permissions::Auto,
            approval_timeout: Span::minutes(10),
            max_time: Span::hours(8),
            max_tokens: Tokens(30_000_000),
            max_cost: Dollars(50.0),
            stall: 3,
            checkpoints: true,
            resume_after_restart: false,
            keep_awake: true,
            notifications: true,
            webhook: String::new(),
            shortcut: "CmdOrCtrl+Shift+G".into(),
            shortcut_always: false,
            theme: Theme::System,
            timing: Timing::default(),
            agents: BTreeMap::new(),
        }
    }
}

impl Default for Timing {
    fn default() -> Self {
        Self {
            retry_first: Span::seconds(5),
            retry_longest: Span::minutes(10),
            retry_for: Span::hours(2),
            silence: Span::minutes(15),
            tool_silence: Span::minutes(60),
            check_timeout: Span::minutes(30),
            background_wait: Span::minutes(30),
            idle_close: Span::minutes(10),
        }
    }
}
