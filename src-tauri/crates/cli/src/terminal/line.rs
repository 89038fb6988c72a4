use std::fmt::{Display, Write};

use console::{Style, measure_text_width};

/// A column any narrower reads worse than the terminal's own wrapping.
const NARROWEST: usize = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Dim,
    Bold,
    Good,
    Warning,
    Bad,
    Accent,
}

/// Text to print, in which every character that a terminal would obey has been made visible.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Line(Vec<(Tone, String)>);

macro_rules! tones {
    ($($method:ident: $tone:ident),*) => {$(
        pub fn $method(self, text: impl Display) -> Self {
            self.toned(Tone::$tone, text)
        }
    )*};
}

impl Line {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn toned(mut self, tone: Tone, text: impl Display) -> Self {
        self.0.push((tone, visible(text.to_string())));
        self
    }

    tones!(plain: Plain, dim: Dim, bold: Bold, good: Good, warning: Warning, bad: Bad, accent: Accent);

    pub fn then(mut self, rest: Line) -> Self {
        self.0.extend(rest.0);
        self
    }

    /// Indents the lines after the first, so that foreign text never passes for one of our own lines.
    pub fn hanging(mut self, columns: usize) -> Self {
        for (_, text) in self.0.iter_mut().filter(|(_, text)| text.contains('\n')) {
            *text = text.replace('\n', &format!("\n{:columns$}", ""));
        }
        self
    }

    pub fn indented(self, columns: usize) -> Self {
        Self::new().plain(" ".repeat(columns)).then(self.hanging(columns))
    }

    /// Puts a bar before every line.
    pub fn quoted(self) -> Self {
        let mut quoted = Self::new().dim("│ ");
        for (tone, text) in self.0 {
            for line in text.split_inclusive('\n') {
                quoted = quoted.toned(tone, line).dim(if line.ends_with('\n') { "│ " } else { "" });
            }
        }
        quoted
    }

    /// On a terminal, breaks between words to leave room for an indent of `margin`.
    pub fn fitted(self, margin: usize) -> Self {
        match super::output::width() {
            Some(width) if width >= margin + NARROWEST => self.wrapped(width - margin),
            _ => self,
        }
    }

    fn wrapped(mut self, width: usize) -> Self {
        let mut column = 0;
        for (_, text) in &mut self.0 {
            let mut wrapped = String::new();
            for word in text.split_inclusive([' ', '\n']) {
                let length = measure_text_width(word.trim_end());
                if column > 0 && length > 0 && column + length >= width {
                    wrapped.push('\n');
                    column = 0;
                }
                wrapped.push_str(word);
                column = if word.ends_with('\n') { 0 } else { column + measure_text_width(word) };
            }
            *text = wrapped;
        }
        self
    }

    pub(super) fn render(&self, colour: bool) -> String {
        if !colour {
            return self.0.iter().map(|(_, text)| text.as_str()).collect();
        }
        let mut rendered = String::new();
        for (tone, text) in self.0.iter().filter(|(_, text)| !text.is_empty()) {
            let style = Style::new().force_styling(true);
            let style = match tone {
                Tone::Plain => style,
                Tone::Dim => style.dim(),
                Tone::Bold => style.bold(),
                Tone::Good => style.green(),
                Tone::Warning => style.yellow(),
                Tone::Bad => style.red(),
                Tone::Accent => style.cyan(),
            };
            let _ = write!(rendered, "{}", style.apply_to(text));
        }
        rendered
    }

    fn width(&self) -> usize {
        self.0.iter().map(|(_, text)| measure_text_width(text)).sum()
    }
}

impl<T: AsRef<str>> From<T> for Line {
    fn from(text: T) -> Self {
        Self::new().plain(text.as_ref())
    }
}

/// Pads every column but the last to its widest cell.
pub fn table<const N: usize>(rows: Vec<[Line; N]>) -> Vec<Line> {
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    let join = |row: [Line; N]| {
        let (mut line, mut start) = (Line::new(), 0);
        for (column, cell) in row.into_iter().enumerate() {
            let cell = if column + 1 == N { cell.fitted(start) } else { cell };
            let padding = " ".repeat(start.saturating_sub(line.width()));
            line = line.plain(padding).then(cell.hanging(start));
            start += widths[column] + 2;
        }
        line
    };
    rows.into_iter().map(join).collect()
}

/// Controls move the cursor or begin an escape, and direction overrides reorder what a person reads.
pub(super) fn is_obeyed(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn visible(text: String) -> String {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\n')) {
        return text;
    }
    let mut shown = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\n' | '\t' => shown.push(character),
            '\r' if characters.peek() == Some(&'\n') => shown.push(character),
            _ if is_obeyed(character) => shown.extend(character.escape_default()),
            _ => shown.push(character),
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_what_a_terminal_would_obey() {
        let line = Line::from("a\x1b]0;title\x07 b\u{9b}2J c\rd \u{202e}e\r\n\té");
        assert_eq!(line.render(true), "a\\u{1b}]0;title\\u{7} b\\u{9b}2J c\\rd \\u{202e}e\r\n\té");
    }

    #[test]
    fn wraps_between_words_and_keeps_a_long_one_whole() {
        let line = Line::from("one two ").bold("three /a/very/long/path\nx").wrapped(10);
        assert_eq!(line.render(false), "one two \nthree \n/a/very/long/path\nx");
    }

    #[test]
    fn aligns_columns_by_their_width_on_screen() {
        let rows = table(vec![["日本".into(), "one\ntwo".into()], ["a".into(), "three".into()]]);
        let rendered: Vec<_> = rows.iter().map(|row| row.render(false)).collect();
        assert_eq!(rendered, ["日本  one\n      two", "a     three"]);
    }
}
