/// Resolves on Ctrl-C, SIGTERM or SIGHUP. Under `nohup`, SIGHUP stays ignored.
#[cfg(unix)]
pub async fn shutdown_signal() {
    use tokio::signal::unix::{SignalKind, signal};

    async fn received(kind: SignalKind) -> Option<()> {
        signal(kind).ok()?.recv().await
    }
    tokio::select! {
        Some(()) = received(SignalKind::interrupt()) => {}
        Some(()) = received(SignalKind::terminate()) => {}
        Some(()) = received(SignalKind::hangup()), if !is_ignored(libc::SIGHUP) => {}
        else => std::future::pending().await,
    }
}

#[cfg(unix)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and a null new action only reads the present one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Resolves on Ctrl-C or Ctrl-Break, or when the console closes or the system shuts down.
#[cfg(windows)]
pub async fn shutdown_signal() {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};

    tokio::select! {
        Some(()) = async { ctrl_c().ok()?.recv().await } => {}
        Some(()) = async { ctrl_break().ok()?.recv().await } => {}
        Some(()) = async { ctrl_close().ok()?.recv().await } => {}
        Some(()) = async { ctrl_shutdown().ok()?.recv().await } => {}
        else => std::future::pending().await,
    }
}
