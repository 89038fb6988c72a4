//! Showing a loop until it ends or pauses.

use std::time::Duration;

use goal_loop_platform::now;
use goal_loop_protocol::{Activity, ApiResult, Reason, SessionView, Snapshot, Subscription, call};
use tokio::{
    select,
    task::JoinHandle,
    time::{Instant, MissedTickBehavior, interval, sleep_until},
};

use super::{Follower, Format, Printer, approvals::Approvals};
use crate::{
    connection::Connection,
    exit::Exit,
    interruption::Interruption,
    terminal::{Line, keyboard, output},
    view::{self, status::Status},
};

const SPINNER: [char; 4] = ['◐', '◓', '◑', '◒'];
const FRAME: Duration = Duration::from_millis(250);
/// The engine ends an agent that has not obeyed an interrupt in 5 s.
const WIND_DOWN: Duration = Duration::from_secs(10);

/// An open stream that ties a loop to this process: when it closes, the engine pauses the loop.
pub struct Tether {
    pub name: String,
    stream: JoinHandle<()>,
}

impl Tether {
    pub async fn new(engine: &Connection) -> ApiResult<(Self, Snapshot)> {
        let name = uuid::Uuid::new_v4().to_string();
        let subscription = Subscription { tether: Some(name.clone()), ..Subscription::default() };
        let (snapshot, mut events) = engine.subscribe(&subscription).await?;
        let stream = tokio::spawn(async move { while events.next().await.is_some() {} });
        Ok((Self { name, stream }, snapshot))
    }
}

impl Drop for Tether {
    fn drop(&mut self) {
        self.stream.abort();
    }
}

/// Prints the entries after `newest`, and closes with how the loop came out.
pub async fn watch(
    engine: &Connection,
    session: SessionView,
    newest: u64,
    mut tether: Option<Tether>,
    mut interruption: Interruption,
    json: bool,
) -> ApiResult<Exit> {
    let printer = Printer::new(if json { Format::Json } else { Format::Progress }, newest);
    let mut follower = Follower::new(engine, session, printer).await?;
    let mut approvals = Approvals::new(keyboard::is_attended());
    let live = output::is_live() && !json;
    let mut frames = interval(FRAME);
    frames.set_missed_tick_behavior(MissedTickBehavior::Skip);
    let mut leave_by = None;

    while !has_come_to_rest(&follower.session, leave_by.is_some()) {
        if !follower.session.approvals.is_empty() {
            follower.printer.flush();
        }
        approvals.update(&follower.session);
        let mut leaving = output::is_closed() && leave_by.is_none();
        select! {
            () = std::future::ready(()), if leaving => {}
            event = follower.next() => follower.apply(event?).await?,
            line = keyboard::line(), if approvals.is_asking() => {
                if let Some(answer) = approvals.typed(&follower.session, line)
                    && let Err(error) = follower.engine.call(answer).await
                {
                    output::warn(error);
                }
            }
            _ = frames.tick(), if live && !approvals.is_asking() => draw_progress(&follower),
            () = interruption.next() => leaving = true,
            () = sleep_until(leave_by.unwrap_or_else(Instant::now)), if leave_by.is_some() => break,
        }
        if leaving {
            if tether.take().is_none() {
                break;
            }
            output::hint("\nInterrupting the turn and pausing the loop.");
            leave_by = Some(Instant::now() + WIND_DOWN);
        }
    }

    // The outcome is known, so it is told even if the engine has just left.
    let _ = follower.catch_up().await;
    follower.printer.flush();
    let session = follower.session;
    if json {
        output::json(&Status::of(&session));
    } else {
        output::print_all(view::session::ending(&session));
    }
    if session.unseen && live {
        // Only the app's inbox depends on this, so a refusal must not change the exit status.
        let _ = follower.engine.call(call::MarkSeen { id: session.id.clone() }).await;
    }
    Ok(if session.has_live_loop() { Exit::Failure } else { Exit::of_loop(&session) })
}

/// Work that is winding down is waited for, so that a script finds the folder still. A turn that a
/// person's pause has left to finish may take hours, and is not.
fn has_come_to_rest(session: &SessionView, interrupted: bool) -> bool {
    let reason = session.goal_loop.as_ref().and_then(|goal_loop| goal_loop.reason);
    let left_to_finish = reason == Some(Reason::User) && session.activity == Activity::Turn && !interrupted;
    !session.has_live_loop() && (session.activity == Activity::Idle || left_to_finish)
}

fn draw_progress(Follower { session, printer, .. }: &Follower) {
    let elapsed = session.goal_loop.as_ref().map_or(0, |goal_loop| now() - goal_loop.started_at);
    let spinner = SPINNER[elapsed.unsigned_abs() as usize / FRAME.as_millis() as usize % SPINNER.len()];
    let progress = view::session::progress(session, printer.running_tool(), elapsed);
    output::progress(&Line::new().accent(spinner).plain(" ").then(progress));
}
