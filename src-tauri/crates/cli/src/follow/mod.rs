//! Following a session live.

mod approvals;
mod printer;
mod watch;

use goal_loop_client::Events;
use goal_loop_protocol::{Activity, ApiError, ApiResult, Entry, Event, SessionView, Subscription, call};
use tokio::task::spawn_blocking;

pub use approvals::pick_options;
pub use printer::{Format, Printer};
pub use watch::{Tether, watch};

use crate::{
    connection::{Connection, engine_gone},
    terminal::output,
};

const PAGE: u32 = 1000;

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
        // This page is printed while the next is fetched.
        let (last, mut lent) = (last.id, std::mem::take(printer));
        let printing = spawn_blocking(move || {
            print(page, &mut lent);
            lent
        });
        let next = page_after(last).await;
        *printer = printing.await.map_err(ApiError::failed)?;
        page = next?;
    }
    print(page, printer);
    Ok(())
}

fn print(page: Vec<Entry>, printer: &mut Printer) {
    output::in_one_write(|| page.into_iter().for_each(|entry| printer.entry(entry)));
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
