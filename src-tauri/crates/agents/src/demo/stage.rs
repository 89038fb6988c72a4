//! What the scripted agent can do, at a pace that a person can follow.

use std::{io, time::Duration};

use goal_loop_platform::process::{Spec, spawn};
use goal_loop_protocol::{PlanStep, StepStatus, ToolCall, ToolKind, ToolStatus};
use serde_json::Value;
use tokio::{fs, io::AsyncReadExt, sync::mpsc, time::sleep};
use uuid::Uuid;

use super::host::Host;
use crate::{Event, Launch, show};

const WORD: Duration = Duration::from_millis(35);
const BEAT: Duration = Duration::from_millis(300);

pub struct Stage<'a> {
    pub launch: &'a Launch,
    pub host: &'a Host,
    pub events: mpsc::Sender<Event>,
}

/// How a tool call came out.
struct Outcome {
    succeeded: bool,
    output: String,
    diff: Option<String>,
}

impl Stage<'_> {
    pub async fn say(&self, text: &str) {
        self.stream(text, false).await;
    }

    pub async fn think(&self, text: &str) {
        self.stream(text, true).await;
    }

    pub async fn plan(&self, steps: &[&str], completed: usize) {
        let step = |(index, text): (usize, &&str)| PlanStep {
            text: text.to_string(),
            status: match index.cmp(&completed) {
                std::cmp::Ordering::Less => StepStatus::Completed,
                std::cmp::Ordering::Equal => StepStatus::InProgress,
                std::cmp::Ordering::Greater => StepStatus::Pending,
            },
        };
        self.emit(Event::Plan(steps.iter().enumerate().map(step).collect())).await;
        sleep(BEAT).await;
    }

    /// Reads a file without showing it. One that is missing is empty.
    pub async fn peek(&self, file: &str) -> String {
        fs::read_to_string(self.launch.dir.join(file)).await.unwrap_or_default()
    }

    pub async fn read(&self, file: &str) -> io::Result<String> {
        let read = async { Ok(Outcome { succeeded: true, output: self.peek(file).await, diff: None }) };
        Ok(self.tool(show::running(ToolKind::Read, file, file), read).await?.output)
    }

    /// Does nothing to a file that already holds `text`.
    pub async fn write(&self, file: &str, text: &str) -> io::Result<()> {
        let old = self.peek(file).await;
        if old == text {
            return Ok(());
        }
        let write = async {
            fs::write(self.launch.dir.join(file), text).await?;
            Ok(Outcome {
                succeeded: true,
                output: String::new(),
                diff: Some(show::diff(file, Some(&old), text)),
            })
        };
        self.tool(show::running(ToolKind::Edit, file, file), write).await.map(drop)
    }

    pub async fn run(&self, command: &str) -> io::Result<()> {
        let run = async {
            let mut process = spawn(Spec::shell(command, &self.launch.dir, &self.launch.env))?;
            let mut output = String::new();
            if let Some(mut stdout) = process.stdout.take() {
                stdout.read_to_string(&mut output).await?;
            }
            Ok(Outcome { succeeded: process.wait().await?.success(), output, diff: None })
        };
        self.tool(show::running(ToolKind::Command, command, command), run).await.map(drop)
    }

    /// Calls one of Goal Loop's tools.
    pub async fn call(&self, tool: &str, arguments: Value) -> io::Result<()> {
        let call = async {
            let (output, succeeded) = self.host.call(tool, &arguments).await?;
            Ok(Outcome { succeeded, output, diff: None })
        };
        self.tool(show::running(ToolKind::Goal, tool, &format!("{arguments:#}")), call).await.map(drop)
    }

    async fn tool(
        &self,
        call: ToolCall,
        work: impl Future<Output = io::Result<Outcome>>,
    ) -> io::Result<Outcome> {
        let (key, signature) = (Uuid::new_v4().to_string(), format!("{:?} {}", call.tool, call.input));
        let event = |call| Event::Tool { key: key.clone(), parent: None, call, signature: signature.clone() };
        self.emit(event(call.clone())).await;
        sleep(BEAT).await;
        let outcome = work.await?;
        let status = if outcome.succeeded { ToolStatus::Done } else { ToolStatus::Failed };
        let (output, diff) = (show::bounded(&outcome.output), outcome.diff.clone());
        self.emit(event(ToolCall { status, output, diff, ..call })).await;
        Ok(outcome)
    }

    async fn stream(&self, text: &str, thinking: bool) {
        let key = Uuid::new_v4().to_string();
        for word in text.split_inclusive(' ') {
            self.emit(Event::Text { key: key.clone(), parent: None, thinking, text: word.into() }).await;
            sleep(WORD).await;
        }
        sleep(BEAT).await;
    }

    async fn emit(&self, event: Event) {
        let _ = self.events.send(event).await;
    }
}
