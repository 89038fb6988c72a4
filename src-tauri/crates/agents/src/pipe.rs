//! JSON lines to and from a process.

use std::process::ExitStatus;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use goal_loop_platform::process::{self, Process, Spec};
use goal_loop_protocol::{Level, head};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use crate::{Event, Fault, json};

/// A longer line is read in pieces, none of which is protocol.
const LONGEST_LINE: u64 = 64 << 20;
const STRAY_LINES_SHOWN: usize = 3;
const STDERR_KEPT: usize = 2000;
/// How long an agent gets to leave by itself once its stdin is closed.
const GRACE: Duration = Duration::from_millis(400);
/// How long an agent may take over a request that needs no model, such as starting up.
pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

/// Dropping it closes the process's stdin, and then ends its tree.
pub(crate) struct Pipe {
    incoming: mpsc::Receiver<Result<Value, Fault>>,
    outgoing: mpsc::UnboundedSender<String>,
    stderr: Stderr,
}

impl Pipe {
    /// The task ends when the process tree is gone.
    pub fn spawn(spec: Spec, events: mpsc::Sender<Event>) -> Result<(Self, JoinHandle<()>), Fault> {
        let (program, dir) = (spec.program.display().to_string(), spec.dir.display().to_string());
        let process = process::spawn(spec)
            .map_err(|error| Fault::delivery(format!("Could not start {program} in {dir}: {error}")))?;
        let (outgoing, lines) = mpsc::unbounded_channel();
        let (messages, incoming) = mpsc::channel(16);
        let stderr = Stderr::default();
        let custody = tokio::spawn(keep(process, lines, messages, events, stderr.clone()));
        Ok((Self { outgoing, incoming, stderr }, custody))
    }

    /// Never blocks, so an agent that has stopped reading cannot hold up its driver.
    pub fn send(&self, message: &Value) {
        let _ = self.outgoing.send(format!("{message}\n"));
    }

    /// The next JSON object, or why there will be no more. Cancel safe.
    pub async fn next(&mut self) -> Result<Value, Fault> {
        self.incoming.recv().await.unwrap_or_else(|| Err(self.fault("The agent has exited.")))
    }

    /// A delivery fault, with the end of stderr after the given sentence.
    pub fn fault(&self, what: &str) -> Fault {
        self.stderr.explain(what)
    }

    /// The fault for an agent that has used up its [`PATIENCE`].
    pub fn unanswered(&self, request: &str) -> Fault {
        self.fault(&format!("The agent did not answer `{request}` within {} s.", PATIENCE.as_secs()))
    }
}

async fn keep(
    mut process: Process,
    lines: mpsc::UnboundedReceiver<String>,
    messages: mpsc::Sender<Result<Value, Fault>>,
    events: mpsc::Sender<Event>,
    stderr: Stderr,
) {
    let (Some(stdin), Some(mut stdout), Some(errors)) =
        (process.stdin.take(), process.stdout.take(), process.stderr.take())
    else {
        return;
    };
    let writer = AbortOnDropHandle::new(tokio::spawn(write(stdin, lines)));
    let collector = AbortOnDropHandle::new(tokio::spawn(stderr.clone().collect(errors)));
    tokio::select! {
        () = read(&mut stdout, &messages, &events) => {}
        () = messages.closed() => {}
    }
    // A dropped pipe's last lines are still written, after which the writer closes stdin.
    let _writer = messages.is_closed().then_some(writer);
    // Its last words must not block it while it saves its conversation.
    let _drain = AbortOnDropHandle::new(tokio::spawn(async move {
        tokio::io::copy(&mut stdout, &mut tokio::io::sink()).await
    }));
    let status = timeout(GRACE, process.wait()).await.ok().and_then(Result::ok);
    process.end().await;
    if !messages.is_closed() {
        let _ = timeout(GRACE, collector).await;
        let _ = messages.send(Err(stderr.explain(&describe_exit(status)))).await;
    }
}

fn describe_exit(status: Option<ExitStatus>) -> String {
    match status.map(|status| status.code()) {
        Some(Some(code)) => format!("The agent exited with status {code}."),
        Some(None) => "The agent was ended by a signal.".into(),
        None => "The agent closed its output.".into(),
    }
}

async fn write(mut stdin: ChildStdin, mut lines: mpsc::UnboundedReceiver<String>) {
    while let Some(line) = lines.recv().await {
        if stdin.write_all(line.as_bytes()).await.is_err() || stdin.flush().await.is_err() {
            return;
        }
    }
}

async fn read(
    stdout: impl AsyncRead + Unpin,
    messages: &mpsc::Sender<Result<Value, Fault>>,
    events: &mpsc::Sender<Event>,
) {
    let mut stdout = BufReader::new(stdout);
    let mut strays = 0;
    loop {
        let mut line = Vec::new();
        if !matches!((&mut stdout).take(LONGEST_LINE).read_until(b'\n', &mut line).await, Ok(1..)) {
            return;
        }
        let line = String::from_utf8_lossy(&line);
        if let Some(message @ Value::Object(_)) = json::parse(&line) {
            let _ = messages.send(Ok(message)).await;
        } else if strays < STRAY_LINES_SHOWN && !line.trim().is_empty() {
            strays += 1;
            let more = if strays == STRAY_LINES_SHOWN { " (more like it will not be shown)" } else { "" };
            let line = head(line.trim(), 300);
            let text = format!("Skipped a line from the agent that is not protocol{more}: {line}");
            let _ = events.send(Event::Notice { level: Level::Warning, text }).await;
        }
    }
}

/// The end of what a process has printed to stderr.
#[derive(Clone, Default)]
struct Stderr(Arc<Mutex<Vec<u8>>>);

impl Stderr {
    async fn collect(self, mut stream: ChildStderr) {
        let mut chunk = vec![0; 8192];
        while let Ok(count @ 1..) = stream.read(&mut chunk).await {
            let mut kept = self.0.lock().unwrap();
            kept.extend_from_slice(&chunk[..count]);
            let excess = kept.len().saturating_sub(STDERR_KEPT);
            kept.drain(..excess);
        }
    }

    fn explain(&self, what: &str) -> Fault {
        let printed = crate::show::plain(&String::from_utf8_lossy(&self.0.lock().unwrap()));
        Fault::delivery(format!("{what}\n{}", printed.trim()).trim_end())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn lines_that_are_not_protocol_give_a_few_notices_and_lose_no_message() {
        let output = b"banner\n\n{\"a\":1}\r\n\xff\xfe\n[1]\n7\n{\"broken\":\n{\"b\":\"\xff\"}";
        let (messages, mut received) = mpsc::channel(8);
        let (events, notices) = mpsc::channel(8);
        read(&output[..], &messages, &events).await;
        assert_eq!(received.try_recv().unwrap().unwrap()["a"], 1);
        assert_eq!(received.try_recv().unwrap().unwrap()["b"], "\u{fffd}");
        assert_eq!(notices.len(), STRAY_LINES_SHOWN);
    }

    #[tokio::test]
    async fn a_message_whose_text_was_cut_inside_an_emoji_is_kept() {
        let output = br#"{"text":"\ude00 \ud83d\ude00 \\ud83d \ud83d"}"#;
        let (messages, mut received) = mpsc::channel(8);
        read(&output[..], &messages, &mpsc::channel(8).0).await;
        assert_eq!(received.try_recv().unwrap().unwrap()["text"], "\u{fffd} 😀 \\ud83d \u{fffd}");
    }
}
