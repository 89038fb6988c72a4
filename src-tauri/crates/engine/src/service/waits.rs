//! Waiting for a file or a command, at no cost.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use goal_loop_machine::{Input, WaitSpec, WaitTarget};
use goal_loop_protocol::tail;
use goal_loop_workspace::checks;
use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::Notify;
use tokio_util::task::AbortOnDropHandle;

use super::GoalLoopService;

/// Network and container mounts send no events, so a wait also looks for itself.
const LOOK_EVERY: Duration = Duration::from_millis(750);
const OUTPUT_BYTES: usize = 4000;

/// Hears of changes to one path, which need not exist yet.
pub struct PathWatch {
    touched: Arc<Notify>,
    _watcher: RecommendedWatcher,
}

impl PathWatch {
    pub fn new(path: &Path) -> notify::Result<Self> {
        // A link changes when its target does.
        let paths: Vec<PathBuf> = [path.into()].into_iter().chain(fs::canonicalize(path)).collect();
        let names: Vec<_> = paths.iter().filter_map(|path| path.file_name().map(ToOwned::to_owned)).collect();
        let touched = Arc::new(Notify::new());
        let signal = touched.clone();
        let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let is_ours =
                |path: &PathBuf| path.file_name().is_some_and(|name| names.iter().any(|ours| ours == name));
            if event.is_ok_and(|event| !event.kind.is_access() && event.paths.iter().any(is_ours)) {
                signal.notify_one();
            }
        })?;
        // Its folder is watched, because editors replace a file instead of writing to it.
        for folder in paths.iter().filter_map(|path| path.parent()) {
            watcher.watch(folder, RecursiveMode::NonRecursive)?;
        }
        Ok(Self { touched, _watcher: watcher })
    }

    pub async fn touched(&mut self) {
        self.touched.notified().await;
    }
}

/// Changes when the file does. None when there is no such file.
pub fn stamp(path: &Path) -> Option<String> {
    let metadata = fs::metadata(path).ok()?;
    Some(format!("{} {:?}", metadata.len(), metadata.modified().ok()))
}

async fn path_changed(path: &Path, before: Option<String>) -> &'static str {
    let mut watch = PathWatch::new(path).ok();
    loop {
        match (&before, stamp(path)) {
            (None, Some(_)) => return "has appeared",
            (Some(_), None) => return "has been removed",
            (Some(before), Some(now)) if *before != now => return "has changed",
            _ => {}
        }
        match &mut watch {
            Some(watch) => drop(tokio::time::timeout(LOOK_EVERY, watch.touched()).await),
            None => tokio::time::sleep(LOOK_EVERY).await,
        }
    }
}

impl GoalLoopService {
    pub(super) fn start_watch(&self, ticket: u64, wait: WaitSpec) -> AbortOnDropHandle<()> {
        let (handle, dir, env) = (self.handle(), self.record.dir().to_owned(), self.work_env());
        AbortOnDropHandle::new(tokio::spawn(async move {
            let outcome = match wait.target {
                WaitTarget::Path { path, stamp } => {
                    format!("{path} {}.", path_changed(&dir.join(&path), stamp).await)
                }
                WaitTarget::Command(command) => {
                    let result = checks::run(&command, &dir, &env, wait.timeout.duration()).await;
                    let status = if result.passed() { "exited 0".into() } else { result.describe() };
                    format!("`{command}` {status}. Its output:\n{}", tail(result.output.trim(), OUTPUT_BYTES))
                }
                // The machine keeps the time itself.
                WaitTarget::Time => return,
            };
            handle.feed(Input::Woken { ticket, news: format!("Your wait is over: {outcome}") });
        }))
    }
}
