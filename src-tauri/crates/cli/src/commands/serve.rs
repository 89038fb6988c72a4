use std::time::Duration;

use goal_loop_engine::{Engine, StartError};
use goal_loop_platform::shutdown_signal;
use goal_loop_protocol::{ApiError, ApiResult};
use tokio::{
    select,
    time::{Instant, sleep},
};

use crate::{connection::home, terminal::output};

/// The background engine of the command before this one may be about to leave.
const HAND_OVER: Duration = Duration::from_secs(3);

/// The client that starts a background engine waits for the line, or for a quiet exit.
pub async fn serve(until_idle: bool) -> ApiResult<()> {
    let home = home()?;
    let signal = tokio::spawn(shutdown_signal());
    let give_up = Instant::now() + HAND_OVER;
    let engine = loop {
        match Engine::start(home.clone()).await {
            Ok(engine) => break engine,
            Err(StartError::AlreadyRunning) if until_idle => return Ok(()),
            Err(StartError::AlreadyRunning) if Instant::now() < give_up => sleep(HAND_OVER / 60).await,
            Err(error) => return Err(ApiError::failed(error)),
        }
    };
    output::print(format!("Goal Loop is ready, with its data in {}", home.data.display()));
    select! {
        _ = signal => {}
        () = engine.idle(), if until_idle => {}
    }
    engine.shutdown().await;
    Ok(())
}
