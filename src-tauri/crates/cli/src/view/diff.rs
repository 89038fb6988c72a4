use goal_loop_protocol::{FileChange, ProofEdit, one_line};

use super::counted;
use crate::terminal::{Line, Tone, table};

/// A unified diff, line for line.
pub fn patch(text: &str) -> Line {
    let mut in_hunk = false;
    text.strip_suffix('\n').unwrap_or(text).split_inclusive('\n').fold(Line::new(), |patch, line| {
        let tone = match line.as_bytes()[0] {
            b'@' => Tone::Accent,
            b'+' if in_hunk => Tone::Good,
            b'-' if in_hunk => Tone::Bad,
            b' ' | b'\\' => Tone::Plain,
            _ => Tone::Bold,
        };
        in_hunk = tone != Tone::Bold;
        patch.toned(tone, line)
    })
}

pub fn stat(files: &[FileChange]) -> Vec<Line> {
    let row = |file: &FileChange| {
        let size = match file.binary {
            true => Line::new().dim("binary"),
            false => lines_changed(file.added, file.removed),
        };
        let path = Line::from(one_line(&file.path, 1000)).warning(match file.proof_edit {
            Some(ProofEdit::Test) => "  (an existing test)",
            Some(ProofEdit::Check) => "  (run by a check)",
            None => "",
        });
        [Line::new().dim(file.kind), size, path]
    };
    let mut lines = table(files.iter().map(row).collect());
    let (added, removed) = files.iter().fold((0, 0), |sum, file| (sum.0 + file.added, sum.1 + file.removed));
    lines.push(Line::from(counted(files.len(), "file")).plain(", ").then(lines_changed(added, removed)));
    lines
}

fn lines_changed(added: u64, removed: u64) -> Line {
    Line::new().good(format!("+{added}")).plain(" ").bad(format!("-{removed}"))
}
