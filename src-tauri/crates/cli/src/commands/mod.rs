//! What each command does.

mod control;
mod inspect;
mod likely_check;
mod run;
mod serve;
mod settings;
mod setup;

use clap::CommandFactory;
use goal_loop_protocol::{ApiResult, call};

use crate::{
    args::{Arguments, Command, Id},
    connection::Connection,
    exit::Exit,
    terminal::output,
};

pub async fn dispatch(Arguments { command, yes }: Arguments) -> ApiResult<Exit> {
    let engine = &Connection::new(yes);
    match command {
        Command::Run(arguments) => return run::run(engine, *arguments).await,
        Command::Demo(following) => return run::demo(engine, following).await,
        Command::Watch { session, json } => return run::watch(engine, session.id, json).await,
        Command::Doctor { json, session, goal_loop } => {
            return setup::doctor(engine, session, goal_loop, json).await;
        }
        Command::Open(session) => run::open(engine, session).await?,
        Command::Status { id: Some(id), json, .. } => inspect::status(engine, id, json).await?,
        Command::Status { id: None, search, json } => inspect::list(engine, search, json).await?,
        Command::Log(arguments) => inspect::log(engine, arguments).await?,
        Command::Report { session, json } => inspect::report(engine, session.id, json).await?,
        Command::Diff { session, checkpoint, stat, json } => {
            inspect::diff(engine, call::GetDiff { id: session.id, checkpoint }, stat, json).await?;
        }
        Command::Restore { session: Id { id }, checkpoint } => {
            let undo = engine.call(call::Restore { id: id.clone(), checkpoint: checkpoint.clone() }).await?;
            output::print(&undo.id);
            let undo = undo.id;
            output::hint(format!("Restored checkpoint {checkpoint}. To undo: goal-loop restore {id} {undo}"));
        }
        Command::Control(command) => control::control(engine, command).await?,
        Command::Branch(Id { id }) => output::print(engine.call(call::Branch { id }).await?.id),
        Command::Delete(Id { id }) => {
            engine.call(call::Delete { id: id.clone() }).await?;
            output::print(format!("Deleted {id}."));
        }
        Command::Agents { json } => setup::agents(engine, json).await?,
        Command::Models { agent, json } => setup::models(engine, agent, json).await?,
        Command::Settings(arguments) => settings::settings(engine, arguments).await?,
        Command::Serve { until_idle } => serve::serve(until_idle).await?,
        Command::Completions { shell } => {
            // The generator panics on a closed pipe, so it writes to memory.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "goal-loop", &mut script);
            output::write(&script);
        }
    }
    Ok(Exit::Success)
}
