//! The desktop's services: notifications and staying awake. Either may be absent, or hang.

#[cfg_attr(target_os = "linux", path = "dbus.rs")]
#[cfg_attr(not(target_os = "linux"), path = "native.rs")]
mod service;

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

const APP_NAME: &str = "Goal Loop";
const WHY_AWAKE: &str = "A loop is running";
const PATIENCE: Duration = Duration::from_secs(3);

/// Keeps the machine awake until it is dropped or this process dies. The display may still sleep.
#[derive(Debug)]
pub struct SleepLock {
    _release: mpsc::Sender<()>,
}

impl SleepLock {
    /// Blocks for 3 s at most. The error is for the user, and gives the cause and the remedy.
    pub fn acquire() -> Result<SleepLock, String> {
        let (answer, answered) = mpsc::channel();
        let (release, released) = mpsc::channel();
        // The thread stays, because Windows ties the lock to the thread that took it.
        thread::spawn(move || match service::stay_awake() {
            Ok(_lock) => {
                let _ = answer.send(Ok(()));
                let _ = released.recv();
            }
            Err(cause) => _ = answer.send(Err(cause)),
        });
        answered
            .recv_timeout(PATIENCE)
            .unwrap_or_else(|_| Err("The system's power service did not answer.".into()))
            .map(|()| SleepLock { _release: release })
            .map_err(|cause| {
                format!("{cause} If this machine sleeps when idle, turn that off while a loop runs.")
            })
    }
}

/// Shows a desktop notification, if there is a desktop. Blocks for 3 s at most.
pub fn notify(title: &str, body: &str) {
    let (title, body) = (shown(title, 120), shown(body, 500));
    let (answer, answered) = mpsc::channel();
    thread::spawn(move || answer.send(service::notify(&title, &body)));
    if let Err(cause) = answered.recv_timeout(PATIENCE).unwrap_or_else(|_| Err("no answer".into())) {
        tracing::debug!(cause, "no notification was shown");
    }
}

/// D-Bus refuses a NUL, and the XML of a Windows toast most other control characters.
fn shown(text: &str, limit: usize) -> String {
    let mut characters =
        text.chars().filter(|character| !character.is_control() || "\n\t".contains(*character));
    let mut shown: String = characters.by_ref().take(limit).collect();
    shown.extend(characters.next().map(|_| '…'));
    shown
}
