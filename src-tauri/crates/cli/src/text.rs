//! Goals and messages from an argument, a file or standard input.

use std::{
    fs::File,
    io::{self, IsTerminal, Read},
    path::Path,
};

use goal_loop_protocol::{ApiError, ApiResult, MAX_TEXT_BYTES};

use crate::terminal::output;

/// A line end in UTF-16 is four bytes for one of text, and a byte order mark adds up to three.
const MAX_FILE_BYTES: usize = 4 * MAX_TEXT_BYTES + 3;

/// `what` names the text in errors. `-` stands for standard input in either place.
pub fn read(what: &str, argument: Option<&str>, file: Option<&Path>) -> ApiResult<String> {
    let text = match (argument, file) {
        (_, Some(file)) if file != Path::new("-") => {
            decode(what, &file.display().to_string(), File::open(file))?
        }
        (Some("-"), _) | (_, Some(_)) => {
            if io::stdin().is_terminal() {
                output::hint(format!("Type the {what}, then end the input (Ctrl-D, or Ctrl-Z on Windows)."));
            }
            decode(what, "standard input", Ok(io::stdin()))?
        }
        (Some(text), None) => text.into(),
        (None, None) => {
            return Err(ApiError::invalid(format!(
                "The {what} is missing. Give it in quotes, name a file with --file, or pass - to read \
                 standard input."
            )));
        }
    };
    match text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n").trim() {
        "" => Err(ApiError::invalid(format!("The {what} is empty. Say what the agent should do."))),
        text if text.len() > MAX_TEXT_BYTES => Err(too_long(what)),
        text => Ok(text.into()),
    }
}

fn decode(what: &str, name: &str, source: io::Result<impl Read>) -> ApiResult<String> {
    let mut bytes = Vec::new();
    source
        .and_then(|source| source.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| ApiError::invalid(format!("The {what} cannot be read from {name}: {error}.")))?;
    if bytes.len() > MAX_FILE_BYTES {
        return Err(too_long(what));
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed || text.contains('\0') {
        return Err(ApiError::invalid(format!(
            "The {what} in {name} is not UTF-8 text. Save it as UTF-8, and try again."
        )));
    }
    Ok(text.into_owned())
}

fn too_long(what: &str) -> ApiError {
    ApiError::invalid(format!(
        "The {what} is too long: the limit is {} kB. Put the details in a file in the folder, and name \
         that file in the {what}.",
        MAX_TEXT_BYTES / 1000
    ))
}
