//! Following a session live.

mod approvals;
mod printer;
mod watch;

use goal_loop_client::Events;
use goal_loop_protocol::{Activity, ApiError, ApiResult, Entry, Event, SessionView, Subscription, call};

pub use approvals::pick_options;
pub use printer::{Format, Printer};
pub use watch::{Tether, watch};

use crate::{
    connection::{Connection, engine_gone},
    terminal::output,
};

const PAGE: u32 = 1000;
/// Printed in one write. Between two, the request for the next page gets on.
const BATCH: usize = 100;

/// Prints the entries after the last that `printer` has seen.
pub async fn catch_up(
    engine: &Connection,
    id: &str,
    query: Option<&str>,
    printer: &mut Printer,
) -> ApiResult<()> {
    let page_after = |after| {
        let (after, query) = (Some(after), query.map(Into::into));
        engine.call(call::Transcript { id: id.into(), before: None, after, limit: Some(PAGE), query })
    };
    let mut page = page_after(printer.newest()).await?;
    while let Some(last) = page.get(PAGE as usize - 1).filter(|_| !output::is_closed()) {
        let (next, ()) = tokio::join!(page_after(last.id), print(page, printer));
        page = next?;
    }
    print(page, printer).await;
    Ok(())
}

async fn print(page: Vec<Entry>, printer: &mut Printer) {
    let mut entries = page.into_iter();
    while entries.len() > 0 {
        output::in_one_write(|| entries.by_ref().take(BATCH).for_each(|entry| printer.entry(entry)));
        tokio::task::yield_now().await;
    }
}

/// Keeps one session's view up to date, and prints its transcript as it grows.
pub struct Follower {
    pub engine: Connection,
    events: Events,
    pub session: SessionView,
    pub printer: Printer,
}

impl Follower {
    pub async fn new(engine: &Connection, session: SessionView, printer: Printer) -> ApiResult<Self> {
        let engine = engine.passive().await?;
        let subscription =
            Subscription { session: Some(session.id.clone()), transcript: true, ..Subscription::default() };
        let (snapshot, events) = engine.subscribe(&subscription).await?;
        let mut follower = Self { engine, events, session, printer };
        follower.apply(Event::Snapshot(Box::new(snapshot))).await?;
        Ok(follower)
    }

    /// Cancel safe, which [`Self::apply`] is not.
    pub async fn next(&mut self) -> ApiResult<Event> {
        let event = self.events.next().await.map(|numbered| numbered.event);
        event.ok_or_else(|| {
            self.printer.flush();
            engine_gone()
        })
    }

    pub async fn apply(&mut self, event: Event) -> ApiResult<()> {
        let id = self.session.id.clone();
        match event {
            Event::Snapshot(snapshot) => {
                self.session = match snapshot.sessions.into_iter().find(|session| session.id == id) {
                    Some(session) => session,
                    None => self.engine.session(id).await?,
                };
                self.catch_up().await?;
            }
            Event::Session { session } if session.id == id => self.session = *session,
            Event::Entry { entry, .. } => self.printer.entry(entry),
            Event::Text { entry, offset, text, .. } => self.printer.text(entry, offset, &text),
            Event::Deleted { session } if session == id => {
                return Err(ApiError::not_found("The session was deleted."));
            }
            Event::SleepLock { problem: Some(problem) } => output::warn(problem),
            _ => {}
        }
        if self.session.activity == Activity::Idle {
            self.printer.flush();
        }
        Ok(())
    }

    pub async fn catch_up(&mut self) -> ApiResult<()> {
        catch_up(&self.engine, &self.session.id, None, &mut self.printer).await
    }
}
