//! Where the systems' webviews need different handling.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "other.rs")]
mod system;

use tauri::{AppHandle, WebviewWindowBuilder, Wry};

pub use system::{build_beside, choose_renderer, reload_after_crash};

pub type Builder<'a> = WebviewWindowBuilder<'a, Wry, AppHandle>;
