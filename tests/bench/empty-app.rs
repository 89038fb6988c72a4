//! The floor for the app's figures: the same two windows and shortcut, with a few lines of plain HTML in each.

use tauri::http::Response;
use tauri::{Manager, WebviewUrl, WebviewWindowBuilder};
use tauri_plugin_global_shortcut::ShortcutState;

fn main() -> anyhow::Result<()> {
    let shortcut = tauri_plugin_global_shortcut::Builder::new()
        .with_shortcut("CmdOrCtrl+Shift+G")?
        .with_handler(|app, _, event| {
            if let Some(peek) = app.get_webview_window("peek") {
                let _ = if event.state == ShortcutState::Pressed { peek.show() } else { peek.hide() };
            }
        });
    tauri::Builder::default()
        .plugin(shortcut.build())
        .register_uri_scheme_protocol("page", |_, _| {
            let page = "<p>Nothing but a line of text on an otherwise empty page.".repeat(8);
            Response::builder()
                .header("content-type", "text/html")
                .body(page.into_bytes())
                .unwrap_or_default()
        })
        .setup(|app| {
            let page = WebviewUrl::CustomProtocol("page://localhost".parse()?);
            WebviewWindowBuilder::new(app, "main", page.clone())
                .title("Goal Loop")
                .inner_size(1200.0, 800.0)
                .center()
                .build()?;
            let app = app.handle().clone();
            // Later, so that it does not slow the first paint.
            std::thread::spawn(move || {
                std::thread::sleep(std::time::Duration::from_secs(1));
                WebviewWindowBuilder::new(&app, "peek", page)
                    .inner_size(420.0, 360.0)
                    .position(750.0, 200.0)
                    .decorations(false)
                    .always_on_top(true)
                    .focusable(false)
                    .visible(false)
                    .build()
                    .map(drop)
            });
            Ok(())
        })
        .run(tauri::generate_context!())?;
    Ok(())
}
