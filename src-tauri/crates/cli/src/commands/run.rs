//! The commands that open a session or follow its loop.

use std::io::{self, IsTerminal};

use goal_loop_protocol::{ApiError, ApiResult, SessionView, Snapshot, Subscription, call};

use super::likely_check;
use crate::{
    args::{Following, Run, SessionArgs},
    connection::Connection,
    exit::Exit,
    follow::{self, Tether},
    interruption::Interruption,
    terminal::{Line, output, table},
    view::{self, status::Status},
};

/// How much of the transcript `watch` begins with.
const RECENT_ENTRIES: u32 = 20;

pub async fn run(engine: &Connection, Run { goal, following, session, goal_loop }: Run) -> ApiResult<Exit> {
    let mut goal_loop = goal_loop.options(Some(goal.read()?));
    let session = session.options()?;
    let unasked = likely_check::offer(&mut goal_loop, &session.dir, !following.json && !engine.agreed).await;

    let unattended = Some(!io::stdin().is_terminal() && session.approval_timeout.is_none());
    let (tether, before) = tie(engine, following).await?;
    let name = tether.as_ref().map(|tether| tether.name.clone());
    let session =
        engine.call(call::Open { session, goal_loop: Some(goal_loop), tether: name, unattended }).await?;

    likely_check::hint(unasked);
    if let Some(other) =
        before.sessions.iter().find(|other| other.dir == session.dir && other.has_live_loop())
    {
        let other = &other.id;
        output::warn(format!("Loop {other} also works in this folder. --worktree keeps loops apart."));
    }
    show(engine, session, tether, following).await
}

pub async fn demo(engine: &Connection, following: Following) -> ApiResult<Exit> {
    let (tether, _) = tie(engine, following).await?;
    let session =
        engine.call(call::Demo { tether: tether.as_ref().map(|tether| tether.name.clone()) }).await?;
    show(engine, session, tether, following).await
}

pub async fn open(engine: &Connection, session: SessionArgs) -> ApiResult<()> {
    let open = call::Open { session: session.options()?, goal_loop: None, tether: None, unattended: None };
    let session = engine.call(open).await?;
    output::print(&session.id);
    note_worktree(&session);
    Ok(())
}

pub async fn watch(engine: &Connection, id: String, json: bool) -> ApiResult<Exit> {
    let session = engine.session(id).await?;
    let id = session.id.clone();
    if session.goal_loop.is_none() {
        return Err(ApiError::refused(format!(
            "This session has no loop. Try `goal-loop log {id} --follow`."
        )));
    }
    let recent = call::Transcript { id, before: None, after: None, limit: Some(RECENT_ENTRIES), query: None };
    let newest = engine.call(recent).await?.first().map_or(0, |entry| entry.id.saturating_sub(1));
    follow::watch(engine, session, newest, None, Interruption::catch().await, json).await
}

/// The tether comes before the session, so that there is no moment at which a kill leaves the loop running.
async fn tie(engine: &Connection, following: Following) -> ApiResult<(Option<Tether>, Snapshot)> {
    let (tether, snapshot) = match following.detach {
        true => (None, engine.subscribe(&Subscription::default()).await?.0),
        false => Tether::new(engine).await.map(|(tether, snapshot)| (Some(tether), snapshot))?,
    };
    // A loop that is followed shows the settings' error in its transcript.
    let unread_settings = snapshot.settings.error.iter().filter(|_| following.detach);
    unread_settings.chain(&snapshot.sleep_lock_problem).for_each(output::warn);
    Ok((tether, snapshot))
}

async fn show(
    engine: &Connection,
    session: SessionView,
    tether: Option<Tether>,
    Following { detach, json }: Following,
) -> ApiResult<Exit> {
    let interruption = Interruption::catch().await;
    if json {
        output::json(&Status::of(&session));
    } else if detach {
        output::print(&session.id);
    } else {
        let mut rows = vec![
            ("Session", Line::from(&session.id)),
            ("Agent", view::session::agent(&session)),
            ("Folder", Line::from(&session.dir)),
        ];
        rows.extend(session.worktree.as_ref().map(|it| ("Worktree", view::session::worktree(it).into())));
        output::print_all(table(rows.into_iter().map(|(label, it)| [Line::new().dim(label), it]).collect()));
        output::print("");
    }
    if json || detach {
        note_worktree(&session);
    }
    if !detach {
        return follow::watch(engine, session, 0, tether, interruption, json).await;
    }
    if output::is_live() {
        output::hint(format!("The loop goes on. To follow it: goal-loop watch {}", session.id));
    }
    Ok(Exit::Success)
}

fn note_worktree(session: &SessionView) {
    if let Some(worktree) = &session.worktree {
        output::note(format!("Working in {}. {}", session.dir, view::session::worktree(worktree)));
    }
}
