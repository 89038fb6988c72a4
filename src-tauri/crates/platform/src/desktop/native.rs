//! macOS and Windows, whose notifications take plain text.

use super::{APP_NAME, WHY_AWAKE};

pub fn stay_awake() -> Result<keepawake::KeepAwake, String> {
    keepawake::Builder::default()
        .idle(true)
        .app_name(APP_NAME)
        .reason(WHY_AWAKE)
        .create()
        .map_err(|error| format!("The system refused a sleep lock ({error})."))
}

pub fn notify(title: &str, body: &str) -> Result<(), String> {
    #[cfg(target_os = "macos")]
    {
        // Only an app can notify. This names ours, or the terminal that the command runs in.
        let app = std::env::var("__CFBundleIdentifier");
        let _ = notify_rust::set_application(app.as_deref().unwrap_or("com.apple.Terminal"));
    }
    let shown = notify_rust::Notification::new().appname(APP_NAME).summary(title).body(body).show();
    shown.map(drop).map_err(|error| error.to_string())
}
