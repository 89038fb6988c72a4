//! The places where one ACP agent differs from another. Each default is the plain protocol.

use goal_loop_platform::process::Spec;
use serde_json::Value;

use super::approvals;
use super::handshake::{self, Abilities, Offer};
use super::session::Session;
use super::transcript::Call;
use crate::rpc::{Message, Reply, Rpc};
use crate::{Answer, Fault, Launch};

pub(super) trait Preset: Sized {
    /// Opens any side channel, and says how to start the program.
    async fn start(launch: &Launch) -> Result<(Self, Spec), Fault>;

    /// The `_meta` of `initialize`.
    fn greeting(&self) -> Value {
        Value::Null
    }

    /// Sets up a conversation that has just been opened.
    async fn prepare(&mut self, session: &mut Session<'_>, offer: &Offer) -> Result<(), Fault>;

    /// Runs before each prompt, and fails if the model would not see our tools.
    async fn check_tools(&mut self) -> Result<(), Fault> {
        Ok(())
    }

    fn subagents_have_our_tools(&self) -> bool {
        true
    }

    /// The next item from the side channel. Cancel safe.
    async fn news(&mut self) -> Result<Value, Fault> {
        std::future::pending().await
    }

    async fn hear(&mut self, _news: Value, _session: &mut Session<'_>) -> Result<(), Fault> {
        Ok(())
    }

    /// Sees each message first, and returns it if the plain protocol should handle it.
    fn intercept(&mut self, message: Message, session: &mut Session) -> Option<Message>;

    /// The subagent's call that an update belongs to.
    fn parent(&self, _update: &Value) -> Option<String> {
        None
    }

    /// Adds to a call what the agent tells in its own way.
    fn complete_call(&self, _call: &mut Call, _update: &Value, _launch: &Launch) {}

    async fn answer(
        &mut self,
        request: &str,
        answer: Answer,
        session: &mut Session<'_>,
    ) -> Result<(), Fault> {
        approvals::answer(request, &answer, Value::Null, session);
        Ok(())
    }

    /// Stops whatever `session/cancel` leaves running.
    fn interrupt(&mut self, _session: &mut Session) {}

    /// Takes the response to the turn's prompt.
    fn finish(&mut self, reply: Reply, session: &mut Session);

    async fn fork(rpc: &mut Rpc, abilities: &Abilities, launch: &Launch) -> Option<String> {
        handshake::fork(rpc, abilities, launch).await
    }
}
