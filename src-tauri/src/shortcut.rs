//! The peek's shortcut. Other programs use the same keys, so it is taken system-wide only while
//! there is something to peek at. Inside the app the pages listen for it themselves.

use std::sync::Mutex;

use serde_json::{Value, json};
use tauri::plugin::TauriPlugin;
use tauri::{AppHandle, Manager, Wry};
use tauri_plugin_global_shortcut::{GlobalShortcutExt, Modifiers, Shortcut, ShortcutState};

use crate::peek::{self, Input, Mode};
use crate::{log_failure, overview, pages, surroundings};

const WAYLAND: &str = "Wayland does not let an app take a key system-wide. It works inside the app. For \
                       elsewhere, bind a key to `goal-loop-desktop --peek` in your desktop's settings.";

#[derive(Clone, Default, PartialEq)]
struct Bound {
    /// The setting, and whether it should be taken system-wide. The rest follows from these.
    asked: Option<(String, bool)>,
    keys: Option<Shortcut>,
    registered: bool,
    problem: Option<String>,
}

#[derive(Default)]
pub struct Binding(Mutex<Bound>);

pub fn plugin() -> TauriPlugin<Wry> {
    tauri_plugin_global_shortcut::Builder::new()
        .with_handler(|app, _, event| match event.state {
            ShortcutState::Pressed => peek::send(app, Input::KeyDown),
            ShortcutState::Released => peek::send(app, Input::KeyUp(None)),
        })
        .build()
}

pub fn status(app: &AppHandle) -> Value {
    let Bound { keys, problem, .. } = bound(app);
    let chord = keys.map(|Shortcut { key, mods, .. }| {
        json!({
            "code": key.to_string(),
            "ctrlKey": mods.contains(Modifiers::CONTROL),
            "shiftKey": mods.contains(Modifiers::SHIFT),
            "altKey": mods.contains(Modifiers::ALT),
            "metaKey": mods.contains(Modifiers::SUPER),
        })
    });
    json!({ "chord": chord, "problem": problem })
}

fn bound(app: &AppHandle) -> Bound {
    app.state::<Binding>().0.lock().unwrap().clone()
}

/// Takes, frees or rebinds the keys to suit the overview.
pub fn update(app: &AppHandle) {
    let (overview, last, mode) = (overview::latest(app), bound(app), peek::mode(app));
    let setting = overview.settings.shortcut.trim();
    let wanted = overview.settings.shortcut_always
        || overview.live + overview.unseen > 0
        // The keys that opened the peek also close it.
        || (mode == Mode::Kept && last.registered);
    let asked = Some((setting.to_owned(), wanted));
    // Freeing the keys during a hold would lose their release.
    if asked == last.asked || mode == Mode::Held {
        return;
    }

    if let Some(keys) = last.keys.filter(|_| last.registered) {
        free(app, keys);
    }
    let mut next = Bound { asked, ..Bound::default() };
    match parse(setting) {
        Ok(keys) => next.keys = keys,
        Err(problem) => next.problem = Some(problem),
    }
    if let Some(keys) = next.keys {
        let rebound = last.asked.is_some() && last.keys != next.keys;
        if surroundings::on_wayland() {
            next.problem = Some(WAYLAND.into());
        } else if wanted || rebound {
            // New keys are tried at once, so that a clash shows while the user is still in the settings.
            match app.global_shortcut().register(keys) {
                Ok(()) if wanted => next.registered = true,
                Ok(()) => free(app, keys),
                Err(error) => {
                    tracing::warn!("could not take the shortcut: {error}");
                    next.problem = Some(format!(
                        "{setting} could not be taken system-wide. Another program may hold it: choose other keys."
                    ));
                }
            }
        } else {
            next.problem = last.problem;
        }
    }
    *app.state::<Binding>().0.lock().unwrap() = next;
    pages::publish(app);
    // A press may have come in while the keys were being freed, and its release never will.
    if peek::mode(app) == Mode::Held {
        peek::send(app, Input::Hide);
    }
}

fn free(app: &AppHandle, keys: Shortcut) {
    log_failure("free the shortcut", app.global_shortcut().unregister(keys));
    // On X11 global-hotkey leaves that request in its buffer, and the keys stay taken until it sends another.
    if cfg!(target_os = "linux") {
        let _ = app.global_shortcut().unregister(keys);
    }
}

/// An empty setting turns the shortcut off.
fn parse(setting: &str) -> Result<Option<Shortcut>, String> {
    if setting.is_empty() {
        return Ok(None);
    }
    let keys: Shortcut = setting
        .parse()
        .map_err(|_| format!("“{setting}” is not a shortcut. Write it like CmdOrCtrl+Shift+G."))?;
    let function_key = keys.key.to_string().strip_prefix('F').is_some_and(|rest| rest.parse::<u8>().is_ok());
    if !function_key && !keys.mods.intersects(Modifiers::CONTROL | Modifiers::ALT | Modifiers::SUPER) {
        return Err(format!("“{setting}” would get in the way of typing. Add Ctrl, Alt or Cmd."));
    }
    Ok(Some(keys))
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn keys_that_type_text_are_refused() {
        for setting in ["G", "Shift+G", "Space", "F"] {
            assert!(parse(setting).unwrap_err().contains("typing"), "{setting}");
        }
    }

    #[test]
    fn shortcuts_are_read_as_people_write_them() {
        for setting in ["CmdOrCtrl+Shift+G", "ctrl + alt + p", "Super+Space", "F9"] {
            assert!(parse(setting).unwrap().is_some(), "{setting}");
        }
        assert_eq!(parse(""), Ok(None));
        assert!(parse("Ctrl+Banana").unwrap_err().contains("Write it like"));
    }
}
