//! A rough reading of shell text: enough to see which programs and files it names. Nothing is run.

/// Words that come before a command's program without being it.
const LEADERS: [&str; 17] = [
    "!", "{", "}", "if", "then", "elif", "else", "fi", "while", "until", "do", "done", "time", "exec", "env",
    "nice", "nohup",
];

pub struct Simple {
    /// The program, then its arguments. Never empty.
    pub words: Vec<String>,
    /// An assignment before it sets `PATH`.
    pub sets_path: bool,
}

/// The simple commands of a script, in order.
pub fn commands(script: &str) -> Vec<Simple> {
    pieces(script).iter().filter_map(|piece| simple(piece)).collect()
}

fn simple(piece: &str) -> Option<Simple> {
    let mut words = shlex::split(piece)?;
    let is_assignment = |word: &str| word.split_once('=').is_some_and(|(name, _)| is_name(name));
    let program = words.iter().position(|word| !LEADERS.contains(&word.as_str()) && !is_assignment(word));
    let sets_path = words[..program.unwrap_or(words.len())].iter().any(|word| word.starts_with("PATH="));
    match program {
        Some(program) => drop(words.drain(..program)),
        None if sets_path => words = vec!["export".into()],
        None => return None,
    }
    Some(Simple { words, sets_path })
}

fn is_name(word: &str) -> bool {
    !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Splits at the operators that are outside quotes and comments.
fn pieces(script: &str) -> Vec<String> {
    let (mut pieces, mut piece) = (Vec::new(), String::new());
    let mut quote = None;
    let mut chars = script.chars().filter(|c| *c != '\r');
    while let Some(c) = chars.next() {
        match (quote, c) {
            (None | Some('"'), '\\') => piece.extend([c].into_iter().chain(chars.next())),
            (None, '#') if piece.chars().last().is_none_or(char::is_whitespace) => {
                chars.find(|c| *c == '\n');
                pieces.push(std::mem::take(&mut piece));
            }
            (None, '&' | '|') if piece.ends_with(['<', '>']) => piece.push(c),
            (None, ';' | '&' | '|' | '(' | ')' | '`' | '\n') => pieces.push(std::mem::take(&mut piece)),
            _ => {
                if matches!(c, '\'' | '"') && quote.is_none_or(|open| open == c) {
                    quote = quote.xor(Some(c));
                }
                piece.push(c);
            }
        }
    }
    pieces.push(piece);
    pieces
}
