//! A person's command, and the environment and account that it brings.

use goal_loop_agents::Program;
use goal_loop_machine::{Command, Input};
use goal_loop_protocol::*;

use super::GoalLoopService;
use crate::{folders, manager::Caller};

/// Leaves out what a shell changes from one command to the next, which is not worth restarting an agent for.
fn essence(env: &Env) -> impl Iterator<Item = (&String, &String)> {
    env.iter().filter(|(name, _)| !["_", "PWD", "OLDPWD", "SHLVL"].contains(&name.as_str()))
}

impl GoalLoopService {
    pub fn command(&mut self, command: Command, caller: Caller) -> ApiResult<SessionView> {
        // A dry run, so that a refused command leaves the environment and the agent alone.
        let (after, _) = self.next_state(Input::User(command.clone()))?;
        let resumes = after.is_live()
            && !self.record.state.is_live()
            && matches!(command, Command::Resume | Command::RaiseCap(_) | Command::EditLoop(_));
        let may_start_work = resumes
            || matches!(
                command,
                Command::StartLoop { .. }
                    | Command::Say { .. }
                    | Command::SendNow(_)
                    | Command::Resend(_)
                    | Command::HandOver(_)
            );
        if may_start_work {
            self.context.holds.require_free(self.record.dir())?;
            folders::require(self.record.dir())?;
        }
        let env = self.context.environments.of(&self.record.id);
        if let Command::HandOver(agent) = &command {
            self.find_agent(agent, env.as_deref().unwrap_or(&caller.env))?;
        }
        if resumes || may_start_work && env.is_none() {
            if !matches!(command, Command::HandOver(_)) {
                self.admit_env(&caller)?;
            }
            let differs = env.is_some_and(|old| !essence(&old).eq(essence(&caller.env)));
            self.context.environments.set(&self.record.id, caller.env);
            if differs {
                self.step(Input::EnvironmentChanged)?;
            }
        }
        self.step(Input::User(command))?;
        Ok(self.record.view())
    }

    /// Refuses an environment in which the agent is missing, and asks before another account pays.
    fn admit_env(&self, caller: &Caller) -> ApiResult<()> {
        let program = self.find_agent(&self.record.state.agent, &caller.env)?;
        let (before, now) = (self.record.account, program.account(&caller.env));
        if before == now || before == Account::Unknown || caller.confirmed {
            return Ok(());
        }
        let message =
            format!("This session has been paid for by {before}. From here it would be paid for by {now}.");
        Err(ApiError::new(ErrorCode::NeedsConfirmation, message))
    }

    pub(super) fn present_account(&self) -> Account {
        let env = self.work_env();
        self.find_agent(&self.record.state.agent, &env)
            .map_or(Account::Unknown, |program| program.account(&env))
    }

    pub(super) fn find_agent(&self, name: &str, env: &Env) -> ApiResult<Program> {
        goal_loop_agents::find(name, &self.context.settings.get().values, env)
    }

    /// The environment for the agent, its checks and its waits.
    pub(super) fn work_env(&self) -> Env {
        self.context.marked(Env::clone(&self.context.environments.of(&self.record.id).unwrap_or_default()))
    }
}
