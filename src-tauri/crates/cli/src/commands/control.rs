//! The commands that change one session.

use goal_loop_protocol::{ApiError, ApiResult, Approval, Delivery, LoopOptions, SessionView, call, one_line};

use super::likely_check;
use crate::{
    args::{Control, Id, Message, Request},
    connection::Connection,
    follow::pick_options,
    terminal::{Line, output},
    text,
    view::{self, counted},
};

pub async fn control(engine: &Connection, command: Control) -> ApiResult<()> {
    let session = match command {
        Control::Start { session: Id { id }, goal, goal_loop } => {
            start(engine, id, goal_loop.options(Some(goal.read()?))).await?
        }
        Control::Say { session: Id { id }, text, file, now } => {
            let text = text::read("message", text.as_deref(), file.as_deref())?;
            engine.call(call::Say { id, text, now: Some(now) }).await?
        }
        Control::Pause(Id { id }) => engine.call(call::Pause { id }).await?,
        Control::Resume(Id { id }) => resume(engine, id).await?,
        Control::Stop(Id { id }) => engine.call(call::Stop { id }).await?,
        Control::Interrupt(Id { id }) => engine.call(call::Interrupt { id }).await?,
        Control::RaiseCap { session: Id { id }, new_cap } => {
            engine.call(call::RaiseCap { id, cap: new_cap }).await?
        }
        Control::RaiseBudget { session: Id { id }, budget } => {
            edit(engine, id, budget.options(), "--max-time, --max-tokens, --max-cost or --until").await?
        }
        Control::Edit { session: Id { id }, goal, file, goal_loop } => {
            let is_given = goal.is_some() || file.is_some();
            let goal = is_given.then(|| text::read("goal", goal.as_deref(), file.as_deref())).transpose()?;
            edit(engine, id, goal_loop.options(goal), "--goal, --check or another option").await?
        }
        Control::Accept(Id { id }) => engine.call(call::Accept { id }).await?,
        Control::Approve(request) => answer(engine, request, true, Vec::new()).await?,
        Control::Deny(request) => answer(engine, request, false, Vec::new()).await?,
        Control::Answer { session, answers, request } => {
            answer(engine, Request { session, request }, true, answers).await?
        }
        Control::SendNow(which) => {
            let (id, message) = pick_message(engine, which, |delivery| delivery == Delivery::Queued).await?;
            engine.call(call::SendNow { id, message }).await?
        }
        Control::Withdraw(which) => {
            let (id, message) = pick_message(engine, which, |_| true).await?;
            engine.call(call::Withdraw { id, message }).await?
        }
        Control::Resend(which) => {
            let (id, message) = pick_message(engine, which, |delivery| delivery != Delivery::Queued).await?;
            engine.call(call::Resend { id, message }).await?
        }
        Control::HandOver { session: Id { id }, agent } => engine.call(call::HandOver { id, agent }).await?,
        Control::Apply(Id { id }) => with_worktree(engine.call(call::ApplyWorktree { id }).await?),
        Control::Discard(Id { id }) => with_worktree(engine.call(call::DiscardWorktree { id }).await?),
        Control::Configure { session, permissions, model, checkpoints } => {
            engine.call(call::Configure { permissions, model, checkpoints, ..unchanged(session) }).await?
        }
        Control::Rename { session, title } => {
            engine.call(call::Configure { title: Some(title), ..unchanged(session) }).await?
        }
        Control::Archive(session) => {
            engine.call(call::Configure { archived: Some(true), ..unchanged(session) }).await?
        }
        Control::Unarchive(session) => {
            engine.call(call::Configure { archived: Some(false), ..unchanged(session) }).await?
        }
    };
    output::print_all(view::session::brief(&session));
    Ok(())
}

fn unchanged(Id { id }: Id) -> call::Configure {
    call::Configure { id, title: None, archived: None, permissions: None, model: None, checkpoints: None }
}

fn with_worktree(session: SessionView) -> SessionView {
    output::print_all(session.worktree.iter().map(|worktree| view::session::worktree(worktree).into()));
    session
}

async fn start(engine: &Connection, id: String, mut goal_loop: LoopOptions) -> ApiResult<SessionView> {
    let SessionView { id, dir, .. } = engine.session(id).await?;
    let unasked = likely_check::offer(&mut goal_loop, &dir, !engine.agreed).await;
    let session = engine.call(call::StartLoop { id, goal_loop }).await?;
    likely_check::hint(unasked);
    Ok(session)
}

/// Adds the command that lifts the limit, when one holds the loop.
async fn resume(engine: &Connection, id: String) -> ApiResult<SessionView> {
    use goal_loop_protocol::ErrorCode::{AtCap, OverBudget};
    match engine.call(call::Resume { id: id.clone() }).await {
        Err(mut error) if matches!(error.code, AtCap | OverBudget) => {
            let commands = view::next::commands(&engine.session(id).await?);
            for command in commands.iter().filter(|command| command.starts_with("goal-loop raise-")) {
                error.message += &format!("\n  {command}");
            }
            Err(error)
        }
        reply => reply,
    }
}

async fn edit(engine: &Connection, id: String, changes: LoopOptions, flags: &str) -> ApiResult<SessionView> {
    if changes == LoopOptions::default() {
        return Err(ApiError::invalid(format!("There is nothing to change. Give {flags}.")));
    }
    engine.call(call::EditLoop { id, changes }).await
}

async fn answer(
    engine: &Connection,
    which: Request,
    allow: bool,
    answers: Vec<String>,
) -> ApiResult<SessionView> {
    let session = engine.session(which.session.id).await?;
    let matching = session.approvals.iter().filter(|it| which.request.is_none_or(|number| number == it.id));
    let Approval { id: approval, title, detail, questions, .. } = only(matching, "request", &session)?;
    if allow && answers.len() != questions.len() {
        return Err(ApiError::invalid(match questions.len() {
            0 => "This request asks no question. Use `goal-loop approve` or `goal-loop deny`.".into(),
            count => format!(
                "This request has {}. Give `goal-loop answer` one answer for each.",
                counted(count, "question")
            ),
        }));
    }
    let answers: Vec<_> =
        questions.iter().zip(answers).map(|(it, answer)| pick_options(it, answer)).collect();
    let outcome = match (allow, answers.is_empty()) {
        (false, _) => Line::new().warning("denied: ").plain(title),
        (true, true) => {
            Line::new().good("allowed: ").plain(title).dim(format!("  {}", one_line(detail, 200)))
        }
        (true, false) => Line::new().good("answered: ").plain(answers.join("; ")),
    };
    let answers = Some(answers).filter(|answers| !answers.is_empty());
    let session =
        engine.call(call::Answer { id: session.id.clone(), approval: *approval, allow, answers }).await?;
    output::print(outcome);
    Ok(session)
}

async fn pick_message(
    engine: &Connection,
    which: Message,
    fits: fn(Delivery) -> bool,
) -> ApiResult<(String, u64)> {
    if let Some(number) = which.message {
        return Ok((which.session.id, number));
    }
    let session = engine.session(which.session.id).await?;
    let number = only(session.outbox.iter().filter(|it| fits(it.delivery)), "message", &session)?.id;
    Ok((session.id, number))
}

fn only<T>(mut candidates: impl Iterator<Item = T>, noun: &str, session: &SessionView) -> ApiResult<T> {
    let status = format!("`goal-loop status {}`", session.id);
    match (candidates.next(), candidates.next()) {
        (Some(only), None) => Ok(only),
        (None, _) => Err(ApiError::not_found(format!("No such {noun} is waiting. {status} shows what is."))),
        _ => Err(ApiError::invalid(format!(
            "Several {noun}s are waiting. Give the number that {status} shows."
        ))),
    }
}
