//! The peek: hold the shortcut to glance without losing focus, tap it to keep the window.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde::Serialize;
use tauri::{AppHandle, Manager, PhysicalPosition, WebviewWindow};

use crate::{log_failure, pages, shortcut, window};

/// A longer press is a hold.
const LONGEST_TAP: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Hidden,
    Held,
    Kept,
}

#[derive(Clone, Copy)]
pub enum Input {
    KeyDown,
    /// With the length of the press, if the sender knows it better than the time of arrival tells.
    KeyUp(Option<Duration>),
    Toggle,
    Hide,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Phase {
    #[default]
    Hidden,
    Held {
        since: Instant,
    },
    Kept,
}

impl Phase {
    fn after(self, input: Input, now: Instant) -> Self {
        match (self, input) {
            (_, Input::Hide) | (Self::Kept, Input::KeyDown | Input::Toggle) => Self::Hidden,
            (_, Input::Toggle) => Self::Kept,
            (Self::Hidden, Input::KeyDown) => Self::Held { since: now },
            (Self::Held { since }, Input::KeyUp(length)) => match length.unwrap_or(now - since) {
                length if length <= LONGEST_TAP => Self::Kept,
                _ => Self::Hidden,
            },
            _ => self,
        }
    }

    fn mode(self) -> Mode {
        match self {
            Self::Hidden => Mode::Hidden,
            Self::Held { .. } => Mode::Held,
            Self::Kept => Mode::Kept,
        }
    }
}

#[derive(Default)]
pub struct Peek(Mutex<Phase>);

pub fn mode(app: &AppHandle) -> Mode {
    app.state::<Peek>().0.lock().unwrap().mode()
}

/// May be called from any thread. The input is timed here, so a busy main thread cannot turn a tap
/// into a hold.
pub fn send(app: &AppHandle, input: Input) {
    let peek = app.state::<Peek>();
    let mut phase = peek.0.lock().unwrap();
    let next = phase.after(input, Instant::now());
    let changed = std::mem::replace(&mut *phase, next) != next;
    drop(phase);
    if changed {
        crate::on_main(app, present);
    }
}

/// Makes the window match the mode.
pub fn present(app: &AppHandle) {
    pages::publish(app);
    match app.get_webview_window(window::PEEK) {
        Some(window) => log_failure("present the peek", show_as(&window, mode(app))),
        None => window::prepare_peek(app),
    }
    shortcut::update(app);
}

fn show_as(window: &WebviewWindow, mode: Mode) -> tauri::Result<()> {
    if mode == Mode::Hidden {
        return window.hide();
    }
    if !window.is_visible()? {
        log_failure("place the peek", place(window));
    }
    window.set_focusable(mode == Mode::Kept)?;
    if mode == Mode::Kept { window::raise(window) } else { window.show() }
}

/// High in the middle of the screen that the pointer is on.
fn place(window: &WebviewWindow) -> tauri::Result<()> {
    let pointer = window.cursor_position()?;
    let Some(monitor) = window.monitor_from_point(pointer.x, pointer.y)?.or(window.primary_monitor()?) else {
        return Ok(());
    };
    let area = monitor.work_area();
    let width = window::PEEK_SIZE.0 * monitor.scale_factor();
    window.set_position(PhysicalPosition::new(
        f64::from(area.position.x) + (f64::from(area.size.width) - width) / 2.0,
        f64::from(area.position.y) + f64::from(area.size.height) / 6.0,
    ))
}

#[cfg(test)]
mod tests {
    use super::{Input::*, *};

    /// The mode after each input, given with its time in milliseconds.
    fn modes<const N: usize>(inputs: [(Input, u64); N]) -> [Mode; N] {
        let (start, mut phase) = (Instant::now(), Phase::Hidden);
        inputs.map(|(input, at)| {
            phase = phase.after(input, start + Duration::from_millis(at));
            phase.mode()
        })
    }

    #[test]
    fn a_tap_keeps_it_and_the_next_tap_closes_it() {
        assert_eq!(
            modes([(KeyDown, 0), (KeyUp(None), 80), (KeyDown, 900), (KeyUp(None), 950)]),
            [Mode::Held, Mode::Kept, Mode::Hidden, Mode::Hidden]
        );
    }

    #[test]
    fn key_repeat_does_not_turn_a_hold_into_a_tap() {
        assert_eq!(
            modes([(KeyDown, 0), (KeyDown, 900), (KeyUp(None), 950)]),
            [Mode::Held, Mode::Held, Mode::Hidden]
        );
    }

    #[test]
    fn a_tap_whose_release_arrives_late_is_still_a_tap() {
        let release = KeyUp(Some(Duration::from_millis(80)));
        assert_eq!(modes([(KeyDown, 0), (release, 900)]), [Mode::Held, Mode::Kept]);
    }

    #[test]
    fn a_release_after_hiding_does_not_bring_it_back() {
        assert_eq!(
            modes([(KeyDown, 0), (Hide, 10), (KeyUp(None), 20)]),
            [Mode::Held, Mode::Hidden, Mode::Hidden]
        );
    }
}
