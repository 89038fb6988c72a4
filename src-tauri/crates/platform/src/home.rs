use std::io;
use std::path::PathBuf;

use etcetera::BaseStrategy;

/// The folders that hold Goal Loop's settings and data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Home {
    pub config: PathBuf,
    pub data: PathBuf,
}

impl Home {
    /// `GOAL_LOOP_HOME` if it is set, else the platform's folders. Creates nothing.
    pub fn locate() -> io::Result<Home> {
        if let Some(folder) = std::env::var_os("GOAL_LOOP_HOME").filter(|folder| !folder.is_empty()) {
            let folder = std::path::absolute(folder)?;
            return Ok(Home { config: folder.clone(), data: folder });
        }
        let base = etcetera::base_strategy::choose_native_strategy().map_err(|_| {
            io::Error::other(
                "Your home folder is unknown. Set GOAL_LOOP_HOME to a folder for Goal Loop's data.",
            )
        })?;
        // Windows would copy its data folder between machines, and macOS keeps only plists in Preferences.
        let data = if cfg!(windows) { base.cache_dir() } else { base.data_dir() };
        let config = if cfg!(target_os = "macos") { base.data_dir() } else { base.config_dir() };
        Ok(Home { config: config.join("goal-loop"), data: data.join("goal-loop") })
    }

    /// Where a running engine publishes its port and token.
    pub fn address_file(&self) -> PathBuf {
        self.data.join("engine.json")
    }

    pub fn settings_file(&self) -> PathBuf {
        self.config.join("settings.toml")
    }
}

pub fn user_home() -> Option<PathBuf> {
    std::env::home_dir()
}
