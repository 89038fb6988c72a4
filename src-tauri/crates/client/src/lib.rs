//! A typed client of the engine's API. It finds the engine, or starts one in the background.

mod locate;

use std::{io, pin::Pin, sync::Arc};

use futures::TryStreamExt;
use goal_loop_platform::Home;
use goal_loop_protocol::{
    ApiError, ApiResult, Call, EngineAddress, Env, Envelope, ErrorCode, Numbered, Request, Subscription,
};
use reqwest::{RequestBuilder, Response, StatusCode};
use serde::de::DeserializeOwned;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, Lines};
use tokio_util::io::StreamReader;

use crate::locate::{Locator, url};

/// How many engines a request is offered to, when each leaves before taking it.
const ATTEMPTS: usize = 3;

/// Looks the engine up for each request, so it stays usable when one engine takes over from another.
#[derive(Clone)]
pub struct Client(Arc<Inner>);

struct Inner {
    locator: Locator,
    env: Env,
}

impl Client {
    /// Fails with [`ErrorCode::Unreachable`] if no engine is up.
    pub async fn attach(home: &Home, env: Env) -> ApiResult<Self> {
        Self::connect(Locator::new(home, false), env).await
    }

    /// Runs this program with `serve --until-idle` whenever no engine is up.
    pub async fn attach_or_start(home: &Home, env: Env) -> ApiResult<Self> {
        Self::connect(Locator::new(home, true), env).await
    }

    async fn connect(locator: Locator, env: Env) -> ApiResult<Self> {
        locator.engine().await?;
        Ok(Self(Arc::new(Inner { locator, env })))
    }

    /// The same client, but one that never starts an engine.
    pub fn without_starting(&self) -> Self {
        let mut locator = self.0.locator.clone();
        locator.may_start = false;
        Self(Arc::new(Inner { locator, env: self.0.env.clone() }))
    }

    /// The same client, with another environment for the sessions that it opens and resumes.
    pub fn with_env(&self, env: Env) -> Self {
        Self(Arc::new(Inner { locator: self.0.locator.clone(), env }))
    }

    pub async fn call<C: Call>(&self, call: C) -> ApiResult<C::Reply> {
        self.send(call.into(), false).await
    }

    /// `confirmed` agrees to what an [`ErrorCode::NeedsConfirmation`] asked.
    pub async fn send<R: DeserializeOwned>(&self, request: Request, confirmed: bool) -> ApiResult<R> {
        let repeatable = request.only_reads();
        let envelope = Envelope { request, env: self.0.env.clone(), confirmed };
        let (response, engine) =
            self.exchange(repeatable, |http, engine| http.post(url(engine, "call")).json(&envelope)).await?;
        let body = response.bytes().await.map_err(|_| cut_off(repeatable))?;
        serde_json::from_slice(&body).map_err(|error| misunderstood(&engine, error))
    }

    /// The first event is a snapshot. An engine that exits when idle stays up while the stream is open.
    pub async fn subscribe(&self, subscription: &Subscription) -> ApiResult<Events> {
        let (response, _) =
            self.exchange(true, |http, engine| http.get(url(engine, "events")).query(subscription)).await?;
        let bytes = StreamReader::new(response.bytes_stream().map_err(io::Error::other));
        Ok(Events((Box::pin(bytes) as Stream).lines()))
    }

    /// Sends a request again only if it is `repeatable`, or was certainly not carried out.
    async fn exchange(
        &self,
        repeatable: bool,
        request: impl Fn(&reqwest::Client, &EngineAddress) -> RequestBuilder,
    ) -> ApiResult<(Response, EngineAddress)> {
        let locator = &self.0.locator;
        for _ in 0..ATTEMPTS {
            let engine = locator.engine().await?;
            match request(&locator.http, &engine).bearer_auth(&engine.token).send().await {
                Ok(response) if response.status().is_success() => return Ok((response, engine)),
                Ok(response) if response.status() == StatusCode::UNAUTHORIZED => {}
                Ok(response) => {
                    let error = refusal(response, &engine).await;
                    if error.code != ErrorCode::Unreachable {
                        return Err(error);
                    }
                }
                Err(error) if repeatable || error.is_connect() => {}
                Err(_) => return Err(cut_off(false)),
            }
        }
        Err(cut_off(true))
    }
}

type Stream = Pin<Box<dyn AsyncBufRead + Send>>;

/// A subscription. Dropping it closes the stream.
pub struct Events(Lines<Stream>);

impl Events {
    /// None when the engine has gone away. Cancel safe.
    pub async fn next(&mut self) -> Option<Numbered> {
        loop {
            // A newer engine may send kinds of event that this client does not know.
            if let Ok(event) = serde_json::from_str(&self.0.next_line().await.ok()??) {
                return Some(event);
            }
        }
    }
}

async fn refusal(response: Response, engine: &EngineAddress) -> ApiError {
    let status = response.status();
    let body = response.text().await.unwrap_or_default();
    serde_json::from_str(&body).unwrap_or_else(|_| misunderstood(engine, format!("{status} {body}").trim()))
}

fn cut_off(harmless: bool) -> ApiError {
    let advice = match harmless {
        true => "Try again.",
        false => "The request may have been carried out, so look at the session before you repeat it.",
    };
    ApiError::new(ErrorCode::Unreachable, format!("The engine went away before it answered. {advice}"))
}

fn misunderstood(engine: &EngineAddress, cause: impl std::fmt::Display) -> ApiError {
    let ours = env!("CARGO_PKG_VERSION");
    if engine.version == ours {
        return ApiError::failed(format!("The engine's answer could not be read: {cause}"));
    }
    ApiError::failed(format!(
        "The running engine (process {}) is version {}, and this program is version {ours}. \
         Quit the app or `goal-loop serve`, and try again.",
        engine.pid, engine.version
    ))
}
