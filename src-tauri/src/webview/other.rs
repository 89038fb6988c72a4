//! WKWebView and WebView2.

use tauri::{WebviewWindow, async_runtime};

use super::Builder;

/// # Safety
/// Only on Linux does this need to be the only thread.
pub unsafe fn choose_renderer() {}

pub fn build_beside(
    _first: &WebviewWindow,
    build: impl FnOnce(&dyn Fn(Builder) -> Builder) + Send + 'static,
) -> tauri::Result<()> {
    // On Windows, making a webview inside another's callback deadlocks.
    async_runtime::spawn_blocking(|| build(&|builder| builder));
    Ok(())
}

/// Tauri does this on macOS, and WebView2 shows a page with a button for it.
pub fn reload_after_crash(_: &WebviewWindow) -> tauri::Result<()> {
    Ok(())
}
