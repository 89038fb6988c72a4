//! A scripted agent that runs in this process. Its words are fixed, but its edits, commands and
//! tool calls are real, so the engine judges it as it does any other.

mod host;
mod site;
mod stage;
mod story;

use std::{convert::Infallible, pin::pin};

use goal_loop_protocol::{ToolCall, ToolStatus};
use tokio::sync::mpsc;

pub use site::prepare;

use self::{host::Host, stage::Stage};
use crate::{Command, Event, Fault, Launch, TurnEnd, agent::Link};

pub const AGENT: &str = "demo";

pub(crate) async fn run(launch: &Launch, link: &mut Link) -> Result<Infallible, Fault> {
    if !site::is_in(&launch.dir) {
        return Err(Fault::delivery(
            "The demo's agent is scripted, and works only in the folder that `goal-loop demo` makes.",
        ));
    }
    let host = Host::connect(&launch.tools).await.map_err(failed)?;
    link.emit(Event::Ready { models: Vec::new() }).await;
    // The folder tells how far the story has come, so there is nothing else to resume.
    link.emit(Event::Conversation(AGENT.into())).await;
    loop {
        if let Command::Prompt { turn, text } = link.command().await {
            link.emit(Event::Accepted { turn }).await;
            let end = take_turn(launch, &host, link, &text).await;
            link.emit(Event::TurnEnded { turn: Some(turn), end }).await;
        }
    }
}

async fn take_turn(launch: &Launch, host: &Host, link: &mut Link, prompt: &str) -> TurnEnd {
    let (events, mut performed) = mpsc::channel(1);
    let mut story = pin!(story::play(Stage { launch, host, events }, prompt));
    let mut last = Event::Alive;
    let end = loop {
        tokio::select! {
            Some(event) = performed.recv() => {
                last = as_cut_short(&event);
                link.emit(event).await;
            }
            command = link.command() => match command {
                Command::Interrupt => break TurnEnd::Interrupted,
                Command::IsSubagent { reply, .. } => drop(reply.send(false)),
                Command::Prompt { .. } | Command::Answer { .. } => {}
            },
            result = &mut story => {
                if let Ok(event) = performed.try_recv() {
                    last = as_cut_short(&event);
                    link.emit(event).await;
                }
                break result.map_or_else(|error| TurnEnd::Failed(failed(error)), |()| TurnEnd::Completed);
            }
        }
    };
    link.emit(last).await;
    end
}

/// What must follow `event` if it is the turn's last: no tool may be left running.
fn as_cut_short(event: &Event) -> Event {
    match event {
        Event::Tool { key, call, signature, .. } if call.status == ToolStatus::Running => Event::Tool {
            key: key.clone(),
            parent: None,
            call: ToolCall { status: ToolStatus::Failed, ..call.clone() },
            signature: signature.clone(),
        },
        _ => Event::Alive,
    }
}

fn failed(error: std::io::Error) -> Fault {
    Fault::delivery(format!("The demo could not go on: {error}"))
}
