use std::time::Duration;

use goal_loop_engine::{Engine, StartError};
use goal_loop_protocol::{ApiError, ApiResult};
use tokio::{
    select,
    time::{Instant, sleep},
};

use crate::{connection::home, interruption::Interruption, terminal::output};

/// The background engine of the command before this one may be about to leave.
const HAND_OVER: Duration = Duration::from_secs(3);
/// One that has withdrawn its address is leaving, and may first have to end agents and sync its store.
const SHUTDOWN: Duration = Duration::from_secs(30);

/// The client that starts a background engine waits for the line, or for a quiet exit.
pub async fn serve(until_idle: bool) -> ApiResult<()> {
    let home = home()?;
    let mut interruption = Interruption::catch().await;
    let began = Instant::now();
    let may_leave = || began.elapsed() < if home.address_file().exists() { HAND_OVER } else { SHUTDOWN };
    let engine = loop {
        match Engine::start(home.clone(), async { goal_loop_platform::environment() }).await {
            Ok(engine) => break engine,
            Err(StartError::AlreadyRunning) if until_idle => return Ok(()),
            Err(StartError::AlreadyRunning) if may_leave() => sleep(HAND_OVER / 60).await,
            Err(error) => return Err(ApiError::failed(error)),
        }
    };
    output::print(format!("Goal Loop is ready, with its data in {}", home.data.display()));
    select! {
        () = interruption.next() => {}
        () = engine.idle(), if until_idle => {}
    }
    engine.shutdown().await;
    Ok(())
}
