use std::sync::mpsc;
use std::thread;
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(3);

/// Shows a desktop notification, if there is a desktop. Blocks for 3 s at most.
pub fn notify(title: &str, body: &str) {
    let mut notification = notify_rust::Notification::new();
    notification.appname("Goal Loop").summary(title).body(body);
    let (answer, answered) = mpsc::channel();
    thread::spawn(move || answer.send(notification.show().map(drop).map_err(|error| error.to_string())));
    if let Ok(Err(error)) = answered.recv_timeout(PATIENCE) {
        tracing::debug!(%error, "no notification was shown");
    }
}
