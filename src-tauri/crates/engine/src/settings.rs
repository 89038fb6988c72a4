//! `settings.toml`: read live, and written without losing its comments.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};

use goal_loop_platform::{self as platform, Home};
use goal_loop_protocol::{ApiError, ApiResult, Settings, SettingsView, Span};
use serde::Serialize;
use tokio::sync::watch;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use crate::{
    context::{Context, lock},
    service::PathWatch,
};

/// An editor may empty the file before it writes it.
const SETTLE: Duration = Duration::from_millis(50);

pub struct SettingsFile {
    path: PathBuf,
    /// A copy of the last text that parsed, so that a typo cannot lift a limit across a restart.
    last_good: PathBuf,
    current: watch::Sender<Arc<SettingsView>>,
    turn: Mutex<()>,
}

impl SettingsFile {
    pub fn open(home: &Home) -> Self {
        let (path, last_good) = (home.settings_file(), home.data.join("settings.last-good"));
        let values = read(&last_good).and_then(|text| parse(&text)).unwrap_or_default();
        let view = SettingsView { values, path: path.to_string_lossy().into(), error: None };
        let file =
            Self { path, last_good, current: watch::Sender::new(Arc::new(view)), turn: Mutex::default() };
        file.reload();
        file
    }

    pub fn get(&self) -> Arc<SettingsView> {
        self.current.borrow().clone()
    }

    pub fn changes(&self) -> watch::Receiver<Arc<SettingsView>> {
        self.current.subscribe()
    }

    pub fn reload(&self) {
        let _turn = lock(&self.turn);
        let mut view = SettingsView::clone(&self.get());
        match read(&self.path).and_then(|text| Ok((parse(&text)?, text))) {
            Ok((values, text)) => {
                if values != view.values {
                    let _ = platform::write_private(&self.last_good, text.as_bytes());
                }
                (view.values, view.error) = (values, None);
            }
            Err(cause) => {
                view.error = Some(format!("{}: {cause} The last good values stay in force.", view.path))
            }
        }
        if view != *self.get() {
            self.current.send_replace(Arc::new(view));
        }
    }

    pub fn set(&self, key: &str, value: &serde_json::Value) -> ApiResult<SettingsView> {
        {
            let _turn = lock(&self.turn);
            let unreadable =
                |cause| ApiError::refused(format!("Mend {} first: {cause}", self.path.display()));
            let text = read(&self.path).map_err(unreadable)?;
            let mut document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
                unreadable(at_line(&text, error.span(), error.message()))
            })?;
            put(document.as_table_mut(), key, value)?;
            let text = document.to_string();
            parse(&text).map_err(|cause| ApiError::invalid(format!("{key} was not changed: {cause}")))?;
            // Through a link, so that settings kept among dotfiles stay linked.
            let target = fs::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone());
            platform::write_private(&target, text.as_bytes()).map_err(ApiError::failed)?;
        }
        self.reload();
        Ok(SettingsView::clone(&self.get()))
    }
}

pub async fn watch(context: Arc<Context>) {
    let _ = platform::create_private_dir(&context.home.config);
    match PathWatch::new(&context.settings.path) {
        Ok(mut file) => loop {
            context.settings.reload();
            file.touched().await;
            tokio::time::sleep(SETTLE).await;
        },
        Err(error) => tracing::warn!(%error, "settings are read only when a command arrives"),
    }
}

fn read(path: &Path) -> Result<String, String> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        Err(error) if error.kind() == io::ErrorKind::InvalidData => {
            Err("it is not UTF-8. Save it as UTF-8.".into())
        }
        other => other.map_err(|error| format!("{error}.")),
    }
}

fn at_line(text: &str, span: Option<std::ops::Range<usize>>, message: &str) -> String {
    let message = message.trim().trim_end_matches('.');
    let message = message.replace("a nonzero u32", "a whole number above 0").replace("u32", "a whole number");
    match span.and_then(|span| text.get(..span.start)) {
        Some(before) => format!("line {}: {message}.", before.matches('\n').count() + 1),
        None => format!("{message}."),
    }
}

fn parse(text: &str) -> Result<Settings, String> {
    let settings =
        toml_edit::de::from_str(text).map_err(|error| at_line(text, error.span(), error.message()))?;
    let Some((key, fault)) = find_fault(&settings) else { return Ok(settings) };
    let document = toml_edit::Document::parse(text).ok();
    let item =
        document.as_ref().and_then(|all| key.iter().try_fold(all.as_item(), |item, part| item.get(part)));
    Err(at_line(text, item.and_then(Item::span), &format!("{} {fault}", key.join("."))))
}

/// A value of the right type that cannot work, with its key.
fn find_fault(settings: &Settings) -> Option<(Vec<&str>, &'static str)> {
    let timing = &settings.timing;
    let is_zero = |span: Span| span.0 == 0;
    let zeros = [
        (vec!["max_time"], is_zero(settings.max_time)),
        (vec!["max_tokens"], settings.max_tokens.0 == 0),
        (vec!["max_cost"], settings.max_cost.0 == 0.0),
        (vec!["timing", "retry_first"], is_zero(timing.retry_first)),
        (vec!["timing", "retry_longest"], is_zero(timing.retry_longest)),
        (vec!["timing", "silence"], is_zero(timing.silence)),
        (vec!["timing", "tool_silence"], is_zero(timing.tool_silence)),
        (vec!["timing", "check_timeout"], is_zero(timing.check_timeout)),
    ];
    if let Some((key, _)) = zeros.into_iter().find(|(_, is_zero)| *is_zero) {
        return Some((key, "must be more than 0"));
    }
    let is_known =
        |name: &str| name.is_empty() || goal_loop_agents::names(settings).any(|known| known == name);
    let named = [("agent", &settings.agent), ("reviewer", &settings.reviewer)].into_iter();
    let mut named = named.chain(settings.fallback.iter().map(|name| ("fallback", name)));
    if let Some((key, _)) = named.find(|(_, name)| !is_known(name)) {
        return Some((vec![key], "must be one of the names that `goal-loop agents` lists"));
    }
    let is_web = |url: reqwest::Url| matches!(url.scheme(), "http" | "https");
    if !settings.webhook.is_empty() && !settings.webhook.parse().is_ok_and(is_web) {
        return Some((vec!["webhook"], "must be an http or https address"));
    }
    let (name, _) =
        settings.agents.iter().find(|(_, agent)| agent.command.first().is_none_or(String::is_empty))?;
    Some((vec!["agents", name, "command"], "must name a program"))
}

fn put(table: &mut dyn TableLike, key: &str, value: &serde_json::Value) -> ApiResult<()> {
    if let Some((first, rest)) = key.split_once('.') {
        let inner = table.entry(first).or_insert_with(|| {
            let mut inner = Table::new();
            inner.set_implicit(true);
            Item::Table(inner)
        });
        let inner =
            inner.as_table_like_mut().ok_or_else(|| ApiError::invalid(format!("{first} is not a table.")))?;
        return put(inner, rest, value);
    }
    if value.is_null() {
        table.remove(key);
        return Ok(());
    }
    let mut value = value
        .serialize(toml_edit::ser::ValueSerializer::new())
        .map_err(|error| ApiError::invalid(error.to_string()))?;
    match table.get_mut(key) {
        Some(Item::Value(old)) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        _ => drop(table.insert(key, Item::Value(value))),
    }
    Ok(())
}
