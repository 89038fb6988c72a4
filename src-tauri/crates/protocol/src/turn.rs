//! How a turn comes out, in the terms that the drivers and the loop machine share.

use crate::Millis;

#[derive(Clone, Debug, PartialEq)]
pub enum TurnEnd {
    Completed,
    /// Because we asked.
    Interrupted,
    Failed(Fault),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    /// Input, cache writes and output.
    pub tokens: u64,
    pub cache_reads: u64,
    pub cost: Option<f64>,
}

/// Read from the agent's error events, never from transcript text.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// A usage limit with a known reset. One without is [`FaultKind::Passing`].
    Limit {
        resets_at: Millis,
    },
    /// 5xx, overload, rate limit or network.
    Passing,
    SignIn,
    Overflow,
    /// The conversation is gone, or this agent cannot resume one.
    ConversationLost,
    /// The agent could not start, refused the prompt or died.
    Delivery,
}

impl Fault {
    pub fn new(kind: FaultKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    pub fn delivery(message: impl Into<String>) -> Self {
        Self::new(FaultKind::Delivery, message)
    }
}
