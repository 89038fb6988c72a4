//! The commands and their help.

mod options;

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, builder::BoolishValueParser};
use goal_loop_protocol::Permissions;

pub use options::*;

const EXAMPLES: &str = r#"Examples:
  goal-loop demo                                    see a loop, with no account
  goal-loop run "Make the tests pass" --check "npm test"
  goal-loop run --file goal.md --until 07:00 --detach
  goal-loop status                                  every session, and what needs you
  goal-loop report 3f2a                             the start of an id is enough

Exit status: 0 done, 1 failure, 2 wrong usage, 3 paused, 4 stopped."#;

const RUN_EXAMPLES: &str = r#"Examples:
  goal-loop run "Make the tests pass" --check "cargo test"
  goal-loop run --file goal.md --agent claude --fallback codex --until 7am --detach
  gh issue view 12 | goal-loop run - --worktree --max-tokens 5M --max-time 90m

The defaults can be changed with `goal-loop settings`.
If this command is interrupted or killed, the turn is interrupted and the loop pauses.
Exit status: 0 done, 1 failure, 2 wrong usage, 3 paused, 4 stopped."#;

const EDIT_EXAMPLES: &str = r#"Examples:
  goal-loop edit 3f2a --goal "Port the parser, but leave the lexer"
  goal-loop edit 3f2a --check "npm test" --check "npm run lint"     replaces the checks"#;

const SETTINGS_EXAMPLES: &str = "Examples:
  goal-loop settings
  goal-loop settings max_time 12h
  goal-loop settings fallback codex opencode
  goal-loop settings agents.mine.command -- my-agent --acp
  goal-loop settings cap --reset";

const COMPLETIONS_EXAMPLES: &str = "Examples:
  goal-loop completions bash > ~/.local/share/bash-completion/completions/goal-loop
  goal-loop completions zsh > ~/.zfunc/_goal-loop
  goal-loop completions fish > ~/.config/fish/completions/goal-loop.fish";

/// Keeps your coding agent working until the goal is complete.
#[derive(Parser)]
#[command(name = "goal-loop", version, after_help = EXAMPLES, max_term_width = 110)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Agree to anything that needs confirmation
    #[arg(short, long, global = true, display_order = 100)]
    pub yes: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a loop on a goal until it ends or pauses
    #[command(after_help = RUN_EXAMPLES)]
    Run(Box<Run>),
    /// Watch a loop on a built-in scripted agent, in a scratch folder
    Demo(Following),
    /// Check that a loop could run all night; spends no tokens
    Doctor {
        /// Print the findings as JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        session: SessionArgs,
        #[command(flatten)]
        goal_loop: LoopArgs,
    },
    /// Open a session without a loop, and print its id
    Open(SessionArgs),
    /// Show one session, or list them all
    Status {
        /// A session's id, or the start of it
        id: Option<String>,
        /// List only the sessions that match
        #[arg(long, value_name = "TEXT", conflicts_with = "id")]
        search: Option<String>,
        /// Print one status, or without an id an array
        #[arg(long)]
        json: bool,
    },
    /// Print a session's transcript
    Log(Log),
    /// Follow a loop until it ends or pauses, as run does; leaving does not pause it
    Watch {
        #[command(flatten)]
        session: Id,
        /// Print JSON lines; the last is the status
        #[arg(long)]
        json: bool,
    },
    /// Print the morning report as Markdown
    Report {
        #[command(flatten)]
        session: Id,
        /// Print the report's facts as JSON
        #[arg(long)]
        json: bool,
    },
    /// Show what the loop changed, or what one iteration did
    Diff {
        #[command(flatten)]
        session: Id,
        /// An iteration's number or a checkpoint's id
        #[arg(value_name = "N")]
        checkpoint: Option<String>,
        /// List the files without their patches
        #[arg(long, conflicts_with = "json")]
        stat: bool,
        /// Print the files and their exact patches as JSON
        #[arg(long)]
        json: bool,
    },
    /// Put the folder back to a checkpoint, and print the id that undoes that
    Restore {
        #[command(flatten)]
        session: Id,
        /// 0 for the start of the loop, an iteration's number, or a checkpoint's id
        #[arg(value_name = "N")]
        checkpoint: String,
    },
    #[command(flatten)]
    Control(Control),
    /// Copy a session at its present point, and print the new id
    Branch(Id),
    /// Delete a session, its transcript and its checkpoints
    Delete(Id),
    /// List the agents, and how to install those that are missing
    Agents {
        /// Print them as JSON
        #[arg(long)]
        json: bool,
    },
    /// List the models that an agent offers
    Models {
        #[arg(value_name = "NAME")]
        agent: String,
        /// Print them as JSON
        #[arg(long)]
        json: bool,
    },
    /// Show the settings, or change one
    #[command(after_help = SETTINGS_EXAMPLES)]
    Settings(Settings),
    /// Host the engine until it is interrupted
    Serve {
        /// Exit when there is no client and no work
        #[arg(long)]
        until_idle: bool,
    },
    /// Print completions for a shell
    #[command(after_help = COMPLETIONS_EXAMPLES)]
    Completions { shell: clap_complete::Shell },
}

/// The commands that change one session and then say how it stands.
#[derive(Subcommand)]
pub enum Control {
    /// Start a loop in an open session
    Start {
        #[command(flatten)]
        session: Id,
        #[command(flatten)]
        goal: GoalArgs,
        #[command(flatten)]
        goal_loop: LoopArgs,
    },
    /// Send the agent a message; mid-turn it is queued
    Say {
        #[command(flatten)]
        session: Id,
        /// The message; - reads it from standard input
        text: Option<String>,
        /// Read the message from a file
        #[arg(short, long, value_name = "PATH", conflicts_with = "text")]
        file: Option<PathBuf>,
        /// Interrupt the turn to deliver it
        #[arg(long)]
        now: bool,
    },
    /// Send no more prompts; the running turn finishes
    Pause(Id),
    /// Carry on with a paused loop
    Resume(Id),
    /// End the loop for good, and interrupt its turn
    Stop(Id),
    /// Interrupt the turn, and pause until your next message
    Interrupt(Id),
    /// Allow more iterations, and resume a loop that the cap held
    RaiseCap {
        #[command(flatten)]
        session: Id,
        /// The new total, not the number to add
        #[arg(value_parser = count, allow_negative_numbers = true)]
        new_cap: u32,
    },
    /// Set new totals for time, tokens or cost, and resume a loop that they held
    RaiseBudget {
        #[command(flatten)]
        session: Id,
        #[command(flatten)]
        budget: BudgetArgs,
    },
    /// Change an open loop's goal, checks or options; the count is kept
    #[command(after_help = EDIT_EXAMPLES)]
    Edit {
        #[command(flatten)]
        session: Id,
        /// The new goal; - reads it from standard input
        #[arg(long)]
        goal: Option<String>,
        /// Read the new goal from a file
        #[arg(short, long, alias = "goal-file", value_name = "PATH", conflicts_with = "goal")]
        file: Option<PathBuf>,
        #[command(flatten)]
        goal_loop: LoopArgs,
    },
    /// Take the agent's word that the goal is done, without the reviewer's proof
    Accept(Id),
    /// Allow what the agent has asked to do
    Approve(Request),
    /// Refuse what the agent has asked to do
    Deny(Request),
    /// Answer the agent's questions
    Answer {
        #[command(flatten)]
        session: Id,
        /// One for each question: your own words, or the number of an option
        #[arg(required = true)]
        answers: Vec<String>,
        /// The request's number, when several wait
        #[arg(long, value_name = "N")]
        request: Option<u64>,
    },
    /// Interrupt the turn to deliver a queued message
    SendNow(Message),
    /// Take back a message that has not been delivered
    Withdraw(Message),
    /// Send a message that is held or in doubt
    Resend(Message),
    /// Move a loop to another agent, with its goal, count and spend
    HandOver {
        #[command(flatten)]
        session: Id,
        #[arg(value_name = "NAME")]
        agent: String,
    },
    /// Copy a worktree's result into your folder; a conflict changes nothing
    Apply(Id),
    /// Remove a worktree
    Discard(Id),
    /// Change a session's permissions, model or checkpoints
    #[command(group = clap::ArgGroup::new("change").required(true).multiple(true))]
    Configure {
        #[command(flatten)]
        session: Id,
        /// What the agent may do without asking
        #[arg(long, group = "change", value_name = "MODE", value_parser = permissions())]
        permissions: Option<Permissions>,
        /// Empty for the agent's default
        #[arg(long, group = "change")]
        model: Option<String>,
        /// Whether checkpoints are saved
        #[arg(long, group = "change", value_name = "on|off", value_parser = BoolishValueParser::new())]
        #[arg(hide_possible_values = true)]
        checkpoints: Option<bool>,
    },
    /// Give a session a title
    Rename {
        #[command(flatten)]
        session: Id,
        title: String,
    },
    /// Put a session away, and keep everything in it
    Archive(Id),
    /// Bring an archived session back
    Unarchive(Id),
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub goal: GoalArgs,
    #[command(flatten)]
    pub following: Following,
    #[command(flatten)]
    pub session: SessionArgs,
    #[command(flatten)]
    pub goal_loop: LoopArgs,
}

#[derive(Args, Clone, Copy)]
pub struct Following {
    /// Print the session's id and return; the loop goes on
    #[arg(long)]
    pub detach: bool,
    /// Print JSON lines; the last is the status
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Log {
    #[command(flatten)]
    pub session: Id,
    /// Keep printing as it grows, until interrupted
    #[arg(short, long)]
    pub follow: bool,
    /// Also show prompts, thinking, and each tool's output and diff
    #[arg(short, long)]
    pub verbose: bool,
    /// Print only the entries that hold this text
    #[arg(long, value_name = "TEXT", conflicts_with = "follow")]
    pub search: Option<String>,
    /// Print each entry as a line of JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Request {
    #[command(flatten)]
    pub session: Id,
    /// The request's number from `status`, when several wait
    pub request: Option<u64>,
}

#[derive(Args)]
pub struct Message {
    #[command(flatten)]
    pub session: Id,
    /// The message's number from `status`, when there are several
    pub message: Option<u64>,
}

#[derive(Args)]
pub struct Settings {
    /// A setting's name, such as cap or timing.silence
    pub key: Option<String>,
    /// Its new value; several words for a list
    #[arg(allow_negative_numbers = true)]
    pub value: Vec<String>,
    /// Put the setting back to its default
    #[arg(long, requires = "key", conflicts_with = "value")]
    pub reset: bool,
    /// Print the values as JSON
    #[arg(long)]
    pub json: bool,
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn the_commands_are_consistent() {
        super::Arguments::command().debug_assert();
    }

    #[test]
    fn the_help_names_the_real_defaults() {
        let defaults = serde_json::json!(goal_loop_protocol::Settings::default());
        let command = super::Arguments::command();
        let mut compared = 0;
        for flag in command.find_subcommand("run").unwrap().get_arguments() {
            let help = flag.get_help().unwrap().to_string();
            if let Some((_, named)) = help.split_once("(default ") {
                let default = defaults[flag.get_id().as_str()].to_string();
                assert_eq!(named.trim_end_matches(')'), default.trim_matches(['"', '$']), "{help}");
                compared += 1;
            }
        }
        assert_eq!(compared, 8);
    }
}
