//! The commands that only look.

use goal_loop_protocol::{ApiResult, SessionView, call};

use crate::{
    args::Log,
    connection::Connection,
    follow::{Follower, Format, Printer, catch_up},
    terminal::output,
    view::{self, status::Status},
};

const PAGE: u32 = 200;
/// What the list's other columns usually take.
const COLUMNS_BEFORE_TITLE: usize = 52;

pub async fn status(engine: &Connection, id: String, json: bool) -> ApiResult<()> {
    let session = engine.session(id).await?;
    match json {
        true => output::json(&Status::of(&session)),
        false => output::print_all(view::session::details(&session)),
    }
    Ok(())
}

pub async fn list(engine: &Connection, query: Option<String>, json: bool) -> ApiResult<()> {
    let sessions = all_sessions(engine, query.clone()).await?;
    if json {
        output::json(&sessions.iter().map(Status::of).collect::<Vec<_>>());
    } else if !sessions.is_empty() {
        let title_width =
            output::width().map_or(200, |width| width.saturating_sub(COLUMNS_BEFORE_TITLE).max(20));
        output::print_all(view::session::list(&sessions, title_width));
    } else if query.is_some() {
        output::hint("No session matches.");
    } else {
        output::hint("No sessions yet. Try `goal-loop demo`, or `goal-loop run \"YOUR GOAL\"`.");
    }
    Ok(())
}

async fn all_sessions(engine: &Connection, query: Option<String>) -> ApiResult<Vec<SessionView>> {
    let (mut sessions, mut before) = (Vec::new(), None);
    loop {
        let request = call::ListSessions { before, limit: Some(PAGE), archived: None, query: query.clone() };
        let page = engine.call(request).await?;
        before = page.get(PAGE as usize - 1).map(|last| last.updated_at);
        sessions.extend(page);
        if before.is_none() {
            return Ok(sessions);
        }
    }
}

pub async fn log(engine: &Connection, Log { session, follow, verbose, search, json }: Log) -> ApiResult<()> {
    let format = match (json, verbose || search.is_some()) {
        (true, _) => Format::Json,
        (false, true) => Format::Verbose,
        (false, false) => Format::Log,
    };
    let mut printer = Printer::new(format, 0);
    if !follow {
        catch_up(engine, &session.id, search.as_deref(), &mut printer).await?;
        printer.finish();
        return Ok(());
    }
    let mut follower = Follower::new(engine, engine.session(session.id).await?, printer).await?;
    while !output::is_closed() {
        let event = follower.next().await?;
        follower.apply(event).await?;
    }
    Ok(())
}

pub async fn report(engine: &Connection, id: String, json: bool) -> ApiResult<()> {
    let report = engine.call(call::GetReport { id }).await?;
    match json {
        true => output::json(&report),
        false => output::print(report.markdown.trim_end()),
    }
    if report.session.unseen && output::is_live() {
        // Only the app's inbox depends on this, so a refusal is no failure.
        let _ = engine.call(call::MarkSeen { id: report.session.id }).await;
    }
    Ok(())
}

pub async fn diff(engine: &Connection, request: call::GetDiff, stat: bool, json: bool) -> ApiResult<()> {
    let diff = engine.call(request).await?;
    if json {
        output::json(&diff);
    } else if diff.files.is_empty() {
        output::hint("Nothing changed.");
    } else if stat {
        output::print_all(view::diff::stat(&diff.files));
    } else {
        let patches = diff.files.iter().map(|file| &file.patch).filter(|patch| !patch.is_empty());
        output::print_all(patches.map(|patch| view::diff::patch(patch)));
        if diff.truncated {
            output::warn("Some patches were cut or left out for size. --stat lists every file.");
        }
    }
    diff.gap.iter().for_each(output::warn);
    Ok(())
}
