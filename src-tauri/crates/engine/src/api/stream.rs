//! `GET /events`.

use std::{convert::Infallible, sync::Arc};

use axum::{
    body::Body,
    extract::{Query, State},
    http::header,
    response::{IntoResponse, Response},
};
use goal_loop_protocol::{ApiResult, Event, Numbered, Snapshot, Subscription};
use tokio::sync::broadcast::{Receiver, error::RecvError};

use super::{Failure, admit};
use crate::{
    context::blocking,
    hub::Visit,
    manager::{SessionManager, Tether},
};

struct Listener {
    manager: Arc<SessionManager>,
    subscription: Subscription,
    events: Receiver<Arc<Numbered>>,
    snapshot: Option<Numbered>,
    // Dropped in this order, so that the engine stays up until the tether has acted.
    _tether: Option<Tether>,
    _visit: Visit,
}

pub async fn events(
    State(manager): State<Arc<SessionManager>>,
    Query(subscription): Query<Subscription>,
) -> Result<Response, Failure> {
    let visit = admit(&manager, subscription.app)?;
    let (snapshot, events) = snapshot(&manager, &subscription).await?;
    let tether = subscription.tether.clone().map(|name| manager.tether(name));
    let listener =
        Listener { manager, subscription, events, snapshot: Some(snapshot), _tether: tether, _visit: visit };
    let lines = futures::stream::unfold(listener, |mut listener| async move {
        let mut line = serde_json::to_vec(&*listener.next().await?).ok()?;
        line.push(b'\n');
        Some((Ok::<_, Infallible>(line), listener))
    });
    Ok(([(header::CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(lines)).into_response())
}

async fn snapshot(
    manager: &Arc<SessionManager>,
    subscription: &Subscription,
) -> ApiResult<(Numbered, Receiver<Arc<Numbered>>)> {
    let (board, events) = manager.context.hub.listen();
    let (manager, only) = (manager.clone(), subscription.session.clone());
    blocking(move || {
        let stored = manager.for_snapshot(only.as_deref())?;
        let sessions = stored
            .iter()
            .map(|record| board.views.get(&record.id).map_or_else(|| record.view(), |view| (**view).clone()));
        let snapshot = Snapshot {
            version: crate::VERSION.into(),
            sessions: sessions.collect(),
            settings: (*manager.context.settings.get()).clone(),
            sleep_lock_problem: board.sleep_lock_problem.clone(),
        };
        Ok((Numbered { seq: board.seq, event: Event::Snapshot(Box::new(snapshot)) }, events))
    })
    .await
}

impl Listener {
    async fn next(&mut self) -> Option<Arc<Numbered>> {
        loop {
            if let Some(snapshot) = self.snapshot.take() {
                return Some(Arc::new(snapshot));
            }
            let received = tokio::select! {
                biased;
                received = self.events.recv() => received,
                () = self.manager.context.hub.streams_ended.cancelled() => return None,
            };
            match received {
                Ok(numbered) if self.wants(&numbered.event) => return Some(numbered),
                Ok(_) => {}
                Err(RecvError::Lagged(_)) => {
                    let (snapshot, events) = snapshot(&self.manager, &self.subscription).await.ok()?;
                    (self.snapshot, self.events) = (Some(snapshot), events);
                }
                Err(RecvError::Closed) => return None,
            }
        }
    }

    fn wants(&self, event: &Event) -> bool {
        let follows = |id: &String| self.subscription.session.as_ref().is_none_or(|only| only == id);
        match event {
            Event::Session { session } => follows(&session.id),
            Event::Deleted { session } => follows(session),
            Event::Entry { session, .. } | Event::Text { session, .. } => {
                self.subscription.transcript && follows(session)
            }
            Event::Snapshot(_) | Event::Settings { .. } | Event::SleepLock { .. } => true,
        }
    }
}
