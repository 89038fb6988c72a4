//! `goal-loop`: the command line, and the engine's host where there is no desktop.

mod args;
mod commands;
mod connection;
mod exit;
mod follow;
mod interruption;
mod terminal;
mod text;
mod view;

use std::process::ExitCode;

use clap::Parser;
use goal_loop_protocol::{ApiError, ApiResult};
use tokio::runtime::Builder;

use crate::{
    args::{Arguments, Command},
    exit::Exit,
    terminal::{Line, output},
};

fn main() -> ExitCode {
    match execute(Arguments::parse()).and_then(|exit| output::check().map(|()| exit)) {
        Ok(exit) => exit.into(),
        Err(error) => {
            output::note(Line::new().bad("error: ").plain(&error));
            Exit::from(error.code).into()
        }
    }
}

fn execute(arguments: Arguments) -> ApiResult<Exit> {
    let mut builder = match arguments.command {
        // The engine mostly waits, so two threads serve a hundred loops.
        Command::Serve { .. } => Builder::new_multi_thread(),
        _ => Builder::new_current_thread(),
    };
    let runtime = builder.worker_threads(2).enable_all().build().map_err(ApiError::failed)?;
    let result = runtime.block_on(commands::dispatch(arguments));
    runtime.shutdown_background();
    result
}
