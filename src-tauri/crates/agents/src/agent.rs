//! Runs a driver as a task, and sees to it that its processes are gone when it ends.

use std::convert::Infallible;

use goal_loop_platform::process::Spec;
use goal_loop_protocol::Level;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio_util::task::AbortOnDropHandle;

use crate::catalogue::Kind;
use crate::pipe::Pipe;
use crate::{Command, Event, Fault, Launch, acp, claude, codex, demo};

/// How far an agent may run ahead of the engine before it is made to wait.
const EVENT_QUEUE: usize = 256;

/// One running agent. Dropping it ends its processes.
pub struct Agent {
    pub events: mpsc::Receiver<Event>,
    commands: mpsc::UnboundedSender<Command>,
    task: AbortOnDropHandle<()>,
}

impl Agent {
    /// A command for an agent that has exited is dropped: [`Event::Exited`] tells why.
    pub fn send(&self, command: Command) {
        let _ = self.commands.send(command);
    }

    /// Returns when the process tree is gone.
    pub async fn close(self) {
        drop(self.events);
        let _ = self.task.await;
    }
}

/// Returns at once. A failure to start arrives as [`Event::Exited`].
pub fn start(launch: Launch) -> Agent {
    let (event_sender, events) = mpsc::channel(EVENT_QUEUE);
    let (commands, command_receiver) = mpsc::unbounded_channel();
    let task = tokio::spawn(async move {
        let mut link = Link { events: event_sender.clone(), commands: command_receiver, custody: Vec::new() };
        let fault = tokio::select! {
            Err(fault) = drive(&launch, &mut link) => Some(fault),
            () = event_sender.closed() => None,
        };
        link.release().await;
        if let Some(fault) = fault {
            let _ = event_sender.send(Event::Exited(fault)).await;
        }
    });
    Agent { events, commands, task: AbortOnDropHandle::new(task) }
}

async fn drive(launch: &Launch, link: &mut Link) -> Result<Infallible, Fault> {
    match launch.program.kind {
        Kind::Claude => claude::run(launch, link).await,
        Kind::Codex => codex::run(launch, link).await,
        Kind::Demo => demo::run(launch, link).await,
        Kind::OpenCode | Kind::Qwen | Kind::Gemini | Kind::Acp => acp::run(launch, link).await,
    }
}

/// A conversation pinned to the present point of `launch.conversation`. None if the agent cannot fork.
pub async fn fork(launch: Launch) -> Option<String> {
    launch.conversation.as_ref()?;
    let mut link = Link::unattended();
    let forked = match launch.program.kind {
        Kind::Claude => claude::fork(&launch, &mut link).await,
        Kind::Codex => codex::fork(&launch, &mut link).await,
        Kind::Demo => None,
        Kind::OpenCode | Kind::Qwen | Kind::Gemini | Kind::Acp => acp::fork(&launch, &mut link).await,
    };
    link.release().await;
    forked
}

/// A driver's end of an [`Agent`]. The driver runs until it fails or its future is dropped.
pub(crate) struct Link {
    events: mpsc::Sender<Event>,
    commands: mpsc::UnboundedReceiver<Command>,
    custody: Vec<JoinHandle<()>>,
}

impl Link {
    /// A link that hears no commands and drops its events.
    pub fn unattended() -> Self {
        Self { events: mpsc::channel(1).0, commands: mpsc::unbounded_channel().1, custody: Vec::new() }
    }

    pub async fn emit(&self, event: Event) {
        let _ = self.events.send(event).await;
    }

    pub async fn notice(&self, level: Level, text: impl Into<String>) {
        self.emit(Event::Notice { level, text: text.into() }).await;
    }

    /// Cancel safe.
    pub async fn command(&mut self) -> Command {
        match self.commands.recv().await {
            Some(command) => command,
            None => std::future::pending().await,
        }
    }

    /// Starts a process that lives as long as the pipe does.
    pub fn spawn(&mut self, spec: Spec) -> Result<Pipe, Fault> {
        let (pipe, custody) = Pipe::spawn(spec, self.events.clone())?;
        self.custody.push(custody);
        Ok(pipe)
    }

    /// Waits until the processes of all dropped pipes are gone.
    pub async fn release(self) {
        futures::future::join_all(self.custody).await;
    }
}
