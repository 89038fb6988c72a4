use std::process::ExitCode;

use goal_loop_protocol::{ErrorCode, Reason, SessionView};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    Failure = 1,
    Usage = 2,
    Paused = 3,
    Stopped = 4,
}

impl Exit {
    /// How a loop that is no longer live came out.
    pub fn of_loop(session: &SessionView) -> Self {
        match session.goal_loop.as_ref().and_then(|goal_loop| goal_loop.reason) {
            Some(Reason::Done) => Self::Success,
            Some(Reason::Stopped) => Self::Stopped,
            _ => Self::Paused,
        }
    }
}

impl From<ErrorCode> for Exit {
    fn from(code: ErrorCode) -> Self {
        if code == ErrorCode::Invalid { Self::Usage } else { Self::Failure }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
