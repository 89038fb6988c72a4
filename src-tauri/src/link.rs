//! The connection to the engine: attaches to one that is up, or else hosts one in this process.

use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use goal_loop_client::Client;
use goal_loop_engine::{Engine, StartError};
use goal_loop_platform::Home;
use goal_loop_protocol::{ApiError, ApiResult, Env, ErrorCode, Request, Subscription};
use serde::Serialize;
use serde_json::Value;
use tauri::{AppHandle, Manager, async_runtime};
use tokio::sync::{Mutex, Notify, watch};

use crate::{on_main, overview, pages, surroundings};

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

pub struct Link {
    /// A login shell can take seconds, so the windows and their events do not wait for this.
    env: Shared<BoxFuture<'static, Env>>,
    connection: watch::Sender<Connection>,
    hosting: Mutex<Hosting>,
    retry: Notify,
}

impl Link {
    pub fn new(own_env: Env) -> Self {
        let asked = own_env.clone();
        let with_login_path = async_runtime::spawn_blocking(|| surroundings::with_login_path(asked));
        Self {
            env: with_login_path.map(|env| env.unwrap_or(own_env)).boxed().shared(),
            connection: Default::default(),
            hosting: Default::default(),
            retry: Default::default(),
        }
    }

    /// Sends a request with the environment that the user's sessions run in, unless it only reads the store.
    pub async fn call(&self, request: Request, confirmed: bool) -> ApiResult<Value> {
        let env = if request.only_reads_the_store() { Env::new() } else { self.env.clone().await };
        self.client().await?.with_env(env).send(request, confirmed).await
    }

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

    async fn connect(&self, home: &Home) -> Result<Client, String> {
        let began = Instant::now();
        loop {
            match Client::attach(home, Env::new()).await {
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
            if !self.host(home).await? {
                tokio::time::sleep(RETRY).await;
            }
        }
    }

    /// Whether this call started an engine.
    async fn host(&self, home: &Home) -> Result<bool, String> {
        let mut hosting = self.hosting.lock().await;
        if !matches!(*hosting, Hosting::No) {
            return Ok(false);
        }
        match Engine::start(home.clone(), self.env.clone()).await {
            Ok(engine) => *hosting = Hosting::Yes(engine),
            Err(StartError::AlreadyRunning) => return Ok(false),
            Err(error) => return Err(error.to_string()),
        }
        Ok(true)
    }
}

/// Follows the engine for the app's whole life, and takes over when an attached one goes away.
pub async fn keep_connected(app: AppHandle, home: Home) {
    let link = app.state::<Link>();
    loop {
        match link.connect(&home).await {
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
