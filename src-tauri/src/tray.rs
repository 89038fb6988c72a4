//! The tray icon. Its shape, its tooltip and the first line of its menu all give the state.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tauri::image::Image;
use tauri::menu::{Menu, MenuBuilder, MenuItem};
use tauri::tray::TrayIconBuilder;
use tauri::{AppHandle, Wry, include_image};

use crate::overview::{self, LoopLine, Overview};
use crate::{log_failure, menu};

const MOST_LOOPS: usize = 10;
const LONGEST_TITLE: usize = 40;

/// Linux names the icon's file after this, in a folder that all programs share.
fn id() -> String {
    format!("goal-loop-{}", std::process::id())
}

pub fn create(app: &AppHandle) {
    let build = || {
        let overview = overview::latest(app);
        let tray = TrayIconBuilder::with_id(id()).icon_templated(icon(&overview));
        tray.tooltip(tooltip(&overview)).menu(&items(app, &overview)?).build(app)
    };
    // Tauri panics on a Linux without the indicator library. The app works without a tray, because
    // a second launch brings a closed window back.
    if let Ok(built) = catch_unwind(AssertUnwindSafe(build)) {
        log_failure("create the tray icon", built);
    }
}

pub fn update(app: &AppHandle, overview: &Overview) {
    let Some(tray) = app.tray_by_id(&id()) else { return };
    let update = || {
        tray.set_icon_templated(Some(icon(overview)))?;
        tray.set_tooltip(Some(tooltip(overview)))?;
        tray.set_menu(Some(items(app, overview)?))
    };
    log_failure("update the tray icon", update());
}

fn icon(overview: &Overview) -> Image<'static> {
    match overview {
        Overview { need_a_person: 1.., .. } => include_image!("icons/tray/attention.png"),
        Overview { live: 1.., .. } => include_image!("icons/tray/live.png"),
        Overview { unseen: 1.., .. } => include_image!("icons/tray/done.png"),
        _ => include_image!("icons/tray/idle.png"),
    }
}

fn tooltip(overview: &Overview) -> String {
    format!("Goal Loop: {}", summary(overview))
}

fn summary(overview: &Overview) -> String {
    let live = match overview.live {
        0 => "No loop is running".into(),
        1 => "1 loop is running".into(),
        count => format!("{count} loops are running"),
    };
    match overview.need_a_person {
        0 => live,
        1 => format!("{live}, 1 needs you"),
        count => format!("{live}, {count} need you"),
    }
}

fn items(app: &AppHandle, overview: &Overview) -> tauri::Result<Menu<Wry>> {
    let mut items = MenuBuilder::new(app).item(&MenuItem::new(app, summary(overview), false, None::<&str>)?);
    for line in overview.loops.iter().take(MOST_LOOPS) {
        items = items.text(format!("{}{}", menu::SESSION, line.session), label(line));
    }
    items = items.separator().text(menu::SHOW, "Show Goal Loop");
    for action in menu::ACTIONS.iter().filter(|action| action.tray) {
        items = items.text(&action.id, &action.title);
    }
    items.separator().text(menu::QUIT, "Quit Goal Loop").build()
}

fn label(LoopLine { title, state, .. }: &LoopLine) -> String {
    let mut rest = title.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
    let shown: String = rest.by_ref().take(LONGEST_TITLE).collect();
    let ellipsis = if rest.next().is_some() { "…" } else { "" };
    // A lone ampersand would mark an access key.
    format!("{}{ellipsis} — {state}", shown.replace('&', "&&"))
}
