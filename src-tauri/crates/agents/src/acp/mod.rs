//! Drives any agent that speaks the Agent Client Protocol, with one process for each session.
//! What an agent needs beyond the protocol is in its [`Preset`].

mod approvals;
mod config;
mod desk;
mod faults;
mod gemini;
mod handshake;
mod ignored;
mod opencode;
mod other;
mod preset;
mod qwen;
mod session;
mod spend;
mod telemetry;
mod transcript;
mod updates;

use std::convert::Infallible;
use std::time::Duration;

use futures::FutureExt;
use goal_loop_protocol::{Account, Env};
use tokio::time::{Instant, sleep_until};

use self::gemini::Gemini;
use self::opencode::OpenCode;
use self::other::Other;
use self::preset::Preset;
pub(crate) use self::qwen::AUTO_ASKS_FOR as QWEN_AUTO_ASKS_FOR;
use self::qwen::Qwen;
use self::session::Session;
use crate::agent::Link;
use crate::catalogue::Kind;
use crate::rpc::Rpc;
use crate::{Command, Event, Fault, Launch, Program};

/// How much later than its MCP call the agent's own report of that call may arrive.
const REPORT_LAG: Duration = Duration::from_millis(200);

pub(crate) async fn run(launch: &Launch, link: &mut Link) -> Result<Infallible, Fault> {
    match launch.program.kind {
        Kind::OpenCode => drive::<OpenCode>(launch, link).await,
        Kind::Qwen => drive::<Qwen>(launch, link).await,
        Kind::Gemini => drive::<Gemini>(launch, link).await,
        _ => drive::<Other>(launch, link).await,
    }
}

pub(crate) async fn fork(launch: &Launch, link: &mut Link) -> Option<String> {
    match launch.program.kind {
        Kind::OpenCode => fork_with::<OpenCode>(launch, link).await,
        Kind::Qwen => fork_with::<Qwen>(launch, link).await,
        Kind::Gemini => None,
        _ => fork_with::<Other>(launch, link).await,
    }
}

pub(crate) fn account(program: &Program, env: &Env) -> Account {
    match program.kind {
        Kind::OpenCode => opencode::account(env),
        Kind::Qwen => qwen::account(env),
        Kind::Gemini => gemini::account(env),
        _ => Account::Unknown,
    }
}

pub(crate) async fn signed_in(program: &Program, env: &Env) -> Option<bool> {
    match program.kind {
        // It has free models, so it may work with no account at all.
        Kind::OpenCode => (opencode::account(env) != Account::Unknown).then_some(true),
        Kind::Qwen => qwen::signed_in(env),
        Kind::Gemini => gemini::signed_in(env),
        _ => None,
    }
}

async fn fork_with<P: Preset>(launch: &Launch, link: &mut Link) -> Option<String> {
    let (preset, spec) = P::start(launch).await.ok()?;
    let mut rpc = Rpc::new(link.spawn(spec).ok()?);
    let abilities = handshake::greet(&mut rpc, preset.greeting()).await.ok()?;
    P::fork(&mut rpc, &abilities, launch).await
}

async fn drive<P: Preset>(launch: &Launch, link: &mut Link) -> Result<Infallible, Fault> {
    let (mut preset, spec) = P::start(launch).await?;
    let workplace = spec.dir.clone();
    let mut rpc = Rpc::new(link.spawn(spec)?);
    let abilities = handshake::greet(&mut rpc, preset.greeting()).await?;
    let (id, offer) = handshake::open(&mut rpc, &abilities, launch, &workplace).await?;
    let mut session = Session::new(launch, rpc, id, workplace);
    let models = handshake::choose_model(&mut session, &offer).await?;
    preset.prepare(&mut session, &offer).await?;
    // A loaded conversation is replayed, and the session drops what it hears before its first turn.
    while let Some(message) = session.rpc.next().now_or_never() {
        updates::receive(message?, &mut session, &mut preset);
    }
    session.emit(Event::Ready { models });

    let Err(fault) = converse(&mut session, &mut preset, link).await;
    session.transcript.abandon_calls();
    flush(&mut session, link).await;
    Err(fault)
}

async fn converse(
    session: &mut Session<'_>,
    preset: &mut impl Preset,
    link: &mut Link,
) -> Result<Infallible, Fault> {
    loop {
        flush(session, link).await;
        let reminder = session.cancel_again_at();
        tokio::select! {
            message = session.rpc.next() => updates::receive(message?, session, preset),
            news = preset.news() => preset.hear(news?, session).await?,
            command = link.command() => obey(command, session, preset).await?,
            () = sleep_until(reminder.unwrap_or_else(Instant::now)), if reminder.is_some() => {
                session.cancel_again()?;
            }
        }
    }
}

async fn flush(session: &mut Session<'_>, link: &Link) {
    for event in session.transcript.take_events() {
        link.emit(event).await;
    }
}

async fn obey(command: Command, session: &mut Session<'_>, preset: &mut impl Preset) -> Result<(), Fault> {
    match command {
        Command::Prompt { turn, text } => {
            preset.check_tools().await?;
            session.prompt(turn, text);
        }
        Command::Interrupt => {
            session.interrupt();
            preset.interrupt(session);
        }
        Command::Answer { request, answer } => preset.answer(&request, answer, session).await?,
        Command::IsSubagent { reply, .. } if !preset.subagents_have_our_tools() => drop(reply.send(false)),
        Command::IsSubagent { reply, .. } => {
            // Nothing in the call names its caller, but the main agent reports each call of its own.
            let deadline = Instant::now() + REPORT_LAG;
            while session.only_subagents_could_call()
                && let Ok(message) = tokio::time::timeout_at(deadline, session.rpc.next()).await
            {
                updates::receive(message?, session, preset);
            }
            let _ = reply.send(session.only_subagents_could_call());
        }
    }
    Ok(())
}
