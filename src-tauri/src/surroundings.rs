//! The display, the data folder and the environment that the app runs in.

use std::env;
use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::{Result, ensure};
use goal_loop_platform::Home;
use goal_loop_protocol::Env;
use tauri::utils::config::{AppDirectoriesOverride, Config};

pub fn require_display() -> Result<()> {
    ensure!(
        !cfg!(target_os = "linux") || is_set("DISPLAY") || on_wayland(),
        "there is no display. Run it from a desktop session, or use the `goal-loop` command line"
    );
    Ok(())
}

pub fn on_wayland() -> bool {
    cfg!(target_os = "linux") && is_set("WAYLAND_DISPLAY")
}

fn is_set(variable: &str) -> bool {
    env::var_os(variable).is_some_and(|value| !value.is_empty())
}

/// Each data folder has one app, with its own window size and drafts.
pub fn scope_to_home(config: &mut Config, home: &Home) {
    config.app.app_directories_override = Some(AppDirectoriesOverride::Root(home.data.join("desktop")));
    if is_set("GOAL_LOOP_HOME") {
        let mut hasher = DefaultHasher::new();
        home.data.hash(&mut hasher);
        config.identifier += &format!(".home{:x}", hasher.finish());
    }
}

/// Adds the login shell's `PATH`. Nothing else comes from the shell: an API key exported there would
/// silently change who pays.
pub fn with_login_path(mut env: Env) -> Env {
    if let Some(login) = goal_loop_platform::login_path() {
        let own = env.entry("PATH".into()).or_default();
        *own = merge_paths(own, &login);
    }
    env
}

/// Folders that only this process has were added on purpose, as by a virtual environment, and go first.
fn merge_paths(own: &str, login: &str) -> String {
    let shared: Vec<_> = env::split_paths(login).collect();
    let added = env::split_paths(own).filter(|dir| dir.is_absolute() && !shared.contains(dir));
    env::join_paths(added.chain(shared.iter().cloned()))
        .map_or_else(|_| login.into(), |path| path.to_string_lossy().into())
}

#[cfg(all(test, unix))]
mod tests {
    use super::merge_paths;

    #[test]
    fn a_version_manager_from_the_login_shell_wins_over_the_launchers_folders() {
        assert_eq!(merge_paths("/usr/bin:/bin", "/nvm:/usr/bin:/bin"), "/nvm:/usr/bin:/bin");
        assert_eq!(merge_paths("", "/nvm:/bin"), "/nvm:/bin");
    }

    #[test]
    fn a_folder_added_in_the_launching_terminal_stays_first() {
        assert_eq!(merge_paths("/venv:/nvm:/bin", "/nvm:/bin"), "/venv:/nvm:/bin");
    }
}
