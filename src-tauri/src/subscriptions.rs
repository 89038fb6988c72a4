//! Passes the engine's events on to the pages.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use goal_loop_protocol::{ApiError, ApiResult, Event, Subscription};
use tauri::async_runtime::{self, JoinHandle};
use tauri::ipc::Channel;
use tauri::{AppHandle, Manager};
use tokio::sync::mpsc;

use crate::link::{Link, RETRY};

/// A page draws once a frame, so streamed text is sent in batches, at most this often.
const FRAME: Duration = Duration::from_millis(16);
const LARGEST_BATCH: usize = 4096;

/// The running forwarders, by window label and channel id.
#[derive(Default)]
pub struct Subscriptions(Mutex<HashMap<(String, u32), JoinHandle<()>>>);

pub fn start(app: &AppHandle, label: &str, subscription: Subscription, channel: Channel<Vec<Event>>) {
    let key = (label.to_owned(), channel.id());
    let handle = app.clone();
    let task = async_runtime::spawn(async move {
        let link = handle.state::<Link>();
        loop {
            link.connected().await;
            if let Err(error) = forward(&link, &subscription, &channel).await {
                tracing::debug!("a page's events broke off: {error}");
            }
            tokio::time::sleep(RETRY).await;
        }
    });
    app.state::<Subscriptions>().0.lock().unwrap().insert(key, task);
}

/// Ends one of a window's subscriptions, or all of them.
pub fn stop(app: &AppHandle, label: &str, id: Option<u32>) {
    let subscriptions = app.state::<Subscriptions>();
    let mut tasks = subscriptions.0.lock().unwrap();
    for (_, task) in tasks.extract_if(|key, _| key.0 == label && id.is_none_or(|id| id == key.1)) {
        task.abort();
    }
}

async fn forward(link: &Link, subscription: &Subscription, channel: &Channel<Vec<Event>>) -> ApiResult<()> {
    let mut events = link.client().await?.subscribe(subscription).await?;
    let (queue, mut queued) = mpsc::channel(LARGEST_BATCH);
    // Reading goes on during each frame's pause: the connection hands over only one chunk at a time.
    let read = async move {
        while let Some(numbered) = events.next().await {
            queue.send(numbered.event).await.map_err(ApiError::failed)?;
        }
        Ok(())
    };
    let send = async {
        let mut batch = Vec::new();
        while queued.recv_many(&mut batch, LARGEST_BATCH).await > 0 {
            channel.send(std::mem::take(&mut batch)).map_err(ApiError::failed)?;
            tokio::time::sleep(FRAME).await;
        }
        Ok(())
    };
    tokio::try_join!(read, send).map(drop)
}
