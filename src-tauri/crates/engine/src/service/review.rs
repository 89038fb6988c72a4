//! The reviewer: a fresh, read-only agent with one tool.

use std::{path::PathBuf, sync::Arc, time::Duration};

use futures::{FutureExt, future::BoxFuture};
use goal_loop_agents::{Access, Answer, Command, Event, Request};
use goal_loop_machine::{Evidence, Input, JobOutcome, review_prompt};
use goal_loop_protocol::*;
use tokio::time::Instant;

use super::{AgentProcess, GoalLoopService, Handle, Setup, novelty, permissions, process::Signal};
use crate::{
    context::{Context, blocking},
    mcp::{Call, ToolRequest},
};

const DIFF_BYTES: usize = 60_000;
const LAST_TOOLS: u32 = 8;
/// After its verdict, a reviewer gets this long to end its turn and report its spend.
const WRAP_UP: Duration = Duration::from_secs(20);
/// Some agents report a request's spend just after the turn's end.
const LATE_USAGE: Duration = Duration::from_millis(200);

impl GoalLoopService {
    pub(super) fn review(&self, agent: &str) -> BoxFuture<'static, JobOutcome> {
        let (context, handle, prompt) = (self.context.clone(), self.handle(), self.review_prompt());
        let state = &self.record.state;
        let env = self.work_env();
        let setup = self.find_agent(agent, &env).map(|program| Setup {
            program,
            dir: self.record.dir().into(),
            env,
            model: state.model.clone().filter(|_| agent == state.agent),
            conversation: None,
            access: Access::ReadOnly,
            scratch: context.session_dir(&self.record.id).join("reviewer"),
        });
        let outcome = async move { ApiResult::Ok(run(context, handle, setup?, prompt.await?).await) };
        outcome
            .map(|outcome| {
                outcome.unwrap_or_else(|error| JobOutcome::NoVerdict(Fault::delivery(error.message)))
            })
            .boxed()
    }

    fn review_prompt(&self) -> impl Future<Output = ApiResult<String>> + use<> {
        let (context, checkpoints, record) =
            (self.context.clone(), self.checkpoints.clone(), self.record.clone());
        blocking(move || {
            let goal_loop =
                record.state.open_loop().ok_or_else(|| ApiError::refused("The loop has ended."))?;
            let trees = goal_loop.base_tree.as_ref().zip(record.state.tree.as_ref());
            let diff =
                trees.map(|(from, to)| checkpoints.diff(from, to, &goal_loop.check_commands(), DIFF_BYTES));
            let tools = context.store.last_of_kind(&record.id, "tool", LAST_TOOLS)?;
            let last_tools = tools.into_iter().filter_map(|entry| match entry.body {
                EntryBody::Tool(call) if call.tool != ToolKind::Goal => Some(call),
                _ => None,
            });
            Ok(review_prompt(
                goal_loop,
                &Evidence { diff: diff.transpose()?, last_tools: last_tools.collect() },
            ))
        })
    }
}

async fn run(context: Arc<Context>, handle: Handle, setup: Setup, prompt: String) -> JobOutcome {
    let dir = setup.dir.clone();
    let mut review =
        Review { process: AgentProcess::start(&context, setup), handle, dir, prompt, verdict: None };
    let mut wrap_up = None;
    let outcome = loop {
        let signal = match review.verdict {
            None => review.process.next().await,
            Some(_) => {
                let until = *wrap_up.get_or_insert_with(|| Instant::now() + WRAP_UP);
                match tokio::time::timeout_at(until, review.process.next()).await {
                    Ok(signal) => signal,
                    Err(_) => break review.outcome(None),
                }
            }
        };
        match signal {
            Signal::Call(call) => review.on_call(call),
            Signal::Event(event) => {
                if let Some(outcome) = review.on_event(event) {
                    break outcome;
                }
            }
        }
    };
    context.errands.spawn(async move {
        while let Ok(usage @ Event::Usage(_)) =
            tokio::time::timeout(LATE_USAGE, review.process.next_event()).await
        {
            review.on_event(usage);
        }
        review.process.close().await;
    });
    outcome
}

struct Review {
    process: AgentProcess,
    handle: Handle,
    dir: PathBuf,
    prompt: String,
    verdict: Option<(bool, String)>,
}

impl Review {
    fn on_call(&mut self, Call { request, reply, .. }: Call) {
        let _ = reply.send(match request {
            ToolRequest::Verdict { met: false, reason } if reason.trim().is_empty() => {
                Err("Refused: say what remains to be done.".into())
            }
            ToolRequest::Verdict { met, reason } if self.verdict.is_none() => {
                self.verdict = Some((met, reason));
                Ok("Recorded. End your turn now.".into())
            }
            _ => Err("Refused: your verdict is recorded. End your turn now.".into()),
        });
    }

    fn on_event(&mut self, event: Event) -> Option<JobOutcome> {
        let agent = &self.process.agent;
        match event {
            Event::Ready { .. } => {
                agent.send(Command::Prompt { turn: 1, text: std::mem::take(&mut self.prompt) })
            }
            Event::Usage(usage) => self.handle.feed(Input::Spent(self.process.billed(usage))),
            Event::Request(Request { id, action, .. }) => {
                let answer = if permissions::allows(Access::ReadOnly, &action, &self.dir, &[]) {
                    Answer::Allow { answers: Vec::new() }
                } else {
                    Answer::Deny {
                        note: "A reviewer may only read this folder. Judge from what you can read.".into(),
                    }
                };
                agent.send(Command::Answer { request: id, answer });
            }
            Event::TurnEnded { end: TurnEnd::Failed(fault), .. } | Event::Exited(fault) => {
                return Some(self.outcome(Some(fault)));
            }
            Event::TurnEnded { .. } => return Some(self.outcome(None)),
            Event::Tool { call, signature, .. }
                if call.status != ToolStatus::Running && self.verdict.is_none() =>
            {
                self.handle
                    .feed(Input::ReviewerAlive { tool_ended: Some(novelty::of_tool(&signature, &call)) });
            }
            _ => self.handle.feed(Input::ReviewerAlive { tool_ended: None }),
        }
        None
    }

    fn outcome(&mut self, fault: Option<Fault>) -> JobOutcome {
        match (self.verdict.take(), fault) {
            (Some((met, reason)), _) => JobOutcome::Verdict { met, reason },
            (None, Some(fault)) => JobOutcome::NoVerdict(self.process.with_remedy(fault)),
            (None, None) => {
                JobOutcome::NoVerdict(Fault::delivery(format!("It never called {}.", tool::VERDICT)))
            }
        }
    }
}
