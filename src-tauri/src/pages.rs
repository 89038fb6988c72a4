//! Pushes the shell's state and native actions to the web pages. `ui/src/backend/shell.ts` reads them.

use std::collections::HashMap;
use std::sync::Mutex;

use serde_json::{Value, json};
use tauri::ipc::Channel;
use tauri::{AppHandle, Manager};

use crate::link::Link;
use crate::{log_failure, peek, quit, shortcut, window};

/// Each window's channel, by its label.
#[derive(Default)]
pub struct Pages(Mutex<HashMap<String, Channel<Value>>>);

pub fn join(app: &AppHandle, label: &str, channel: Channel<Value>) {
    app.state::<Pages>().0.lock().unwrap().insert(label.into(), channel);
    publish(app);
}

pub fn publish(app: &AppHandle) {
    let shell = json!({
        "connection": app.state::<Link>().connection(),
        "peek": peek::mode(app),
        "shortcut": shortcut::status(app),
        "quitQuestion": quit::question(app),
    });
    for label in [window::MAIN, window::PEEK] {
        send(app, label, json!({ "type": "shell", "shell": shell }));
    }
}

/// Raises the main window and has it carry out an action.
pub fn act(app: &AppHandle, id: &str, session: Option<&str>) {
    window::raise_main(app);
    send(app, window::MAIN, json!({ "type": "action", "action": { "id": id, "session": session } }));
}

pub fn show_session(app: &AppHandle, session: &str) {
    act(app, "show-session", Some(session));
}

fn send(app: &AppHandle, label: &str, message: Value) {
    let channel = app.state::<Pages>().0.lock().unwrap().get(label).cloned();
    if let Some(channel) = channel {
        log_failure("reach a page", channel.send(message));
    }
}
