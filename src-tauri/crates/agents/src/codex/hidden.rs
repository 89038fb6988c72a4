//! The paths that the user's permission profile, or a trusted project's, closes to reading. Codex drops that
//! profile when it is given another, or a sandbox mode.

use serde_json::{Value, json};

use super::require;
use crate::json::Json;
use crate::rpc::Rpc;
use crate::{Fault, Launch};

/// A profile's `filesystem` table that holds only denials. Null if there are none.
pub(super) async fn denials(rpc: &mut Rpc, launch: &Launch) -> Result<Value, Fault> {
    let read = require(rpc, "config/read", json!({"cwd": launch.dir.to_string_lossy()})).await?;
    let profiles = &read["config"]["permissions"];
    let chosen = profiles.get(read["config"]["default_permissions"].text());
    let lineage = std::iter::successors(chosen, |profile| profiles.get(profile["extends"].text()));
    let mut denials = Value::Null;
    for profile in lineage.take(profiles.as_object().map_or(0, |profiles| profiles.len())) {
        for (path, access) in profile["filesystem"].as_object().into_iter().flatten() {
            // A name such as `:root` is denied to make room for exceptions, which are not taken over.
            if denies(access) && !path.starts_with(':') {
                denials[path] = json!("deny");
            }
            for (inner, _) in access.as_object().into_iter().flatten().filter(|(_, access)| denies(access)) {
                if !denials[path].is_string() {
                    denials[path][inner] = json!("deny");
                }
            }
        }
    }
    Ok(denials)
}

fn denies(access: &Value) -> bool {
    access == "deny" || access == "none"
}
