//! The client, connected on first use, with the command line's way of confirming.

use goal_loop_client::{Client, Events};
use goal_loop_platform::{Home, environment};
use goal_loop_protocol::{
    ApiError, ApiResult, Call, ErrorCode, Event, Numbered, Request, SessionView, Snapshot, Subscription, call,
};
use tokio::sync::OnceCell;

use crate::terminal::keyboard;

pub struct Connection {
    client: OnceCell<Client>,
    /// `--yes` was given.
    pub agreed: bool,
}

pub fn home() -> ApiResult<Home> {
    Home::locate().map_err(ApiError::failed)
}

pub fn engine_gone() -> ApiError {
    ApiError::new(
        ErrorCode::Unreachable,
        "The engine went away, and its agents with it. `goal-loop status` shows the loops that it left, \
         and `goal-loop resume ID` carries one on.",
    )
}

impl Connection {
    pub fn new(agreed: bool) -> Self {
        Self { client: OnceCell::new(), agreed }
    }

    /// A connection that starts no engine, since a new one might resume the loops of one that was quit.
    pub async fn passive(&self) -> ApiResult<Self> {
        Ok(Self { client: self.client().await?.without_starting().into(), agreed: self.agreed })
    }

    async fn client(&self) -> ApiResult<&Client> {
        self.client.get_or_try_init(async || Client::attach_or_start(&home()?, environment()).await).await
    }

    pub async fn call<C: Call>(&self, call: C) -> ApiResult<C::Reply> {
        let request: Request = call.into();
        match self.client().await?.send(request.clone(), self.agreed).await {
            Err(error) if error.code == ErrorCode::NeedsConfirmation => {
                if !keyboard::is_attended() {
                    return Err(ApiError::refused(format!("{error} Add --yes to go ahead.")));
                }
                if !keyboard::confirm(format!("{error} Go ahead?"), false).await {
                    return Err(ApiError::refused("Nothing was changed."));
                }
                self.client().await?.send(request, true).await
            }
            reply => reply,
        }
    }

    pub async fn session(&self, id: String) -> ApiResult<SessionView> {
        self.call(call::GetSession { id }).await
    }

    pub async fn subscribe(&self, subscription: &Subscription) -> ApiResult<(Snapshot, Events)> {
        let mut events = self.client().await?.subscribe(subscription).await?;
        match events.next().await {
            Some(Numbered { event: Event::Snapshot(snapshot), .. }) => Ok((*snapshot, events)),
            _ => Err(engine_gone()),
        }
    }
}
