//! What the pages may ask of the shell. `capabilities/` says which window may ask for what.
//!
//! Tauri runs the commands that are not `async` on the main thread.

use std::path::PathBuf;
use std::time::Duration;

use goal_loop_protocol::{ApiError, ApiResult, Event, Request, Subscription};
use serde_json::Value;
use tauri::ipc::{Channel, Invoke};
use tauri::{AppHandle, Manager, State, Url, Window, command};
use tauri_plugin_dialog::DialogExt;

use crate::link::Link;
use crate::peek::{self, Input};
use crate::{pages, quit, subscriptions, window};

pub fn handler() -> impl Fn(Invoke) -> bool + Send + Sync + 'static {
    tauri::generate_handler![
        call,
        control_loop,
        subscribe,
        watch_loops,
        unsubscribe,
        watch_shell,
        reconnect,
        pick_folder,
        open_url,
        show_session,
        peek_key,
        toggle_peek,
        hide_peek,
        answer_quit,
    ]
}

#[command]
async fn call(link: State<'_, Link>, request: Request, confirmed: bool) -> ApiResult<Value> {
    link.call(request, confirmed).await
}

/// The peek's `call`. It cannot confirm anything, because it has no room to show the question.
#[command]
async fn control_loop(link: State<'_, Link>, request: Request) -> ApiResult<Value> {
    match request {
        Request::Pause(_) | Request::Resume(_) | Request::Stop(_) => link.call(request, false).await,
        _ => Err(ApiError::refused("The peek can only pause, resume and stop. Use the main window.")),
    }
}

#[command]
fn subscribe(window: Window, subscription: Subscription, channel: Channel<Vec<Event>>) {
    let subscription = Subscription { app: true, tether: None, ..subscription };
    subscriptions::start(window.app_handle(), window.label(), subscription, channel);
}

/// The peek's `subscribe`, without transcripts.
#[command]
fn watch_loops(window: Window, channel: Channel<Vec<Event>>) {
    subscribe(window, Subscription::default(), channel);
}

#[command]
fn unsubscribe(window: Window, id: u32) {
    subscriptions::stop(window.app_handle(), window.label(), Some(id));
}

#[command]
fn watch_shell(window: Window, channel: Channel<Value>) {
    pages::join(window.app_handle(), window.label(), channel);
}

#[command]
fn reconnect(link: State<'_, Link>) {
    link.retry();
}

#[command]
async fn pick_folder(window: Window, start_in: Option<PathBuf>) -> Option<String> {
    let mut dialog = window.dialog().file().set_parent(&window).set_title("Choose the folder to work in");
    if let Some(folder) = start_in.filter(|folder| folder.is_dir()).or_else(goal_loop_platform::user_home) {
        dialog = dialog.set_directory(folder);
    }
    let (reply, picked) = tokio::sync::oneshot::channel();
    dialog.pick_folder(move |folder| drop(reply.send(folder)));
    Some(picked.await.ok()??.to_string())
}

/// Links come from agents, so schemes that open files or start other programs are refused.
#[command]
async fn open_url(url: String) -> ApiResult<()> {
    let url = Url::parse(&url)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https" | "mailto"))
        .ok_or_else(|| ApiError::invalid("Only http, https and mailto links can be opened."))?;
    tauri_plugin_opener::open_url(url, None::<&str>).map_err(|error| {
        ApiError::failed(format!("The link could not be opened: {error}. Set a default browser."))
    })
}

#[command]
fn show_session(app: AppHandle, session: Option<String>) {
    peek::send(&app, Input::Hide);
    match session {
        Some(session) => pages::show_session(&app, &session),
        None => window::raise_main(&app),
    }
}

/// The shortcut has gone down in a page, or has come up after `held_ms`.
#[command]
fn peek_key(app: AppHandle, held_ms: Option<u64>) {
    peek::send(&app, held_ms.map_or(Input::KeyDown, |ms| Input::KeyUp(Some(Duration::from_millis(ms)))));
}

#[command]
fn toggle_peek(app: AppHandle) {
    peek::send(&app, Input::Toggle);
}

#[command]
fn hide_peek(app: AppHandle) {
    peek::send(&app, Input::Hide);
}

#[command]
fn answer_quit(app: AppHandle, confirmed: bool) {
    quit::answer(&app, confirmed);
}
