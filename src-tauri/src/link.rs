//! The connection to the engine: attaches to one that is up, or else hosts one in this process.

use std::time::{Duration, Instant};

use goal_loop_client::Client;
use goal_loop_engine::{Engine, StartError};
use goal_loop_platform::Home;
use goal_loop_protocol::{ApiError, ApiResult, Env, ErrorCode, Subscription};
use serde::Serialize;
use tauri::async_runtime::JoinHandle;
use tauri::{AppHandle, Manager};
use tokio::sync::{Mutex, Notify, watch};

use crate::{on_main, overview, pages};

/// The pause before another try at an engine that is starting or leaving.
pub const RETRY: Duration = Duration::from_millis(100);
/// How long another engine may hold the data folder without answering.
const PATIENCE: Duration = Duration::from_secs(15);

#[derive(Clone, Default, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Connection {
    #[default]
    Connecting,
    Connected {
        #[serde(skip)]
        client: Client,
        /// The engine runs in this process.
        #[serde(skip)]
        hosted: bool,
    },
    Failed {
        message: String,
    },
}

#[derive(Default)]
enum Hosting {
    #[default]
    No,
    Yes(Engine),
    Finished,
}

#[derive(Default)]
pub struct Link {
    connection: watch::Sender<Connection>,
    hosting: Mutex<Hosting>,
    retry: Notify,
}

impl Link {
    pub fn connection(&self) -> Connection {
        self.connection.borrow().clone()
    }

    /// Waits while an engine is starting, and fails if none could.
    pub async fn client(&self) -> ApiResult<Client> {
        let mut changes = self.connection.subscribe();
        loop {
            match &*changes.borrow_and_update() {
                Connection::Connected { client, .. } => return Ok(client.clone()),
                Connection::Failed { message } => return Err(ApiError::new(ErrorCode::Unreachable, message)),
                Connection::Connecting => {}
            }
            changes.changed().await.map_err(ApiError::failed)?;
        }
    }

    /// Waits for a connection, however long that takes.
    pub async fn connected(&self) {
        let mut changes = self.connection.subscribe();
        let _ = changes.wait_for(|connection| matches!(connection, Connection::Connected { .. })).await;
    }

    pub fn retry(&self) {
        self.retry.notify_waiters();
    }

    /// Pauses the live loops and ends the agents of a hosted engine. None is started afterwards.
    pub async fn shut_down(&self) {
        let hosting = std::mem::replace(&mut *self.hosting.lock().await, Hosting::Finished);
        if let Hosting::Yes(engine) = hosting {
            engine.shutdown().await;
        }
    }

    fn announce(&self, app: &AppHandle, connection: Connection) {
        self.connection.send_replace(connection);
        on_main(app, pages::publish);
    }

    async fn connect(&self, home: &Home, env: &Env) -> Result<Client, String> {
        let began = Instant::now();
        loop {
            match Client::attach(home, env.clone()).await {
                Ok(client) => return Ok(client),
                Err(error) if error.code != ErrorCode::Unreachable => return Err(error.message),
                Err(_) if began.elapsed() > PATIENCE => {
                    return Err(format!(
                        "Another Goal Loop engine holds {} but does not answer. End it, then try again.",
                        home.data.display()
                    ));
                }
                Err(_) => {}
            }
            if !self.host(home, env).await? {
                tokio::time::sleep(RETRY).await;
            }
        }
    }

    /// Whether this call started an engine.
    async fn host(&self, home: &Home, env: &Env) -> Result<bool, String> {
        let mut hosting = self.hosting.lock().await;
        if !matches!(*hosting, Hosting::No) {
            return Ok(false);
        }
        match Engine::start(home.clone(), env.clone()).await {
            Ok(engine) => *hosting = Hosting::Yes(engine),
            Err(StartError::AlreadyRunning) => return Ok(false),
            Err(error) => return Err(error.to_string()),
        }
        Ok(true)
    }
}

/// Follows the engine for the app's whole life, and takes over when an attached one goes away.
pub async fn keep_connected(app: AppHandle, home: Home, env: JoinHandle<Env>) {
    let env = env.await.unwrap_or_else(|_| goal_loop_platform::environment());
    let link = app.state::<Link>();
    loop {
        match link.connect(&home, &env).await {
            Ok(client) => match client.subscribe(&Subscription { app: true, ..Default::default() }).await {
                Ok(events) => {
                    let hosted = matches!(*link.hosting.lock().await, Hosting::Yes(_));
                    link.announce(&app, Connection::Connected { client, hosted });
                    overview::follow(&app, events).await;
                }
                Err(_) => tokio::time::sleep(RETRY).await,
            },
            Err(message) => {
                let retried = link.retry.notified();
                link.announce(&app, Connection::Failed { message });
                overview::clear(&app);
                retried.await;
            }
        }
        link.announce(&app, Connection::Connecting);
    }
}
