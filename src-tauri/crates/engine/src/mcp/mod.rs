//! The built-in MCP host. It checks the token and the arguments, and passes each call to its grant's holder.

mod grants;

use std::sync::{Arc, LazyLock};

use axum::{
    Router,
    extract::{Request, State},
    http::{StatusCode, request::Parts},
    middleware::{self, Next},
    response::{IntoResponse, Response},
};
use goal_loop_protocol::{ClaimOutcome, tool};
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::*,
    service::RequestContext,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
    },
};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::oneshot;

use crate::{api::bearer_token, context::Context};
use grants::Line;
pub use grants::{Call, Grant, Grants, Role};

#[derive(Deserialize)]
#[serde(tag = "name", content = "arguments", rename_all_fields = "camelCase", deny_unknown_fields)]
pub enum ToolRequest {
    #[serde(rename = "goal_loop_start")]
    Start { goal: String, loop_prompt: Option<String>, checks: Option<Vec<String>> },
    #[serde(rename = "goal_loop_complete")]
    Complete { outcome: ClaimOutcome, summary: String },
    #[serde(rename = "goal_loop_wait")]
    Wait(WaitRequest),
    #[serde(rename = "goal_loop_verdict")]
    Verdict { met: bool, reason: String },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct WaitRequest {
    pub reason: String,
    pub seconds: Option<f64>,
    pub path: Option<String>,
    pub command: Option<String>,
    pub timeout_seconds: Option<f64>,
}

static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    let tools: Vec<Tool> =
        serde_json::from_str(include_str!("tools.json")).expect("tools.json is a list of tools");
    // They change nothing in the folder, and agents' read-only modes admit only tools that say so.
    let annotations = ToolAnnotations::new().read_only(true).open_world(false);
    let always_load = MetaObject(JsonObject::from_iter([("anthropic/alwaysLoad".into(), true.into())]));
    tools
        .into_iter()
        .map(|tool| tool.with_annotations(annotations.clone()).with_meta(always_load.clone()))
        .collect()
});

impl Role {
    fn has(self, tool: &str) -> bool {
        tool::ALL.contains(&tool) && (tool == tool::VERDICT) == (self == Role::Reviewer)
    }
}

pub fn router(context: Arc<Context>) -> Router {
    let config =
        StreamableHttpServerConfig::default().with_legacy_session_mode(false).with_json_response(true);
    let service = StreamableHttpService::new(|| Ok(Host), Arc::new(NeverSessionManager::default()), config);
    Router::new()
        .route_service("/mcp", service)
        .route_layer(middleware::from_fn_with_state(context, identify))
}

async fn identify(State(context): State<Arc<Context>>, mut request: Request, next: Next) -> Response {
    let Some(line) = bearer_token(request.headers()).and_then(|token| context.grants.find(token)) else {
        return (StatusCode::UNAUTHORIZED, "This token belongs to no running session.").into_response();
    };
    request.extensions_mut().insert(line);
    next.run(request).await
}

struct Host;

fn line_of(context: &RequestContext<RoleServer>) -> Result<&Line, ErrorData> {
    let line = context.extensions.get::<Parts>().and_then(|parts| parts.extensions.get());
    line.ok_or_else(|| ErrorData::invalid_request("no token", None))
}

impl ServerHandler for Host {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(tool::SERVER, crate::VERSION))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let Line { role, listed, .. } = line_of(&context)?;
        listed.send_replace(true);
        Ok(ListToolsResult::with_all_items(
            TOOLS.iter().filter(|tool| role.has(&tool.name)).cloned().collect(),
        ))
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let result = match pass_on(line_of(&context)?, params, json!(context.meta)).await {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(text) => CallToolResult::error(vec![ContentBlock::text(text)]),
        };
        Ok(result.into())
    }
}

async fn pass_on(
    line: &Line,
    params: CallToolRequestParams,
    meta: serde_json::Value,
) -> Result<String, String> {
    const GONE: &str = "Refused: this session is closed.";
    if !line.role.has(&params.name) {
        return Err(format!("Refused: this session has no tool {}.", params.name));
    }
    let request = ToolRequest::deserialize(
        json!({ "name": params.name, "arguments": params.arguments.unwrap_or_default() }),
    )
    .map_err(|error| format!("Refused: {error}. Call it again with the right arguments."))?;
    let (reply, answer) = oneshot::channel();
    line.calls.send(Call { request, meta, reply }).await.map_err(|_| GONE)?;
    answer.await.map_err(|_| GONE)?
}
