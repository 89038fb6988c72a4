//! The engine: one for each data folder, serving the API and the MCP host on loopback.

mod alerts;
mod api;
mod context;
mod doctor;
mod environments;
mod finish_by;
mod folders;
mod hub;
mod manager;
mod mcp;
mod report;
mod service;
mod settings;
mod store;

use std::{
    fs::{self, File, TryLockError},
    net::Ipv4Addr,
    sync::Arc,
    time::Duration,
};

use anyhow::Context as _;
use goal_loop_platform::{self as platform, Home};
use goal_loop_protocol::{EngineAddress, Env};
use tokio::{net::TcpListener, task::JoinSet};
use tracing_appender::rolling::{RollingFileAppender, Rotation};

use crate::{context::Context, manager::SessionManager};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// How long closing agents and a last webhook may hold up a shutdown.
const SHUTDOWN_LIMIT: Duration = Duration::from_secs(5);

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("An engine is already running for this data folder. Commands will use that one.")]
    AlreadyRunning,
    #[error("{0:#}")]
    Failed(#[from] anyhow::Error),
}

pub struct Engine {
    manager: Arc<SessionManager>,
    background: JoinSet<()>,
    lock: File,
}

impl Engine {
    /// `env` is for the loops that `resume_after_restart` resumes, and is awaited only if there are any.
    pub async fn start(home: Home, env: impl Future<Output = Env>) -> Result<Self, StartError> {
        let lock = take_lock(&home)?;
        start_log(&home);
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.context("Cannot listen on loopback")?;
        let port = listener.local_addr().context("Cannot listen on loopback")?.port();
        let context = Arc::new(Context::open(home, port)?);
        let manager = Arc::new(SessionManager::new(context.clone()));
        let interrupted = manager.recover().await.context("Cannot recover the stored sessions")?;

        let address = EngineAddress {
            port,
            token: context::random_token(),
            identity: context::random_token(),
            pid: std::process::id(),
            version: VERSION.into(),
        };
        let mut background = JoinSet::new();
        background.spawn(api::serve(listener, manager.clone(), address.clone()));
        background.spawn(manager.clone().follow_settings());
        background.spawn(manager.clone().sweep());
        background.spawn(alerts::keep_awake(context.clone()));
        background.spawn(settings::watch(context.clone()));
        manager.resume_interrupted(&interrupted, env).await;

        let json = serde_json::to_vec(&address).map_err(anyhow::Error::from)?;
        platform::write_private(&context.home.address_file(), &json)
            .context("Cannot write the engine's address")?;
        tracing::info!(version = VERSION, port, "started");
        Ok(Self { manager, background, lock })
    }

    /// Resolves when there has been no client and no work for a moment. From then on nothing is served.
    pub async fn idle(&self) {
        self.manager.context.hub.close_when_idle().await;
    }

    /// Live loops become `paused(interrupted)`, and every agent ends.
    pub async fn shutdown(mut self) {
        let context = &self.manager.context;
        context.hub.close();
        let _ = fs::remove_file(context.home.address_file());
        self.manager.shut_down().await;
        context.hub.end_streams();
        context.errands.close();
        let _ = tokio::time::timeout(SHUTDOWN_LIMIT, context.errands.wait()).await;
        self.background.shutdown().await;
        context.store.fold_log();
        tracing::info!("stopped");
        // A child that is between fork and exec would hold a merely closed lock.
        let _ = self.lock.unlock();
    }
}

fn take_lock(home: &Home) -> Result<File, StartError> {
    let describe = || format!("Cannot use the data folder {}", home.data.display());
    platform::create_private_dir(&home.data).with_context(describe)?;
    let lock = File::create(home.data.join("engine.lock")).with_context(describe)?;
    match lock.try_lock() {
        Ok(()) => Ok(lock),
        Err(TryLockError::WouldBlock) => Err(StartError::AlreadyRunning),
        Err(TryLockError::Error(error)) => Err(anyhow::Error::from(error).context(describe()).into()),
    }
}

/// Only our own lines are kept: a library's may hold a token or a prompt.
fn start_log(home: &Home) {
    use tracing_subscriber::{filter::Targets, prelude::*};
    let dir = home.data.join("logs");
    let appender =
        RollingFileAppender::builder().rotation(Rotation::DAILY).filename_suffix("log").max_log_files(7);
    if platform::create_private_dir(&dir).is_ok()
        && let Ok(file) = appender.build(dir)
    {
        let ours = Targets::new().with_target("goal_loop", tracing::Level::INFO);
        let lines = tracing_subscriber::fmt::layer().with_writer(file).log_internal_errors(false);
        let _ =
            tracing::subscriber::set_global_default(tracing_subscriber::registry().with(lines).with(ours));
    }
}
