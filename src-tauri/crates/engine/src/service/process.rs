//! An agent's process together with its way into the MCP host: for a worker, a reviewer or a probe.

use std::path::PathBuf;

use goal_loop_agents::{Access, Agent, Event, Launch, Program};
use goal_loop_protocol::{Account, Env, Fault, FaultKind, Usage};

use crate::{
    context::Context,
    mcp::{Call, Grant, Role},
};

pub struct Setup {
    pub program: Program,
    pub dir: PathBuf,
    pub env: Env,
    pub model: Option<String>,
    pub conversation: Option<String>,
    pub access: Access,
    pub scratch: PathBuf,
}

pub struct AgentProcess {
    pub agent: Agent,
    pub account: Account,
    grant: Grant,
    sign_in_command: Option<String>,
}

pub enum Signal {
    Event(Event),
    Call(Call),
}

impl Setup {
    /// The grant must outlive the agent.
    pub fn into_launch(self, context: &Context) -> (Launch, Grant) {
        let Self { program, dir, env, model, conversation, access, scratch } = self;
        let grant =
            context.grants.issue(if access == Access::ReadOnly { Role::Reviewer } else { Role::Worker });
        // If this fails, the driver says what it could not write.
        let _ = goal_loop_platform::create_private_dir(&scratch);
        (Launch { program, dir, env, model, conversation, access, tools: grant.host.clone(), scratch }, grant)
    }
}

impl AgentProcess {
    pub fn start(context: &Context, setup: Setup) -> Self {
        let (account, sign_in_command) = (setup.program.account(&setup.env), setup.program.sign_in_command());
        let (launch, grant) = setup.into_launch(context);
        Self { agent: goal_loop_agents::start(launch), account, grant, sign_in_command }
    }

    /// Cancel safe. Events come first, so that a tool call never overtakes the start of its turn.
    pub async fn next(&mut self) -> Signal {
        tokio::select! {
            biased;
            event = self.agent.events.recv() => Signal::Event(event.unwrap_or_else(driver_stopped)),
            Some(call) = self.grant.calls.recv() => Signal::Call(call),
        }
    }

    pub async fn next_event(&mut self) -> Event {
        self.agent.events.recv().await.unwrap_or_else(driver_stopped)
    }

    /// A subscription is not charged the cost that its agent reports.
    pub fn billed(&self, usage: Usage) -> Usage {
        Usage { cost: usage.cost.filter(|_| self.account != Account::Subscription), ..usage }
    }

    pub fn with_remedy(&self, mut fault: Fault) -> Fault {
        if fault.kind == FaultKind::SignIn {
            fault.message = match &self.sign_in_command {
                Some(command) => format!("{}\nSign in with `{command}`, or mend the API key.", fault.message),
                None => format!("{}\nSign in to the agent, or mend the API key.", fault.message),
            };
        }
        fault
    }

    pub async fn close(self) {
        drop(self.grant);
        self.agent.close().await;
    }
}

fn driver_stopped() -> Event {
    Event::Exited(Fault::delivery("The agent's driver stopped."))
}
