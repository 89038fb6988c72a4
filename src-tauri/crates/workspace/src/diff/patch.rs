//! One file's part of a unified diff.
//!
//! The hunks are printed here, because `imara_diff`'s printer misnumbers one that starts on lines 5 to 7
//! and cannot stop at a limit.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, Hunk, InternedInput, Token};

use super::Change;
use crate::store::Mode;

/// No patch is shorter, because of its header.
pub const SHORTEST: usize = 50;

const CONTEXT: u32 = 3;

/// A larger file is treated as binary: comparing its lines would hold up the loop, and nobody reads them.
const MAX_TEXT_BYTES: usize = 8_000_000;

/// Git's test for a binary file looks this far for a NUL.
const SNIFF_BYTES: usize = 8000;

pub struct Comparison<'a> {
    old: &'a [u8],
    new: &'a [u8],
    /// None for a binary file.
    lines: Option<(InternedInput<&'a [u8]>, Diff)>,
}

impl<'a> Comparison<'a> {
    pub fn new(old: &'a [u8], new: &'a [u8]) -> Comparison<'a> {
        let is_text = |bytes: &[u8]| {
            bytes.len() <= MAX_TEXT_BYTES && !bytes[..bytes.len().min(SNIFF_BYTES)].contains(&0)
        };
        let lines = (is_text(old) && is_text(new)).then(|| {
            let input = InternedInput::new(old, new);
            let mut diff = Diff::compute(Algorithm::Myers, &input);
            diff.postprocess_lines(&input);
            (input, diff)
        });
        Comparison { old, new, lines }
    }

    pub fn is_binary(&self) -> bool {
        self.lines.is_none()
    }

    /// Lines added, and lines removed.
    pub fn line_counts(&self) -> (u64, u64) {
        self.lines
            .as_ref()
            .map_or((0, 0), |(_, diff)| (diff.count_additions().into(), diff.count_removals().into()))
    }

    /// Stops soon after it has passed `limit` bytes.
    pub fn patch(&self, change: &Change, limit: usize) -> String {
        // Git writes a swap of a file and a link as a deletion and an addition.
        if change
            .old
            .zip(change.new)
            .is_some_and(|(old, new)| (old.mode == Mode::Link) != (new.mode == Mode::Link))
        {
            return Comparison::new(self.old, b"").patch(&Change { new: None, ..change.clone() }, limit)
                + &Comparison::new(b"", self.new).patch(&Change { old: None, ..change.clone() }, limit);
        }
        let (a, b) = (label("a", &change.path), label("b", &change.path));
        let mut text = format!("diff --git {a} {b}\n");
        match [change.old, change.new].map(|item| item.map(|item| item.mode.to_git())) {
            [None, Some(new)] => text += &format!("new file mode {new:o}\n"),
            [Some(old), None] => text += &format!("deleted file mode {old:o}\n"),
            [Some(old), Some(new)] if old != new => text += &format!("old mode {old:o}\nnew mode {new:o}\n"),
            _ => {}
        }
        if self.old == self.new {
            return text;
        }
        let (a, b) = (change.old.map_or("/dev/null", |_| &a), change.new.map_or("/dev/null", |_| &b));
        let Some((input, diff)) = &self.lines else {
            return text + &format!("Binary files {a} and {b} differ\n");
        };
        text += &format!("--- {a}\n+++ {b}\n");
        let mut printer = Printer { input, text, limit };
        let hunks: Vec<Hunk> = diff.hunks().collect();
        for near in hunks.chunk_by(|one, next| next.before.start - one.before.end <= 2 * CONTEXT) {
            printer.hunks(near);
        }
        printer.text
    }
}

/// A name with a line end in it must not pass for part of the diff.
fn label(side: &str, path: &str) -> String {
    let label = format!("{side}/{path}");
    if label.contains(|c: char| c.is_control() || c == '"' || c == '\\') {
        format!("{label:?}")
    } else {
        label
    }
}

struct Printer<'a> {
    input: &'a InternedInput<&'a [u8]>,
    text: String,
    limit: usize,
}

impl Printer<'_> {
    /// Prints changes that are near enough to share their context.
    fn hunks(&mut self, hunks: &[Hunk]) {
        let ([first, ..], [.., last]) = (hunks, hunks) else { return };
        if self.text.len() > self.limit {
            return;
        }
        let (old, new) = (&self.input.before, &self.input.after);
        let lead = first.before.start.min(CONTEXT);
        let trail = (old.len() as u32 - last.before.end).min(CONTEXT);
        let before = first.before.start - lead..last.before.end + trail;
        let after = first.after.start - lead..last.after.end + trail;
        let span =
            |lines: &Range<u32>| format!("{},{}", lines.start + u32::from(!lines.is_empty()), lines.len());
        self.text += &format!("@@ -{} +{} @@\n", span(&before), span(&after));
        let mut at = before.start;
        for hunk in hunks {
            self.lines(' ', old, at..hunk.before.start);
            self.lines('-', old, hunk.before.clone());
            self.lines('+', new, hunk.after.clone());
            at = hunk.before.end;
        }
        self.lines(' ', old, at..before.end);
    }

    fn lines(&mut self, sign: char, side: &[Token], range: Range<u32>) {
        for token in &side[range.start as usize..range.end as usize] {
            if self.text.len() > self.limit {
                return;
            }
            let line = self.input.interner[*token];
            self.text.push(sign);
            self.text += &String::from_utf8_lossy(line);
            if !line.ends_with(b"\n") {
                self.text += "\n\\ No newline at end of file\n";
            }
        }
    }
}
