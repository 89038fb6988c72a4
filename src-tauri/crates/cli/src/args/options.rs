//! Groups of flags that several commands share.

use std::{
    path::{self, PathBuf},
    str::FromStr,
};

use clap::{
    Args, ValueHint,
    builder::{PossibleValuesParser, TypedValueParser},
};
use goal_loop_protocol::{
    ApiError, ApiResult, Dollars, LoopOptions, Permissions, ReviewMode, SessionOptions, Span, Tokens,
};

use crate::text;

/// Lists the names in help and completions, and reads them as the wire does.
fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = serde::de::value::Error> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse::<T>())
}

pub fn permissions() -> impl TypedValueParser<Value = Permissions> {
    one_of(&["ask", "edits", "auto", "full"])
}

pub fn count(text: &str) -> Result<u32, String> {
    text.trim().parse().map_err(|_| format!("Give a whole number, such as 25, of at most {}.", u32::MAX))
}

#[derive(Args)]
pub struct Id {
    /// A session's id, or the start of it
    pub id: String,
}

#[derive(Args)]
pub struct GoalArgs {
    /// What must be true at the end; - reads it from standard input
    goal: Option<String>,
    /// Read the goal from a file
    #[arg(short, long, alias = "goal-file", value_name = "PATH", conflicts_with = "goal")]
    file: Option<PathBuf>,
}

impl GoalArgs {
    pub fn read(&self) -> ApiResult<String> {
        text::read("goal", self.goal.as_deref(), self.file.as_deref())
    }
}

#[derive(Args)]
#[command(next_help_heading = "Session")]
pub struct SessionArgs {
    /// claude, codex, opencode, qwen, gemini, or an ACP agent from the settings
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// The folder to work in
    #[arg(long, default_value = ".", value_hint = ValueHint::DirPath)]
    dir: PathBuf,
    /// One of those that `goal-loop models` lists
    #[arg(long)]
    model: Option<String>,
    /// What the agent may do without asking (default auto)
    #[arg(long, value_name = "MODE", value_parser = permissions())]
    permissions: Option<Permissions>,
    /// Deny a request that nobody answers in this time (default 10m)
    #[arg(long, value_name = "TIME")]
    approval_timeout: Option<Span>,
    /// Work in a git worktree and branch of its own
    #[arg(long)]
    worktree: bool,
    /// Save no checkpoints, so there is no diff and no restore
    #[arg(long)]
    no_checkpoints: bool,
}

impl SessionArgs {
    pub fn options(self) -> ApiResult<SessionOptions> {
        // No shell expands the tilde in --dir=~/code.
        let dir = match (self.dir.strip_prefix("~"), goal_loop_platform::user_home()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.dir,
        };
        let unusable = |cause: &dyn std::fmt::Display| {
            ApiError::invalid(format!("The folder {dir:?} cannot be used: {cause}. Name another with --dir."))
        };
        let absolute = path::absolute(&dir).map_err(|error| unusable(&error))?;
        Ok(SessionOptions {
            dir: absolute.to_str().ok_or_else(|| unusable(&"its path is not UTF-8"))?.into(),
            agent: self.agent,
            model: self.model,
            permissions: self.permissions,
            approval_timeout: self.approval_timeout,
            checkpoints: self.no_checkpoints.then_some(false),
            worktree: self.worktree.then_some(true),
        })
    }
}

#[derive(Args)]
#[command(next_help_heading = "Loop")]
pub struct LoopArgs {
    /// A shell command that exits 0 when its part of the goal holds; repeat for more
    #[arg(long = "check", value_name = "CMD")]
    checks: Vec<String>,
    /// Have no checks, and do not offer one
    #[arg(long, conflicts_with = "checks")]
    no_checks: bool,
    /// Instructions to repeat in every iteration
    #[arg(long, value_name = "LOOP_PROMPT")]
    prompt: Option<String>,
    /// Pause after this many iterations (default 25)
    #[arg(long, value_name = "N", value_parser = count, allow_negative_numbers = true)]
    cap: Option<u32>,
    /// When a fresh, read-only session judges the work (default claim)
    #[arg(long, value_name = "WHEN", value_parser = one_of::<ReviewMode>(&["claim", "every-turn", "off"]))]
    review: Option<ReviewMode>,
    /// The agent that reviews (default: the same one)
    #[arg(long, value_name = "NAME")]
    reviewer: Option<String>,
    /// Pause after this many iterations with nothing new; 0 never does (default 3)
    #[arg(long, value_name = "N", value_parser = count, allow_negative_numbers = true)]
    stall: Option<u32>,
    /// The agent that takes over at a usage limit; repeat for more
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    fallback: Option<Vec<String>>,
    /// Begin each iteration in a new context
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(hide_possible_values = true)]
    fresh: Option<bool>,
    #[command(flatten)]
    budget: BudgetArgs,
}

impl LoopArgs {
    pub fn options(self, goal: Option<String>) -> LoopOptions {
        LoopOptions {
            goal,
            loop_prompt: self.prompt,
            cap: self.cap,
            checks: (self.no_checks || !self.checks.is_empty()).then_some(self.checks),
            review: self.review,
            reviewer: self.reviewer,
            stall: self.stall,
            fallback: self.fallback.map(|names| names.into_iter().filter(|name| !name.is_empty()).collect()),
            fresh: self.fresh,
            ..self.budget.options()
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Budgets, for the loop's whole life")]
pub struct BudgetArgs {
    /// Working time, such as 90m or 1h30m; waiting is free (default 8h)
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    max_time: Option<Span>,
    /// Tokens, such as 500k or 1.5M (default 30M)
    #[arg(long, value_name = "COUNT", allow_hyphen_values = true)]
    max_tokens: Option<Tokens>,
    /// Dollars, where an API key pays (default 50)
    #[arg(long, value_name = "DOLLARS", allow_hyphen_values = true)]
    max_cost: Option<Dollars>,
    /// Pause at this time, such as 07:00 or 7am
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
}

impl BudgetArgs {
    pub fn options(self) -> LoopOptions {
        let Self { max_time, max_tokens, max_cost, until } = self;
        LoopOptions { max_time, max_tokens, max_cost, until, ..LoopOptions::default() }
    }
}
