//! WebKitGTK.

use std::env;
use std::time::Duration;

use tauri::WebviewWindow;
use webkit2gtk::{WebViewExt, glib};

use super::Builder;

const WITHOUT_GPU: &str = "WEBKIT_DISABLE_DMABUF_RENDERER";
/// Keeps a page that crashes as it loads from taking a whole core.
const PAUSE_BEFORE_RELOAD: Duration = Duration::from_secs(1);

/// The pages are still text, so a GPU context would only cost time at launch and memory all night.
///
/// # Safety
/// No other thread may be running.
pub unsafe fn choose_renderer() {
    if env::var_os(WITHOUT_GPU).is_none() {
        // SAFETY: the caller's.
        unsafe { env::set_var(WITHOUT_GPU, "1") };
    }
}

/// Calls `build` with a step that puts the new page in the process of `first`, which saves a process.
pub fn build_beside(
    first: &WebviewWindow,
    build: impl FnOnce(&dyn Fn(Builder) -> Builder) + Send + 'static,
) -> tauri::Result<()> {
    first.with_webview(|first| build(&|builder| builder.with_related_view(first.inner())))
}

/// The window would otherwise stay blank, as when the system has run out of memory in the night.
pub fn reload_after_crash(window: &WebviewWindow) -> tauri::Result<()> {
    window.with_webview(|page| {
        // A reload does nothing for a page that had not loaded yet.
        let Some(address) = page.inner().uri() else { return };
        page.inner().connect_web_process_terminated(move |page, reason| {
            tracing::warn!("a page's process ended: {reason:?}");
            let (page, address) = (page.clone(), address.clone());
            glib::timeout_add_local_once(PAUSE_BEFORE_RELOAD, move || page.load_uri(&address));
        });
    })
}
