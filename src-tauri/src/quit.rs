//! Closing the window and quitting. Neither interrupts work without asking.

use std::sync::atomic::{AtomicBool, Ordering};

use tauri::{AppHandle, Manager};

use crate::link::{Connection, Link};
use crate::{log_failure, overview, pages, window};

static ASKING: AtomicBool = AtomicBool::new(false);

/// While the main window should ask before quitting, the number of live loops.
pub fn question(app: &AppHandle) -> Option<usize> {
    ASKING.load(Ordering::Relaxed).then(|| overview::latest(app).live)
}

/// The app stays in the tray while there is work, and on macOS always, as is the custom there.
pub fn close_window(app: &AppHandle) {
    if !overview::latest(app).working && !cfg!(target_os = "macos") {
        return app.exit(0);
    }
    answer(app, false);
    if let Some(window) = app.get_webview_window(window::MAIN) {
        log_failure("hide the window", window.hide());
    }
}

/// Quits at once unless that would interrupt work. An engine in another process is not affected.
pub fn ask(app: &AppHandle) {
    let hosted = matches!(app.state::<Link>().connection(), Connection::Connected { hosted: true, .. });
    if !(hosted && overview::latest(app).working) {
        return app.exit(0);
    }
    ASKING.store(true, Ordering::Relaxed);
    window::raise_main(app);
    pages::publish(app);
}

pub fn answer(app: &AppHandle, confirmed: bool) {
    if confirmed {
        return app.exit(0);
    }
    ASKING.store(false, Ordering::Relaxed);
    pages::publish(app);
}

/// A signal cannot be asked a question, but the engine still shuts down in order.
pub async fn on_signal(app: AppHandle) {
    goal_loop_platform::shutdown_signal().await;
    app.exit(0);
}
