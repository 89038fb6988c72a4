//! Receives an agent's OpenTelemetry log on loopback. It is the only place where Qwen Code and
//! Gemini CLI tell of every model request. They send it once a second.

use axum::Router;
use axum::body::Bytes;
use axum::extract::DefaultBodyLimit;
use axum::routing::post;
use goal_loop_protocol::{Env, Level, Millis};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use super::session::Session;
use super::spend::Tokens;
use crate::Fault;
use crate::catalogue::variable;
use crate::json::Json;

const LARGEST_BATCH: usize = 64 << 20;

pub(super) struct Telemetry {
    /// Its path is random, so that no other program can report.
    url: String,
    records: mpsc::Receiver<Value>,
    _server: AbortOnDropHandle<std::io::Result<()>>,
}

impl Telemetry {
    pub async fn listen() -> Result<Self, Fault> {
        let failed = |error| Fault::delivery(format!("Could not open a port on 127.0.0.1: {error}"));
        let listener = TcpListener::bind("127.0.0.1:0").await.map_err(failed)?;
        let secret = uuid::Uuid::new_v4().simple();
        let url = format!("http://{}/{secret}", listener.local_addr().map_err(failed)?);
        let (sender, records) = mpsc::channel(64);
        let receive = move |body: Bytes| async move {
            let records = flatten(&crate::json::parse(&String::from_utf8_lossy(&body)).unwrap_or_default());
            for record in records {
                let _ = sender.send(record).await;
            }
            "{}"
        };
        let routes = Router::new()
            .route(&format!("/{secret}/v1/logs"), post(receive))
            .route(&format!("/{secret}/v1/{{traces_or_metrics}}"), post(|_: Bytes| async { "{}" }))
            .layer(DefaultBodyLimit::max(LARGEST_BATCH));
        let server = tokio::spawn(axum::serve(listener, routes).into_future());
        Ok(Self { url, records, _server: AbortOnDropHandle::new(server) })
    }

    /// Points the agent whose variables begin with `prefix` here, with prompts left out.
    pub fn attach(&self, prefix: &str, env: &mut Env) {
        for (name, value) in [
            ("ENABLED", "true"),
            ("TARGET", "local"),
            ("OUTFILE", ""),
            ("LOG_PROMPTS", "false"),
            ("OTLP_PROTOCOL", "http"),
            ("OTLP_ENDPOINT", &self.url),
            // An address that the user has set for one signal would win over the one above.
            ("OTLP_LOGS_ENDPOINT", &format!("{}/v1/logs", self.url)),
            ("OTLP_TRACES_ENDPOINT", &format!("{}/v1/traces", self.url)),
            ("OTLP_METRICS_ENDPOINT", &format!("{}/v1/metrics", self.url)),
        ] {
            env.insert(format!("{prefix}_TELEMETRY_{name}"), value.into());
        }
        // Either of these, set for the user's own programs, would hide spend.
        env.remove("OTEL_SDK_DISABLED");
        env.insert("OTEL_EXPORTER_OTLP_LOGS_COMPRESSION".into(), "none".into());
    }

    /// Says so, if the user's own collector would have had this log.
    pub fn admit_diversion(prefix: &str, settings: &Value, session: &mut Session) {
        let is_on = match variable(&session.launch.env, &format!("{prefix}_TELEMETRY_ENABLED")) {
            Some(value) => matches!(value, "true" | "1"),
            None => settings["telemetry"]["enabled"] == true,
        };
        if is_on && session.launch.conversation.is_none() {
            let text =
                "Goal Loop counts spend from this agent's telemetry, so your own collector does not get it.";
            session.notice(Level::Warning, text);
        }
    }

    /// A record's attributes, with `event` (its name without the agent's prefix) and `at`. Cancel safe.
    pub async fn next(&mut self) -> Result<Value, Fault> {
        self.records.recv().await.ok_or_else(|| Fault::delivery("The port that counts spend has closed."))
    }
}

fn flatten(batch: &Value) -> Vec<Value> {
    let scopes = batch["resourceLogs"].items().iter().flat_map(|resource| resource["scopeLogs"].items());
    let flat = |record: &Value| {
        let mut flat =
            json!({"at": record["timeUnixNano"].text().parse::<Millis>().unwrap_or(0) / 1_000_000});
        for attribute in record["attributes"].items() {
            // The value is wrapped in an object that names its type.
            if let Some(value) = attribute["value"].as_object().and_then(|typed| typed.values().next()) {
                flat[attribute["key"].text()] = value.clone();
            }
        }
        flat["event"] = json!(flat["event.name"].text().split_once('.').map(|(_, name)| name));
        flat
    };
    scopes.flat_map(|scope| scope["logRecords"].items()).map(flat).collect()
}

/// Of an `api_response` record.
pub(super) fn tokens(record: &Value) -> Tokens {
    Tokens::read(
        record,
        "input_token_count",
        "cached_content_token_count",
        "output_token_count",
        "total_token_count",
    )
}

pub(super) fn is_compaction(record: &Value) -> bool {
    record["event"] == "chat_compression" && record["tokens_after"].count() < record["tokens_before"].count()
}
