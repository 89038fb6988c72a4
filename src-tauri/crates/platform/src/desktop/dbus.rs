//! Linux: logind's inhibitor locks and freedesktop.org notifications.

use std::collections::HashMap;

use zbus::blocking::connection::Builder;
use zbus::zvariant::{OwnedFd, Value};

use super::{APP_NAME, PATIENCE, WHY_AWAKE};

const NOTIFICATIONS: &str = "org.freedesktop.Notifications";

/// logind holds the lock for as long as the descriptor is open, and no child inherits it.
pub fn stay_awake() -> Result<OwnedFd, String> {
    let bus = Builder::system()
        .and_then(|bus| bus.method_timeout(PATIENCE * 2).build())
        .map_err(|_| "There is no system D-Bus, through which to ask for a sleep lock.")?;
    bus.call_method(
        Some("org.freedesktop.login1"),
        "/org/freedesktop/login1",
        Some("org.freedesktop.login1.Manager"),
        "Inhibit",
        // Desktops suspend by their own timers, which only a lock on `sleep` holds back.
        &("idle:sleep", APP_NAME, WHY_AWAKE, "block"),
    )
    .and_then(|reply| reply.body().deserialize())
    .map_err(|error| match error {
        zbus::Error::MethodError(name, ..) if name.ends_with(".ServiceUnknown") => {
            "logind, which grants sleep locks, is not running.".into()
        }
        zbus::Error::MethodError(_, Some(reason), _) => {
            format!("logind refused a sleep lock: {}.", reason.trim_end_matches('.'))
        }
        error => format!("logind gave no sleep lock: {error}."),
    })
}

pub fn notify(title: &str, body: &str) -> Result<(), String> {
    send_notification(title, body).map_err(|error| error.to_string())
}

fn send_notification(title: &str, body: &str) -> zbus::Result<()> {
    let bus = Builder::session()?.method_timeout(PATIENCE * 2).build()?;
    let server =
        zbus::blocking::Proxy::new(&bus, NOTIFICATIONS, "/org/freedesktop/Notifications", NOTIFICATIONS)?;
    // The title is always plain. The body is markup on the servers that say so.
    let capabilities: Vec<String> = server.call("GetCapabilities", &())?;
    let body = if capabilities.iter().any(|capability| capability == "body-markup") {
        body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
    } else {
        body.to_owned()
    };
    let (replaces, icon, actions, default_expiry) = (0u32, "goal-loop-desktop", Vec::<&str>::new(), -1i32);
    let hints = HashMap::<&str, Value>::new();
    server.call_method("Notify", &(APP_NAME, replaces, icon, title, body, actions, hints, default_expiry))?;
    Ok(())
}
