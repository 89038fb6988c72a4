//! The two windows.

use std::sync::Once;
use std::time::Duration;

use tauri::webview::{Color, NewWindowResponse, PageLoadEvent};
use tauri::{AppHandle, Manager, Theme, Url, Webview, WebviewUrl, WebviewWindow, async_runtime};

use crate::webview::{self, Builder};
use crate::{log_failure, menu, on_main, peek, subscriptions};

pub const MAIN: &str = "main";
pub const PEEK: &str = "peek";
pub const PEEK_SIZE: (f64, f64) = (420.0, 360.0);

pub fn create_main(app: &AppHandle) -> tauri::Result<()> {
    let mut builder = builder(app, MAIN, "index.html")
        .title("Goal Loop")
        .inner_size(1200.0, 800.0)
        .min_inner_size(720.0, 480.0)
        .prevent_overflow()
        .center()
        .enable_clipboard_access();
    if cfg!(target_os = "macos") {
        app.set_menu(menu::bar(app)?)?;
    } else {
        builder = builder.menu(menu::bar(app)?);
    }
    set_up_page(&builder.build()?)
}

/// Makes the peek ahead of need, so that the shortcut shows it at once.
pub fn prepare_peek(app: &AppHandle) {
    static PREPARED: Once = Once::new();
    let Some(main) = app.get_webview_window(MAIN) else { return };
    let app = app.clone();
    PREPARED.call_once(|| {
        let begun = webview::build_beside(&main, move |beside| {
            log_failure("create the peek", create_peek(&app, beside(builder(&app, PEEK, "peek.html"))));
        });
        log_failure("create the peek", begun);
    });
}

fn create_peek(app: &AppHandle, builder: Builder) -> tauri::Result<()> {
    let window = builder
        .title("Goal Loop peek")
        .inner_size(PEEK_SIZE.0, PEEK_SIZE.1)
        .resizable(false)
        .decorations(false)
        .always_on_top(true)
        .visible_on_all_workspaces(true)
        .skip_taskbar(true)
        .focusable(false)
        .focused(false)
        .accept_first_mouse(true)
        .build()?;
    on_main(app, move |app| {
        log_failure("set up the peek", set_up_page(&window));
        peek::present(app);
    });
    Ok(())
}

fn builder<'a>(app: &'a AppHandle, label: &str, page: &str) -> Builder<'a> {
    Builder::new(app, label, WebviewUrl::App(page.into()))
        .visible(false)
        .on_navigation(is_own_page)
        .on_new_window(|_, _| NewWindowResponse::Deny)
        .on_download(|_, _| false)
        .on_page_load(|window, load| {
            if load.event() == PageLoadEvent::Started {
                subscriptions::stop(window.app_handle(), window.label(), None);
            }
        })
}

fn is_own_page(url: &Url) -> bool {
    let own = if cfg!(windows) { ("http", Some("tauri.localhost")) } else { ("tauri", Some("localhost")) };
    (url.scheme(), url.host_str()) == own
        && url.port().is_none()
        && matches!(url.path(), "" | "/" | "/index.html" | "/peek.html")
}

fn set_up_page(window: &WebviewWindow) -> tauri::Result<()> {
    webview::reload_after_crash(window)?;
    paint_ground(window)
}

/// What shows before the page has painted. White would be a flash at night.
fn paint_ground(window: &WebviewWindow) -> tauri::Result<()> {
    let dark = window.theme()? == Theme::Dark;
    // Not the window's colour, which would also be the menu bar's, whatever the theme is later.
    let page: &Webview = window.as_ref();
    page.set_background_color(Some(if dark { Color(22, 23, 26, 255) } else { Color(255, 255, 255, 255) }))
}

pub fn raise_main(app: &AppHandle) {
    if let Some(window) = app.get_webview_window(MAIN) {
        log_failure("raise the window", raise(&window));
    }
}

pub fn raise(window: &WebviewWindow) -> tauri::Result<()> {
    window.show()?;
    window.unminimize()?;
    focus_when_shown(window.clone(), 50)
}

/// GTK shows a window a moment after it is asked to, and until then a request for focus is dropped.
fn focus_when_shown(window: WebviewWindow, tries: u32) -> tauri::Result<()> {
    if window.is_visible()? && !window.is_minimized()? {
        return window.set_focus();
    }
    if tries > 0 {
        async_runtime::spawn(async move {
            tokio::time::sleep(Duration::from_millis(10)).await;
            on_main(&window.app_handle().clone(), move |_| {
                log_failure("focus a window", focus_when_shown(window, tries - 1));
            });
        });
    }
    Ok(())
}
