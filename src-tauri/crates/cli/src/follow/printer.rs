//! Prints each transcript entry once, although entries grow, change and may arrive twice.

use std::collections::BTreeMap;

use goal_loop_protocol::{Entry, EntryBody, Reason, State, ToolKind, ToolStatus};

use crate::{terminal::output, view};

/// How many entries are remembered, to tell a repeat from a change.
const REMEMBERED: usize = 1000;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Format {
    Json,
    /// Leaves out the states that the command shows itself: a request, and how the loop came to rest.
    Progress,
    #[default]
    Log,
    Verbose,
}

#[derive(Default)]
pub struct Printer {
    format: Format,
    newest: u64,
    recent: BTreeMap<u64, Known>,
    /// The text entry whose end has not been printed.
    growing: Option<u64>,
}

struct Known {
    entry: Entry,
    /// Bytes of a text entry that have been printed.
    printed: usize,
    /// Its length in UTF-16 units, which the engine's offsets count.
    units: usize,
}

impl Printer {
    /// Prints the entries after `newest`.
    pub fn new(format: Format, newest: u64) -> Self {
        Self { format, newest, ..Self::default() }
    }

    pub fn newest(&self) -> u64 {
        self.newest
    }

    pub fn entry(&mut self, mut entry: Entry) {
        let id = entry.id;
        let is_new = id > self.newest;
        self.newest = self.newest.max(id);
        if let Some(text) = text_of(&mut entry).map(std::mem::take) {
            if is_new {
                self.remember(entry);
            }
            return self.text(id, 0, &text);
        }
        let known = self.recent.get(&id).map(|known| &known.entry);
        if known.is_some_and(|known| known == &entry || is_running(&entry) && !is_running(known)) {
            return;
        }
        let is_subagent = matches!(&entry.body, EntryBody::Tool(call) if call.tool == ToolKind::Subagent);
        if is_new || !is_running(&entry) {
            self.flush();
        }
        // A tool is printed when it ends, but a subagent must also come before its own entries.
        if !is_running(&entry) || is_subagent && is_new {
            self.print(&entry);
        }
        self.remember(entry);
    }

    /// Adds the part of `more` that is new, and prints the lines that it completes.
    pub fn text(&mut self, id: u64, offset: u64, more: &str) {
        let Some(known) = self.recent.get_mut(&id) else { return };
        let mut units = offset as usize;
        let mut added = String::new();
        for character in more.chars() {
            if units >= known.units {
                added.push(character);
            }
            units += character.len_utf16();
        }
        let Some(text) = text_of(&mut known.entry).filter(|_| !added.is_empty()) else { return };
        text.push_str(&added);
        known.units = units;
        if self.growing != Some(id) {
            self.flush();
            self.growing = Some(id);
        }
        if self.format != Format::Json && added.contains('\n') {
            self.print_text(id, |rest| rest.rfind('\n').map_or(0, |end| end + 1));
        }
    }

    /// Prints the end of the text that was still growing.
    pub fn flush(&mut self) {
        if let Some(id) = self.growing.take() {
            self.print_text(id, str::len);
        }
    }

    /// Prints all that has been held back, for a command that will not wait for more.
    pub fn finish(&mut self) {
        self.flush();
        self.running().for_each(|entry| self.print(entry));
    }

    /// The title of the latest tool that has not ended.
    pub fn running_tool(&self) -> Option<&str> {
        match &self.running().next_back()?.body {
            EntryBody::Tool(call) => Some(&call.title),
            _ => None,
        }
    }

    fn running(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.recent.values().map(|known| &known.entry).filter(|entry| is_running(entry))
    }

    fn remember(&mut self, entry: Entry) {
        self.recent.insert(entry.id, Known { entry, printed: 0, units: 0 });
        if self.recent.len() > REMEMBERED {
            self.recent.pop_first();
        }
    }

    fn print_text(&mut self, id: u64, length: impl Fn(&str) -> usize) {
        let Some(Known { entry, printed, .. }) = self.recent.get_mut(&id) else { return };
        if self.format == Format::Json {
            return output::json(entry);
        }
        let (EntryBody::Assistant { text } | EntryBody::Thinking { text }) = &entry.body else { return };
        let rest = &text[*printed..];
        let part = &rest[..length(rest)];
        *printed += part.len();
        output::print_all(view::entry::prose(entry, part, self.format == Format::Verbose));
    }

    fn print(&self, entry: &Entry) {
        match (self.format, &entry.body) {
            (Format::Json, _) => output::json(entry),
            (Format::Progress, EntryBody::State { state: State::Paused | State::Ended, .. }) => {}
            (Format::Progress, EntryBody::State { reason: Some(Reason::Approval), .. }) => {}
            (format, _) => output::print_all(view::entry::entry(entry, format == Format::Verbose)),
        }
    }
}

fn text_of(entry: &mut Entry) -> Option<&mut String> {
    match &mut entry.body {
        EntryBody::Assistant { text } | EntryBody::Thinking { text } => Some(text),
        _ => None,
    }
}

fn is_running(entry: &Entry) -> bool {
    matches!(&entry.body, EntryBody::Tool(call) if call.status == ToolStatus::Running)
}
