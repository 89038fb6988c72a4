wire! {
    #[derive(Copy, Eq)]
    pub enum ErrorCode {
        /// The input is wrong in itself.
        Invalid,
        NotFound,
        /// The input is fine, but not in the present state.
        Refused,
        /// Resuming needs a higher cap.
        AtCap,
        /// Resuming needs a higher budget.
        OverBudget,
        /// Sending the same request with `confirmed` set carries it out.
        NeedsConfirmation,
        Failed,
        /// The engine could not be reached.
        Unreachable,
    }

    /// A code for programs, and a sentence for people that names the cause and the remedy.
    #[derive(thiserror::Error)]
    #[error("{message}")]
    pub struct ApiError {
        pub code: ErrorCode,
        pub message: String,
    }
}

pub type ApiResult<T> = Result<T, ApiError>;

impl ApiError {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::Invalid, message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::NotFound, message)
    }

    pub fn refused(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::Refused, message)
    }

    pub fn failed(cause: impl std::fmt::Display) -> Self {
        Self::new(ErrorCode::Failed, format!("{cause:#}"))
    }
}
