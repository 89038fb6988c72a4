//! Finding the engine of a data folder, and starting one.

use std::{
    env, fs, io,
    process::{Command, Stdio},
    time::Duration,
};

use goal_loop_platform::{Home, http, process::spawn_detached};
use goal_loop_protocol::{ApiError, ApiResult, EngineAddress, ErrorCode, IDENTITY_HEADER};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, BufReader},
    process::{ChildStderr, ChildStdout},
    time::{sleep, timeout},
};

/// Covers an engine that holds the lock while it migrates its store or ends its agents.
const PATIENCE: Duration = Duration::from_secs(20);
const FIRST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);
const PING_LIMIT: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub struct Locator {
    pub http: reqwest::Client,
    home: Home,
    pub may_start: bool,
}

pub fn url(engine: &EngineAddress, path: &str) -> String {
    format!("http://127.0.0.1:{}/{path}", engine.port)
}

impl Locator {
    pub fn new(home: &Home, may_start: bool) -> Self {
        Self { http: http::loopback(), home: home.clone(), may_start }
    }

    /// An engine that has just answered. The ping also holds off its idle exit for a moment.
    pub async fn engine(&self) -> ApiResult<EngineAddress> {
        if let Some(engine) = self.running().await {
            return Ok(engine);
        }
        if !self.may_start {
            return Err(ApiError::new(ErrorCode::Unreachable, "The engine is not running."));
        }
        timeout(PATIENCE, self.start()).await.unwrap_or_else(|_| {
            let process = self.address().map(|engine| format!(" (process {})", engine.pid));
            let message = format!(
                "The engine for {}{} does not answer. Try again, or end that process.",
                self.home.data.display(),
                process.unwrap_or_default()
            );
            Err(ApiError::new(ErrorCode::Unreachable, message))
        })
    }

    fn address(&self) -> Option<EngineAddress> {
        serde_json::from_slice(&fs::read(self.home.address_file()).ok()?).ok()
    }

    async fn running(&self) -> Option<EngineAddress> {
        let engine = self.address()?;
        let ping = self.http.get(url(&engine, "ping")).bearer_auth(&engine.token).timeout(PING_LIMIT);
        let pong = ping.send().await.ok()?.error_for_status().ok()?;
        (*pong.headers().get(IDENTITY_HEADER)? == engine.identity).then_some(engine)
    }

    async fn start(&self) -> ApiResult<EngineAddress> {
        let mut pause = FIRST_PAUSE;
        loop {
            self.launch().await.map_err(|reason| {
                ApiError::new(ErrorCode::Unreachable, format!("The engine could not start: {reason}"))
            })?;
            if let Some(engine) = self.running().await {
                return Ok(engine);
            }
            // Another engine holds the lock, on its way up or down.
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
            if let Some(engine) = self.running().await {
                return Ok(engine);
            }
        }
    }

    /// Returns when the new engine prints its line, or leaves quietly because another has the lock.
    async fn launch(&self) -> io::Result<()> {
        let mut child = spawn_detached(self.command()?)?;
        let (Some(stdout), Some(stderr)) = (child.stdout.take(), child.stderr.take()) else {
            return Err(io::Error::other("its output could not be read"));
        };
        let mut ready = String::new();
        if BufReader::new(ChildStdout::from_std(stdout)?).read_line(&mut ready).await? > 0 {
            return Ok(());
        }
        let mut reason = String::new();
        ChildStderr::from_std(stderr)?.read_to_string(&mut reason).await?;
        match (child.wait()?, reason.trim().trim_start_matches("error: ")) {
            (status, _) if status.success() => Ok(()),
            (status, "") => Err(io::Error::other(format!("it ended with {status}"))),
            (_, reason) => Err(io::Error::other(reason)),
        }
    }

    fn command(&self) -> io::Result<Command> {
        let mut command = Command::new(env::current_exe()?);
        command.args(["serve", "--until-idle"]).env("NO_COLOR", "1");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // The caller's folder must stay free to be removed or unmounted.
        if let Some(root) = self.home.data.ancestors().last() {
            command.current_dir(root);
        }
        // The caller's own value may be relative to the folder that the engine has just left.
        if self.home.config == self.home.data {
            command.env("GOAL_LOOP_HOME", &self.home.data);
        }
        Ok(command)
    }
}
