use goal_loop_protocol::{ApiError, ApiResult, SettingsView, Subscription, call};
use serde_json::{Value, json};

use crate::{
    args::Settings,
    connection::Connection,
    terminal::{Line, output},
};

pub async fn settings(engine: &Connection, Settings { key, value, reset, json }: Settings) -> ApiResult<()> {
    let mut view = engine.subscribe(&Subscription::default()).await?.0.settings;
    let is_change = reset || !value.is_empty();
    if let Some(key) = key.clone().filter(|_| is_change) {
        let value = if reset { Value::Null } else { typed(&key, value, lookup(&view, &key))? };
        view = engine.call(call::SetSetting { key, value }).await?;
    }
    view.error.iter().for_each(output::warn);
    let shown = match &key {
        None => json!(view.values),
        Some(key) => lookup(&view, key).or(reset.then_some(Value::Null)).ok_or_else(|| unknown(key))?,
    };
    match (shown, key) {
        (shown, _) if json => output::json(&shown),
        (Value::String(text), _) if !is_change => output::print(text),
        (shown, Some(_)) if !is_change && !shown.is_object() => output::print(shown.to_string()),
        (shown, Some(key)) => print_assignments(&key, &shown),
        (shown, None) => {
            output::print(Line::new().dim(format!("# {}", view.path)));
            print_assignments("", &shown);
        }
    }
    Ok(())
}

fn lookup(view: &SettingsView, key: &str) -> Option<Value> {
    key.split('.').try_fold(&json!(view.values), |table, name| table.get(name)).cloned()
}

fn unknown(key: &str) -> ApiError {
    ApiError::invalid(format!("There is no setting {key:?}. `goal-loop settings` lists them."))
}

/// Reads the words as the kind of value that the setting holds. The engine judges the value itself.
fn typed(key: &str, words: Vec<String>, present: Option<Value>) -> ApiResult<Value> {
    let text = words.join(" ");
    Ok(match present {
        Some(Value::String(_)) => json!(text),
        Some(Value::Bool(_)) if matches!(text.as_str(), "on" | "yes") => json!(true),
        Some(Value::Bool(_)) if matches!(text.as_str(), "off" | "no") => json!(false),
        None if !key.starts_with("agents.") => return Err(unknown(key)),
        Some(Value::Array(_)) | None => match serde_json::from_str(&text) {
            Ok(list @ Value::Array(_)) => list,
            _ if text.is_empty() => json!([]),
            _ => json!(words),
        },
        Some(_) => serde_json::from_str(&text).unwrap_or(json!(text)),
    })
}

fn print_assignments(key: &str, value: &Value) {
    match value {
        Value::Object(table) => {
            for (name, value) in table {
                print_assignments(format!("{key}.{name}").trim_start_matches('.'), value);
            }
        }
        Value::Null => {}
        value => output::print(Line::from(key).dim(" = ").plain(value)),
    }
}
