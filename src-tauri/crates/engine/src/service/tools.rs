//! The worker's calls of our tools.

use std::time::Duration;

use goal_loop_agents::Command;
use goal_loop_machine::{Input, ToolUse, WaitSpec, WaitTarget};
use goal_loop_protocol::{ApiError, ApiResult, Millis, Span};
use tokio::sync::oneshot;

use super::{GoalLoopService, waits};
use crate::mcp::{Call, ToolRequest, WaitRequest};

const DEFAULT_TIMEOUT: Span = Span::minutes(30);
/// How long the driver gets to say whose call it is.
const CALLER_LIMIT: Duration = Duration::from_secs(10);

impl GoalLoopService {
    pub(super) fn on_tool_call(&mut self, Call { request, meta, reply }: Call) {
        let (answer, is_subagent) = oneshot::channel();
        self.agent.send(Command::IsSubagent { meta, reply: answer });
        let (handle, generation) = (self.handle(), self.agent.generation);
        tokio::spawn(async move {
            let outcome = if tokio::time::timeout(CALLER_LIMIT, is_subagent).await == Ok(Ok(true)) {
                Err(ApiError::refused(
                    "Refused: only the main agent may call this tool. Report back to it instead.",
                ))
            } else {
                handle.ask(move |service| service.use_tool(generation, request)).await
            };
            let _ = reply.send(outcome.map_err(|error| error.message));
        });
    }

    fn use_tool(&mut self, generation: u64, request: ToolRequest) -> ApiResult<String> {
        self.catch_up();
        let call = match request {
            _ if generation != self.agent.generation => {
                return Err(ApiError::refused("Refused: this turn is over."));
            }
            ToolRequest::Start { goal, loop_prompt, checks } => ToolUse::Start {
                goal,
                loop_prompt: loop_prompt.unwrap_or_default(),
                checks: checks.unwrap_or_default(),
            },
            ToolRequest::Complete { outcome, summary } => ToolUse::Complete { outcome, summary },
            ToolRequest::Wait(request) => ToolUse::Wait(self.wait_spec(request)?),
            ToolRequest::Verdict { .. } => {
                return Err(ApiError::refused("Refused: only a reviewer gives verdicts."));
            }
        };
        self.step(Input::Tool(call))
    }

    fn wait_spec(&self, request: WaitRequest) -> ApiResult<WaitSpec> {
        // Some models fill in every argument, with 0 or "" for those that they do not mean.
        let span = |seconds: Option<f64>| seconds.filter(|s| *s != 0.0).map(|s| Span((s * 1000.0) as Millis));
        let text = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let timeout = span(request.timeout_seconds);
        let (target, timeout) = match (span(request.seconds), text(request.path), text(request.command)) {
            (Some(time), None, None) => (WaitTarget::Time, Some(time.min(timeout.unwrap_or(time)))),
            (None, Some(path), None) => {
                let stamp = waits::stamp(&self.record.dir().join(&path));
                (WaitTarget::Path { path, stamp }, timeout)
            }
            (None, None, Some(command)) => (WaitTarget::Command(command), timeout),
            _ => return Err(ApiError::invalid("Refused: give exactly one of seconds, path and command.")),
        };
        Ok(WaitSpec { reason: request.reason, target, timeout: timeout.unwrap_or(DEFAULT_TIMEOUT) })
    }
}
