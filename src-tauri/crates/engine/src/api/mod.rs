//! The loopback server, and who may use it.

mod calls;
mod stream;

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::{Request, State, rejection::JsonRejection},
    http::{HeaderMap, StatusCode, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{get, post},
    serve::ListenerExt,
};
use goal_loop_protocol::{ApiError, EngineAddress, Envelope, ErrorCode, IDENTITY_HEADER, MAX_TEXT_BYTES};
use tokio::net::TcpListener;

use crate::{hub::Visit, manager::SessionManager, mcp};

pub async fn serve(listener: TcpListener, manager: Arc<SessionManager>, address: EngineAddress) {
    let EngineAddress { port, token, identity, .. } = address;
    let router = Router::new()
        .route("/ping", get(|manager| ping(manager, identity)))
        .route("/call", post(call))
        .route("/events", get(stream::events))
        .route_layer(middleware::from_fn_with_state(token, require_token))
        .with_state(manager.clone())
        .merge(mcp::router(manager.context.clone()))
        .layer(middleware::from_fn_with_state(port, refuse_browsers));
    let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
    if let Err(error) = axum::serve(listener, router).await {
        tracing::error!(%error, "the server stopped");
    }
}

pub fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    headers.get(header::AUTHORIZATION)?.to_str().ok()?.strip_prefix("Bearer ")
}

/// A web page can reach loopback, but it cannot hide its origin or choose the `Host`.
async fn refuse_browsers(State(port): State<u16>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    let host =
        headers.get(header::HOST).and_then(|host| host.to_str().ok()?.strip_suffix(&format!(":{port}")));
    if headers.contains_key(header::ORIGIN) || !matches!(host, Some("127.0.0.1" | "localhost")) {
        return (StatusCode::FORBIDDEN, Json(ApiError::refused("Only programs on this machine are served.")))
            .into_response();
    }
    next.run(request).await
}

async fn require_token(State(token): State<String>, request: Request, next: Next) -> Response {
    let given = bearer_token(request.headers()).unwrap_or_default();
    if !constant_time_eq::constant_time_eq(given.as_bytes(), token.as_bytes()) {
        let error =
            ApiError::refused("The token is wrong. The right one is in engine.json in the data folder.");
        return (StatusCode::UNAUTHORIZED, Json(error)).into_response();
    }
    next.run(request).await
}

struct Failure(ApiError);

impl From<ApiError> for Failure {
    fn from(error: ApiError) -> Self {
        Self(error)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let status = match self.0.code {
            ErrorCode::Invalid => StatusCode::BAD_REQUEST,
            ErrorCode::NotFound => StatusCode::NOT_FOUND,
            ErrorCode::Refused | ErrorCode::AtCap | ErrorCode::OverBudget | ErrorCode::NeedsConfirmation => {
                StatusCode::CONFLICT
            }
            ErrorCode::Failed => StatusCode::INTERNAL_SERVER_ERROR,
            ErrorCode::Unreachable => StatusCode::SERVICE_UNAVAILABLE,
        };
        (status, Json(self.0)).into_response()
    }
}

/// `Unreachable` promises that nothing was carried out, so the client may try another engine.
fn admit(manager: &SessionManager, app: bool) -> Result<Visit, ApiError> {
    manager
        .context
        .hub
        .visit(app)
        .ok_or_else(|| ApiError::new(ErrorCode::Unreachable, "The engine is closing."))
}

async fn ping(State(manager): State<Arc<SessionManager>>, identity: String) -> Result<Response, Failure> {
    admit(&manager, false)?;
    Ok((StatusCode::NO_CONTENT, [(IDENTITY_HEADER, identity)]).into_response())
}

async fn call(
    State(manager): State<Arc<SessionManager>>,
    body: Result<Json<Envelope>, JsonRejection>,
) -> Result<Response, Failure> {
    let visit = admit(&manager, false)?;
    let Json(envelope) = body.map_err(|rejection| {
        let text = rejection.body_text();
        ApiError::invalid(match rejection {
            _ if rejection.status() == StatusCode::PAYLOAD_TOO_LARGE => {
                format!("The request is too large. A goal or a message holds at most {MAX_TEXT_BYTES} bytes.")
            }
            // What is left is the amount's or the field's own sentence.
            JsonRejection::JsonDataError(_) => {
                let cause = text.split_once("request: ").map_or(&*text, |(_, cause)| cause);
                cause.rsplit_once(" at line ").map_or(cause, |(cause, _)| cause).into()
            }
            _ => text,
        })
    })?;
    // In a task of its own, so that a client that hangs up cannot leave a restore half done.
    let errands = manager.context.errands.clone();
    let reply = errands.spawn(async move {
        let _visit = visit;
        calls::carry_out(&manager, envelope).await
    });
    Ok(reply.await.map_err(ApiError::failed)??)
}
