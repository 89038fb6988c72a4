//! What the native side needs to know about the sessions and the settings.

use std::collections::HashMap;
use std::sync::Mutex;

use goal_loop_client::Events;
use goal_loop_protocol::{Event, LoopView, SessionView, Settings, State, Theme, describe_state};
use tauri::{AppHandle, Manager};

use crate::{on_main, shortcut, tray};

#[derive(Clone, Default, PartialEq)]
pub struct Overview {
    /// Open loops and unseen endings, those that need a person first.
    pub loops: Vec<LoopLine>,
    pub live: usize,
    /// Sessions with a request that waits, or with a pause that nobody has seen.
    pub need_a_person: usize,
    pub unseen: usize,
    /// Something runs that the engine's end would interrupt.
    pub working: bool,
    pub settings: Settings,
}

#[derive(Clone, PartialEq)]
pub struct LoopLine {
    pub session: String,
    pub title: String,
    pub state: String,
}

#[derive(Default)]
pub struct Latest(Mutex<Overview>);

pub fn latest(app: &AppHandle) -> Overview {
    app.state::<Latest>().0.lock().unwrap().clone()
}

/// Keeps the overview current until the events end.
pub async fn follow(app: &AppHandle, mut events: Events) {
    let mut sessions = HashMap::new();
    let mut settings = Settings::default();
    while let Some(numbered) = events.next().await {
        match numbered.event {
            Event::Snapshot(snapshot) => {
                sessions =
                    snapshot.sessions.into_iter().map(|session| (session.id.clone(), session)).collect();
                settings = snapshot.settings.values;
            }
            Event::Session { session } => drop(sessions.insert(session.id.clone(), *session)),
            Event::Deleted { session } => drop(sessions.remove(&session)),
            Event::Settings { settings: view } => settings = view.values,
            _ => continue,
        }
        sessions.retain(|_, session| is_listed(session) || session.is_working());
        replace(app, Overview::of(sessions.values().collect(), settings.clone()));
    }
}

/// With no engine, nothing runs.
pub fn clear(app: &AppHandle) {
    replace(app, Overview::of(Vec::new(), latest(app).settings));
}

fn replace(app: &AppHandle, next: Overview) {
    let last = std::mem::replace(&mut *app.state::<Latest>().0.lock().unwrap(), next.clone());
    if last == next {
        return;
    }
    on_main(app, move |app| {
        if last.settings.theme != next.settings.theme {
            app.set_theme(native_theme(next.settings.theme));
        }
        tray::update(app, &next);
        shortcut::update(app);
    });
}

fn native_theme(theme: Theme) -> Option<tauri::Theme> {
    match theme {
        Theme::System => None,
        Theme::Light => Some(tauri::Theme::Light),
        Theme::Dark => Some(tauri::Theme::Dark),
    }
}

impl Overview {
    fn of(mut sessions: Vec<&SessionView>, settings: Settings) -> Self {
        sessions
            .sort_by_key(|session| (!needs_a_person(session), !session.has_live_loop(), -session.created_at));
        let count = |test: fn(&SessionView) -> bool| sessions.iter().filter(|session| test(session)).count();
        Self {
            loops: sessions
                .iter()
                .filter(|session| is_listed(session))
                .map(|session| line(session))
                .collect(),
            live: count(SessionView::has_live_loop),
            need_a_person: count(needs_a_person),
            unseen: count(|session| session.unseen),
            working: count(SessionView::is_working) > 0,
            settings,
        }
    }
}

fn is_listed(session: &SessionView) -> bool {
    session.has_open_loop() || session.unseen || !session.approvals.is_empty()
}

fn needs_a_person(session: &SessionView) -> bool {
    !session.approvals.is_empty() || (session.unseen && session.state() == Some(State::Paused))
}

fn line(session: &SessionView) -> LoopLine {
    let state = match &session.goal_loop {
        Some(goal_loop) if session.approvals.is_empty() => describe(goal_loop),
        _ => "needs an answer".into(),
    };
    LoopLine { session: session.id.clone(), title: session.title.clone(), state }
}

fn describe(LoopView { state, reason, iteration, cap, .. }: &LoopView) -> String {
    let words = describe_state(*state, *reason);
    if *state == State::Ended { words } else { format!("{words}, {iteration}/{cap}") }
}
