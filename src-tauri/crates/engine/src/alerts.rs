//! Reaching the user and their machine: notifications, the webhook and the sleep lock.

use std::{sync::Arc, time::Duration};

use goal_loop_platform::{self as platform, SleepLock};
use goal_loop_protocol::{Event, SessionView, head};
use tokio::task::spawn_blocking;

use crate::context::Context;

const BODY_BYTES: usize = 1000;
const WEBHOOK_TIMEOUT: Duration = Duration::from_secs(10);
const WEBHOOK_RETRIES: [Duration; 3] =
    [Duration::from_secs(1), Duration::from_secs(10), Duration::from_secs(60)];

/// The error says why the webhook failed, without its address, which is a secret.
pub async fn send(
    context: Arc<Context>,
    session: SessionView,
    title: String,
    body: String,
) -> Result<(), String> {
    let settings = context.settings.get();
    let title = format!("{title}: {}", session.title);
    let body = head(&body, BODY_BYTES);
    if settings.values.notifications {
        let (title, body) = (title.clone(), body.clone());
        context.errands.spawn_blocking(move || platform::notify(&title, &body));
    }
    if settings.values.webhook.is_empty() {
        return Ok(());
    }
    // Keeps a background engine up for the retries.
    let _visit = context.hub.visit(false);
    let goal_loop = session.goal_loop.as_ref();
    let payload = serde_json::json!({
        // Slack reads `text`, in which these three characters would make links and mentions.
        "text": format!("{title}\n{body}").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
        "title": title,
        "message": body,
        "session": session.id,
        "state": goal_loop.map(|goal_loop| goal_loop.state),
        "reason": goal_loop.and_then(|goal_loop| goal_loop.reason),
    });
    post(&settings.values.webhook, &payload)
        .await
        .map_err(|error| format!("{:#}", anyhow::Error::from(error.without_url())))
}

async fn post(url: &str, payload: &serde_json::Value) -> reqwest::Result<()> {
    let client = platform::http::internet()?;
    let mut delays = WEBHOOK_RETRIES.into_iter();
    loop {
        // These headers make ntfy take its title and message from the JSON.
        let request = client.post(url).header("X-Template", "yes").header("X-Title", "{{.title}}");
        let sent =
            request.header("X-Message", "{{.message}}").json(payload).timeout(WEBHOOK_TIMEOUT).send().await;
        let Err(error) = sent.and_then(reqwest::Response::error_for_status) else { return Ok(()) };
        match delays.next() {
            Some(delay) if !error.status().is_some_and(|status| status.is_client_error()) => {
                tokio::time::sleep(delay).await;
            }
            _ => return Err(error),
        }
    }
}

/// Holds the sleep lock while any loop is live.
pub async fn keep_awake(context: Arc<Context>) {
    let (mut load, mut settings) = (context.hub.load(), context.settings.changes());
    let mut attempt: Option<Result<SleepLock, String>> = None;
    loop {
        let any_live = !load.borrow_and_update().live.is_empty();
        let wanted = any_live && settings.borrow_and_update().values.keep_awake;
        if wanted != attempt.is_some() {
            let released = attempt.take();
            let change = spawn_blocking(move || {
                drop(released);
                wanted.then(SleepLock::acquire)
            });
            attempt = change.await.unwrap_or_default();
            let problem = attempt.as_ref().and_then(|attempt| attempt.as_ref().err().cloned());
            context.hub.announce(Event::SleepLock { problem });
        }
        tokio::select! {
            _ = load.changed() => {}
            _ = settings.changed() => {}
        }
    }
}
