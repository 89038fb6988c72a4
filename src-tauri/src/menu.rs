//! The menu bar, built from the UI's action table, and what choosing an item does.

use std::sync::LazyLock;

use serde::Deserialize;
use tauri::menu::{Menu, MenuItem, Submenu, SubmenuBuilder};
use tauri::{AppHandle, Wry};

use crate::{pages, peek, quit, window};

// The items that the shell carries out itself.
pub const SHOW: &str = "show-window";
pub const PEEK: &str = "peek";
pub const QUIT: &str = "quit";
const CLOSE: &str = "close-window";
/// Followed by a session's id.
pub const SESSION: &str = "session:";

const MACOS: bool = cfg!(target_os = "macos");

#[derive(Deserialize)]
pub struct Action {
    pub id: String,
    pub title: String,
    keys: Option<String>,
    menu: Option<String>,
    #[serde(default)]
    pub tray: bool,
}

pub static ACTIONS: LazyLock<Vec<Action>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../ui/src/actions/table.json")).expect("the action table is valid")
});

pub fn chosen(app: &AppHandle, id: &str) {
    match id {
        SHOW => window::raise_main(app),
        PEEK => peek::send(app, peek::Input::Toggle),
        CLOSE => quit::close_window(app),
        QUIT => quit::ask(app),
        _ if ACTIONS.iter().any(|action| action.id == id) => pages::act(app, id, None),
        _ => id.strip_prefix(SESSION).into_iter().for_each(|session| pages::show_session(app, session)),
    }
}

pub fn bar(app: &AppHandle) -> tauri::Result<Menu<Wry>> {
    let bar = Menu::new(app)?;
    let quit = MenuItem::with_id(app, QUIT, "Quit Goal Loop", true, Some("CmdOrCtrl+Q"))?;
    let file = from_table(app, "File")?.separator();
    let file = file.item(&MenuItem::with_id(app, CLOSE, "Close window", true, Some("CmdOrCtrl+W"))?);
    if MACOS {
        let own = SubmenuBuilder::new(app, "Goal Loop").about(None).separator().services().separator();
        bar.append(&own.hide().hide_others().show_all().separator().item(&quit).build()?)?;
        bar.append(&file.build()?)?;
    } else {
        bar.append(&file.item(&quit).build()?)?;
    }
    bar.append(&edit(app)?)?;

    let mut titles = vec!["File"];
    for title in ACTIONS.iter().filter_map(|action| action.menu.as_deref()) {
        if !titles.contains(&title) {
            titles.push(title);
            bar.append(&from_table(app, title)?.build()?)?;
        }
    }
    if MACOS {
        bar.append(&SubmenuBuilder::new(app, "Window").minimize().maximize().fullscreen().build()?)?;
    }
    Ok(bar)
}

fn edit(app: &AppHandle) -> tauri::Result<Submenu<Wry>> {
    SubmenuBuilder::new(app, "Edit").undo().redo().separator().cut().copy().paste().select_all().build()
}

fn from_table<'a>(app: &'a AppHandle, title: &str) -> tauri::Result<SubmenuBuilder<'a, Wry, AppHandle>> {
    let mut menu = SubmenuBuilder::new(app, title);
    for action in ACTIONS.iter().filter(|action| action.menu.as_deref() == Some(title)) {
        menu = menu.item(&MenuItem::with_id(app, &action.id, &action.title, true, action.keys.as_deref())?);
    }
    Ok(menu)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use tauri_plugin_global_shortcut::Shortcut;

    use super::ACTIONS;

    #[test]
    fn no_action_takes_the_keys_of_another_or_of_the_shell() {
        let peek = goal_loop_protocol::Settings::default().shortcut;
        let shell = ["Q", "W", "Z", "Shift+Z", "X", "C", "V", "A"].map(|key| format!("CmdOrCtrl+{key}"));
        let mut taken = HashSet::new();
        for keys in ACTIONS.iter().filter_map(|action| action.keys.as_ref()).chain(&shell).chain([&peek]) {
            assert!(taken.insert(keys.parse::<Shortcut>().expect(keys).id()), "{keys} is bound twice");
        }
    }
}
