//! Answers from the person at the terminal.

use std::{
    io::{self, IsTerminal},
    thread,
};

use tokio::sync::{Mutex, oneshot};

use super::{Line, output};

/// The read in progress. It cannot be cancelled, so the next question takes it over.
static READING: Mutex<Option<oneshot::Receiver<Option<String>>>> = Mutex::const_new(None);

/// Whether a question can be both seen and answered.
pub fn is_attended() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// The next line, trimmed; None at the end of the input. Cancel safe.
pub async fn line() -> Option<String> {
    let mut reading = READING.lock().await;
    let read = reading.get_or_insert_with(|| {
        let (sender, receiver) = oneshot::channel();
        thread::spawn(move || sender.send(io::stdin().lines().next().and_then(Result::ok)));
        receiver
    });
    let line = read.await;
    *reading = None;
    Some(line.ok()??.trim().to_owned())
}

/// Forgets all that has been typed so far, so that it cannot answer the next question.
pub fn discard_typed() {
    goal_loop_platform::discard_typed_input();
    if let Ok(mut reading) = READING.try_lock() {
        reading.take_if(|read| read.try_recv().is_ok());
    }
}

pub fn yes_or_no(answer: &str) -> Option<bool> {
    match answer.to_lowercase().as_str() {
        "y" | "yes" => Some(true),
        "n" | "no" => Some(false),
        _ => None,
    }
}

/// Enter alone gives `default`, and the end of the input is a no.
pub async fn confirm(question: String, default: bool) -> bool {
    loop {
        output::prompt(Line::from(&question).dim(if default { " [Y/n] " } else { " [y/N] " }));
        let Some(answer) = line().await else {
            output::note("");
            return false;
        };
        if let Some(agreed) = yes_or_no(&answer).or(answer.is_empty().then_some(default)) {
            return agreed;
        }
    }
}
