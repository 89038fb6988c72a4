//! Keeps from a reviewer what Gemini CLI would not read had it started in the project. No setting can say
//! that of another folder, so each read asks, and is answered here.

use std::path::Path;

use goal_loop_protocol::Env;
use serde_json::{Value, json};
use toml_edit::{DocumentMut, Table};

use super::account;
use crate::acp::config;
use crate::acp::ignored::Ignored;
use crate::json::Json;
use crate::{Fault, Launch, project};

const READING_TOOLS: [&str; 4] = ["read_file", "grep_search", "glob", "list_directory"];

pub(super) async fn find(launch: &Launch) -> Result<Ignored, Fault> {
    let layers =
        [account::user_settings(&launch.env), config::read(&launch.dir.join(".gemini/settings.json"))];
    let [users, projects] = layers.each_ref().map(|layer| &layer["context"]["fileFiltering"]);
    let custom = [users, projects].into_iter().flat_map(|layer| layer["customIgnoreFilePaths"].items());
    let files = custom.map(Json::text).chain([".geminiignore"]).map(String::from).collect();
    let is_respected = users["respectGitIgnore"] != false || projects["respectGitIgnore"] == true;
    Ignored::find(&launch.dir, files, is_respected && project::checkout(&launch.dir).is_some()).await
}

/// The user's policy rules that guard reading by its arguments, as denials. A reviewer's policy outranks theirs.
pub(super) fn users_denials(env: &Env) -> String {
    let files = std::fs::read_dir(account::folder(env).join("policies")).into_iter().flatten().flatten();
    let files =
        files.map(|file| file.path()).filter(|path| path.extension().is_some_and(|end| end == "toml"));
    let policies = files.filter_map(|path| std::fs::read_to_string(path).ok()?.parse::<DocumentMut>().ok());
    let denials = |policy: DocumentMut| -> Option<String> {
        Some(policy.get("rule")?.as_array_of_tables()?.iter().filter_map(denial).collect())
    };
    policies.filter_map(denials).collect()
}

fn denial(rule: &Table) -> Option<String> {
    rule.get("decision")?.as_str().filter(|decision| *decision != "allow")?;
    let (pattern, named) = (json!(rule.get("argsPattern")?.as_str()?), rule.get("toolName")?);
    let listed = named.as_array().into_iter().flatten().filter_map(|name| name.as_str());
    let named: Vec<_> = listed.chain(named.as_str()).collect();
    let tools: Vec<_> =
        READING_TOOLS.iter().filter(|tool| named.contains(tool) || named.contains(&"*")).collect();
    (!tools.is_empty()).then(|| {
        format!(
            "[[rule]]\ntoolName = {}\nargsPattern = {pattern}\ndecision = 'deny'\npriority = 999\n",
            json!(tools)
        )
    })
}

/// Whether to allow a call that asks to read. Gemini CLI has already refused what is outside its folders.
pub(super) fn may_read(call: &Value, ignored: &Ignored, dir: &Path) -> bool {
    let file = Path::new(call["locations"][0]["path"].text());
    let (Ok(file), Ok(dir)) = (file.canonicalize(), dir.canonicalize()) else {
        // It is told that there is no such file, which is a fact about the work.
        return file.is_absolute() && !file.exists();
    };
    !file.strip_prefix(dir).is_ok_and(|inner| ignored.covers(inner))
}
