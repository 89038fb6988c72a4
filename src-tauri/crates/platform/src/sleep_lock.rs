use std::sync::mpsc;
use std::thread;
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(3);

/// Keeps the machine awake until it is dropped or this process dies. The display may still sleep.
#[derive(Debug)]
pub struct SleepLock {
    _release: mpsc::Sender<()>,
}

impl SleepLock {
    /// Blocks for 3 s at most. The error is a sentence for the user.
    pub fn acquire() -> Result<SleepLock, String> {
        let (answer, answered) = mpsc::channel();
        let (release, released) = mpsc::channel();
        // Windows ties the lock to the thread that took it, and a D-Bus service may never answer.
        thread::spawn(move || {
            let lock = keepawake::Builder::default()
                .idle(true)
                .sleep(cfg!(target_os = "linux"))
                .app_name("Goal Loop")
                .reason("A loop is running")
                .create();
            let _ = answer.send(lock.as_ref().map(|_| ()).map_err(|error| error.to_string()));
            if lock.is_ok() {
                let _ = released.recv();
            }
        });
        match answered.recv_timeout(PATIENCE) {
            Ok(Ok(())) => Ok(SleepLock { _release: release }),
            Ok(Err(cause)) => Err(cause),
            Err(_) => Err("The system's power service did not answer.".into()),
        }
    }
}
