//! The end of what a check printed, as plain text.

/// The most that a check's result holds of its output.
pub const MAX_OUTPUT_BYTES: usize = 16_000;

/// Colours and redrawn progress lines can make up most of the raw bytes.
const RAW_BYTES: usize = 16 * MAX_OUTPUT_BYTES;

const CUT: &str = "[earlier output left out]\n";

#[derive(Default)]
pub struct Tail {
    raw: Vec<u8>,
    cut: bool,
}

impl Tail {
    pub fn push(&mut self, bytes: &[u8]) {
        self.raw.extend_from_slice(bytes);
        if self.raw.len() > 2 * RAW_BYTES {
            self.raw.drain(..self.raw.len() - RAW_BYTES);
            self.cut = true;
        }
    }

    /// `note` is a last line of our own.
    pub fn into_text(self, note: Option<String>) -> String {
        let mut text: String = String::from_utf8_lossy(&self.raw).split_inclusive('\n').map(plain).collect();
        if let Some(note) = note {
            let gap = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
            text += &format!("{gap}[{note}]\n");
        }
        if !self.cut && text.len() <= MAX_OUTPUT_BYTES {
            return text;
        }
        let end = &text[text.ceil_char_boundary(text.len().saturating_sub(MAX_OUTPUT_BYTES - CUT.len()))..];
        // A line that was cut is dropped, unless it is most of what there is.
        let whole_lines =
            end.split_once('\n').map(|(_, rest)| rest).filter(|rest| rest.len() > end.len() / 2);
        format!("{CUT}{}", whole_lines.unwrap_or(end))
    }
}

/// A line as a terminal would leave it. Each is read alone, so that a broken escape hides no other.
fn plain(line: &str) -> String {
    let stripped = anstream::adapter::strip_str(line.trim_end_matches('\n')).to_string();
    let last_drawn = stripped.rsplit('\r').find(|drawn| !drawn.is_empty()).unwrap_or_default();
    let printable = last_drawn.chars().filter(|c| *c == '\t' || !c.is_control());
    printable.chain(line.ends_with('\n').then_some('\n')).collect()
}
