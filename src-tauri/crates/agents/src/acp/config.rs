//! Reads an agent's configuration, and writes our own layer of it. The user's files are never written.

use std::path::{Path, PathBuf};

use goal_loop_protocol::Env;
use serde_json::Value;

use crate::catalogue::{home, variable};
use crate::{Fault, Launch};

/// JSON with comments, as these agents read it.
pub(super) fn parse(text: &str) -> Option<Value> {
    json5::from_str(text.trim_start_matches('\u{feff}')).ok()
}

/// Null if the file is missing or does not parse.
pub(super) fn read(path: &Path) -> Value {
    std::fs::read_to_string(path).ok().and_then(|text| parse(&text)).unwrap_or_default()
}

/// The folder that a variable names, or else one in the home folder.
pub(super) fn folder(env: &Env, name: &str, in_home: &str) -> PathBuf {
    variable(env, name).map_or_else(|| home(env).unwrap_or_default().join(in_home), PathBuf::from)
}

/// Whether the user has a `.env` file, from which an agent may take its key.
pub(super) fn has_dotenv(agent_folder: &Path, env: &Env) -> bool {
    agent_folder.join(".env").exists() || home(env).is_some_and(|home| home.join(".env").exists())
}

/// Lays `layer` over `base`. Lists are joined.
pub(super) fn merge(base: &mut Value, layer: Value) {
    match (base, layer) {
        (Value::Object(base), Value::Object(layer)) => {
            for (key, value) in layer {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (Value::Array(base), Value::Array(layer)) => base.extend(layer),
        (base, layer) => *base = layer,
    }
}

/// Writes a file below the session's private folder, and returns its path.
pub(super) fn write(launch: &Launch, name: impl AsRef<Path>, content: &str) -> Result<String, Fault> {
    let path = launch.scratch.join(name);
    goal_loop_platform::create_private_dir(path.parent().unwrap_or(&launch.scratch))
        .and_then(|()| goal_loop_platform::write_private(&path, content.as_bytes()))
        .map_err(|error| Fault::delivery(format!("Could not write {}: {error}", path.display())))?;
    Ok(path.to_string_lossy().into())
}
