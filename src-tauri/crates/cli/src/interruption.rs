use goal_loop_platform::shutdown_signal;
use tokio::task::{JoinHandle, yield_now};

/// Catches Ctrl-C and its kin from the moment it is made. Until then they end the process.
pub struct Interruption(JoinHandle<()>);

impl Interruption {
    pub async fn catch() -> Self {
        let signal = tokio::spawn(shutdown_signal());
        yield_now().await;
        Self(signal)
    }

    /// Cancel safe.
    pub async fn next(&mut self) {
        let _ = (&mut self.0).await;
        self.0 = tokio::spawn(shutdown_signal());
    }
}
