//! Keeps from a reviewer what Qwen Code would not read had it started in the project.

use std::path::{Component, Path};

use serde_json::{Value, json};

use super::account;
use crate::acp::config;
use crate::acp::ignored::Ignored;
use crate::json::Json;
use crate::{Fault, Launch};

const OTHER_IGNORE_FILES: [&str; 2] = [".agentignore", ".aiignore"];
/// Every name that a rule may give to a reviewer's tools.
const READING: &str = "Read ReadFile ReadFileTool read_file Grep GrepTool SearchFiles grep_search \
    search_file_content Glob GlobTool FindFiles glob ListFiles ListFilesTool ReadFolder list_directory";
/// Steps up that lead from any desk to the root. Its form for an absolute path cannot name a drive.
const TO_ROOT: usize = 32;

/// Settings for the desk. Its search applies the project's ignore files by itself, and its reading does not.
pub(super) async fn settings(launch: &Launch) -> Result<Value, Fault> {
    let layers = [account::user_settings(&launch.env), config::read(&launch.dir.join(".qwen/settings.json"))];
    let listed =
        |pointer| layers.iter().filter_map(move |layer| layer.pointer(pointer)).flat_map(Json::items);
    let custom = listed("/context/fileFiltering/customIgnoreFiles").map(Json::text);
    let custom: Vec<_> = OTHER_IGNORE_FILES.into_iter().chain(custom).collect();
    let files = custom.iter().chain(&[".qwenignore"]).map(|name| name.to_string()).collect();
    let ignored = Ignored::find(&launch.dir, files, false).await?;

    let project = from_desk(&launch.dir);
    // A reviewer has nobody to ask.
    let rules = ["/permissions/deny", "/permissions/ask", "/tools/exclude"].into_iter().flat_map(listed);
    let rules = rules.filter_map(|rule| in_project(rule.text(), &project));
    let ignored = ignored.by_agent.iter().map(|path| format!("Read({project}/{}/**)", literal(path)));
    Ok(json!({
        "permissions": {"deny": rules.chain(ignored).collect::<Vec<_>>()},
        "context": {"fileFiltering": {"customIgnoreFiles": custom}},
    }))
}

/// A rule about reading, with its path made to start at the project. None for any other rule.
fn in_project(rule: &str, project: &str) -> Option<String> {
    let (tool, path) = rule.trim().split_once('(').unwrap_or((rule, ""));
    READING.split_whitespace().find(|name| *name == tool.trim())?;
    let stands_alone = matches!(path, "" | ")") || path.starts_with("//") || path.starts_with("~/");
    Some(if stands_alone { rule.into() } else { format!("{tool}({project}/{path}") })
}

fn from_desk(dir: &Path) -> String {
    let names = dir.components().filter(|part| matches!(part, Component::Normal(_)));
    let names = names.map(|name| literal(&name.as_os_str().to_string_lossy()));
    std::iter::repeat_n("..".into(), TO_ROOT).chain(names).collect::<Vec<_>>().join("/")
}

/// A glob for the path. An escape would not survive its handling of Windows paths and of variables.
fn literal(path: &str) -> String {
    path.replace(|mark: char| mark.is_ascii_punctuation() && !"/._-".contains(mark), "?")
}
