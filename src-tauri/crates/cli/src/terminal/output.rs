//! Results go to standard output; hints, questions and errors go to standard error.

use std::{
    cell::RefCell,
    env,
    io::{self, ErrorKind, IsTerminal, Write},
    sync::{
        LazyLock, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use console::{Term, colors_enabled, colors_enabled_stderr, truncate_str};
use goal_loop_protocol::{ApiError, ApiResult};
use serde::Serialize;

use super::line::{Line, is_obeyed};

static WRITE_ERROR: OnceLock<io::Error> = OnceLock::new();
static PROGRESS_SHOWN: AtomicBool = AtomicBool::new(false);

thread_local! {
    static GATHERED: RefCell<Option<Vec<u8>>> = const { RefCell::new(None) };
}

/// Gathers what `print` prints, since a write for each line takes longer than making the line.
pub fn in_one_write(print: impl FnOnce()) {
    GATHERED.set(Some(Vec::new()));
    print();
    write(&GATHERED.take().unwrap_or_default());
}

pub fn print(line: impl Into<Line>) {
    write((line.into().render(colors_enabled()) + "\n").as_bytes());
}

pub fn print_all(lines: impl IntoIterator<Item = Line>) {
    let text: String = lines.into_iter().map(|line| line.render(colors_enabled()) + "\n").collect();
    write(text.as_bytes());
}

/// One line of JSON, which also escapes the characters that JSON allows but a terminal would obey.
pub fn json(value: &impl Serialize) {
    let mut text = String::new();
    for character in serde_json::to_string(value).expect("wire types serialize").chars() {
        match is_obeyed(character) {
            true => text += &format!("\\u{:04x}", u32::from(character)),
            false => text.push(character),
        }
    }
    write((text + "\n").as_bytes());
}

/// Only for text that this program made itself.
pub fn write(bytes: &[u8]) {
    if GATHERED
        .with_borrow_mut(|gathered| gathered.as_mut().map(|all| all.extend_from_slice(bytes)))
        .is_some()
    {
        return;
    }
    clear_progress();
    let mut stdout = io::stdout().lock();
    if let Err(error) = stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        let _ = WRITE_ERROR.set(error);
    }
}

pub fn note(line: impl Into<Line>) {
    prompt(line.into().plain("\n"));
}

pub fn hint(text: impl std::fmt::Display) {
    note(Line::new().dim(text));
}

pub fn warn(text: impl std::fmt::Display) {
    note(Line::new().warning("warning: ").plain(text));
}

/// Leaves the cursor at the end of the line.
pub fn prompt(line: Line) {
    clear_progress();
    let _ = io::stderr().write_all(line.render(colors_enabled_stderr()).as_bytes());
}

/// Whether standard output is a terminal that can redraw a line.
pub fn is_live() -> bool {
    io::stdout().is_terminal() && env::var_os("TERM").is_none_or(|term| term != "dumb")
}

/// None in a pipe, where nothing is cut to fit.
pub fn width() -> Option<usize> {
    static IS_TERMINAL: LazyLock<bool> = LazyLock::new(|| io::stdout().is_terminal());
    IS_TERMINAL.then(|| Term::stdout().size_checked())?.map(|(_, columns)| columns.into())
}

/// Draws a line that the next output replaces.
pub fn progress(line: &Line) {
    // A line that wraps cannot be taken back, so there is room left for an echoed ^C.
    let columns = width().unwrap_or(80).saturating_sub(3).max(1);
    write(truncate_str(&line.render(colors_enabled()), columns, "…").as_bytes());
    PROGRESS_SHOWN.store(true, Relaxed);
}

fn clear_progress() {
    if PROGRESS_SHOWN.swap(false, Relaxed) {
        let _ = Term::stdout().clear_line();
    }
}

/// Nobody reads standard output any more.
pub fn is_closed() -> bool {
    WRITE_ERROR.get().is_some()
}

/// A reader that has seen enough is no failure, but a full disk is.
pub fn check() -> ApiResult<()> {
    match WRITE_ERROR.get() {
        Some(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(ApiError::failed(format!("The output could not be written: {error}.")))
        }
        _ => Ok(()),
    }
}
