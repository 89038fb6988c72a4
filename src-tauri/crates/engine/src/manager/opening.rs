//! New sessions: opened in a folder, as the demo, or as a branch of another.

use std::{path::PathBuf, sync::Arc};

use goal_loop_agents::{self as agents, Program};
use goal_loop_machine::{Command, Input, Session, World};
use goal_loop_platform::now;
use goal_loop_protocol::*;
use goal_loop_workspace::{Checkpoints, worktree};

use super::{Caller, SessionManager};
use crate::{
    context::{blocking, random_token},
    folders,
    service::{GoalLoopService, SharedCheckpoints},
    store::{Durability, Record},
};

const ID_LENGTH: usize = 12;

fn new_id() -> String {
    random_token()[..ID_LENGTH].into()
}

impl SessionManager {
    /// The agent that was named, or the one in the settings, or the first that is installed.
    pub fn choose_agent(&self, named: Option<&str>, env: &Env) -> ApiResult<Program> {
        let settings = &self.context.settings.get().values;
        if let Some(name) = named.into_iter().chain([&*settings.agent]).find(|name| !name.is_empty()) {
            return agents::find(name, settings, env);
        }
        let known = agents::list(settings, env);
        let Some(installed) = known.iter().find(|agent| agent.path.is_some()) else {
            let installs: Vec<_> =
                known.iter().filter_map(|agent| agent.install_command.as_deref()).collect();
            return Err(ApiError::not_found(format!(
                "No agent was found on PATH. Install one, or try `goal-loop demo`:\n  {}",
                installs.join("\n  ")
            )));
        };
        agents::find(&installed.name, settings, env)
    }

    /// A start takes its reviewer and fallback from the settings, and they too must exist.
    pub fn start_command(
        &self,
        mut options: LoopOptions,
        unattended: bool,
        caller: &Caller,
    ) -> ApiResult<Command> {
        let settings = &self.context.settings.get().values;
        options.reviewer.get_or_insert_with(|| settings.reviewer.clone());
        options.fallback.get_or_insert_with(|| settings.fallback.clone());
        Ok(Command::StartLoop { changes: self.loop_changes(options, caller)?, unattended })
    }

    pub async fn start_loop(
        &self,
        id: &str,
        options: LoopOptions,
        caller: &Caller,
    ) -> ApiResult<SessionView> {
        self.command(id, self.start_command(options, false, caller)?, caller).await
    }

    pub async fn open(&self, call: call::Open, caller: &Caller) -> ApiResult<SessionView> {
        self.open_as(new_id(), call, caller).await
    }

    async fn open_as(&self, id: String, call: call::Open, caller: &Caller) -> ApiResult<SessionView> {
        let call::Open { session: options, goal_loop, tether, unattended } = call;
        let settings = self.context.settings.get();
        let dir = folders::admit(&options.dir, &self.context.home)?;
        self.context.holds.require_free(&dir)?;
        let program = self.choose_agent(options.agent.as_deref(), &caller.env)?;
        let state = Session::new(program.name.clone(), &options, &settings.values, now());
        let start = goal_loop
            .map(|options| self.start_command(options, unattended == Some(true), caller))
            .transpose()?;
        if let Some(start) = &start {
            // A dry run, so that a bad loop leaves no session behind.
            state.step(
                Input::User(start.clone()),
                now(),
                World { settings: &settings.values, app_is_open: false },
            )?;
        }

        let worktree_path =
            (options.worktree == Some(true)).then(|| self.context.home.data.join("worktrees").join(&id));
        let (worktree, dir) = prepare_folder(dir, state.checkpoints, worktree_path, &id, &caller.env).await?;
        let stamp = self.context.store.stamp();
        let record = Record {
            id,
            title: String::new(),
            dir: dir.to_string_lossy().into(),
            account: program.account(&caller.env),
            worktree,
            archived: false,
            created_at: stamp,
            updated_at: stamp,
            state,
        };
        self.context.store.commit(&record, &[], Durability::Crash)?;

        self.context.environments.set(&record.id, caller.env.clone());
        let service = self.service(&record.id)?;
        let caller = caller.clone();
        let begin = move |service: &mut GoalLoopService| {
            if let Some(error) = &settings.error {
                service.notice(Level::Warning, error.clone());
            }
            match start {
                Some(start) => service.command(start, caller),
                None => service.amend(|_| {}),
            }
        };
        let view = service.ask(begin).await?;
        if let Some(tether) = tether {
            self.tie(&tether, service);
        }
        Ok(view)
    }

    pub async fn demo(&self, tether: Option<String>, caller: &Caller) -> ApiResult<SessionView> {
        let id = new_id();
        // In the session's own folder, so that deleting the session removes it.
        let dir = self.context.session_dir(&id).join("demo");
        goal_loop_platform::create_private_dir(&dir).map_err(ApiError::failed)?;
        let mut goal_loop = agents::demo::prepare(&dir).map_err(ApiError::failed)?;
        // Whatever the settings say, no real agent may be drawn in.
        (goal_loop.reviewer, goal_loop.fallback) = (Some(String::new()), Some(Vec::new()));
        let session = SessionOptions {
            dir: dir.to_string_lossy().into(),
            agent: Some(agents::demo::AGENT.into()),
            checkpoints: Some(true),
            ..Default::default()
        };
        self.open_as(id, call::Open { session, goal_loop: Some(goal_loop), tether, unattended: None }, caller)
            .await
    }

    pub async fn branch(&self, id: &str, caller: &Caller) -> ApiResult<SessionView> {
        let (context, env) = (self.context.clone(), caller.env.clone());
        let present = move |service: &mut GoalLoopService| {
            let env = context.environments.of(&service.record.id).map_or(env, Arc::unwrap_or_clone);
            let setup = service.setup(context.marked(env))?;
            Ok((service.fork_transcript(), service.record.clone(), service.checkpoints.clone(), setup))
        };
        let service = self.service(id)?;
        let (fork, parent, checkpoints, mut setup) = service.ask(present).await?;
        let id = new_id();
        setup.scratch = self.context.session_dir(&id).join("agent");
        let conversation = match setup.conversation {
            Some(_) => {
                let (launch, _grant) = setup.into_launch(&self.context);
                agents::fork(launch).await
            }
            None => None,
        };

        let how = match (&conversation, &parent.state.conversation) {
            (None, Some(_)) => {
                " The agent could not fork its conversation, so a new one begins with a brief."
            }
            _ => "",
        };
        let notice = EntryBody::Notice {
            level: Level::Info,
            text: format!("Branched from session {}.{how}", parent.id),
        };
        let settings = self.context.settings.get();
        let (state, facts) = parent.state.branch(
            conversation,
            now(),
            World { settings: &settings.values, app_is_open: false },
        );
        let stamp = self.context.store.stamp();
        let entries: Vec<_> = (fork.last + 1..)
            .zip([notice].into_iter().chain(facts))
            .map(|(id, body)| Entry { id, at: now(), parent: None, body })
            .collect();
        let record = Record {
            id: id.clone(),
            title: format!("{} (branch)", parent.view().title),
            worktree: None,
            archived: false,
            created_at: stamp,
            updated_at: stamp,
            state,
            ..parent.clone()
        };
        let context = self.context.clone();
        blocking(move || {
            // Those that were taken before checkpoints were turned off come along too.
            let copied = checkpoints.copy_to(&SharedCheckpoints::new(&context, &record));
            copied
                .and_then(|()| context.store.commit_branch(&record, &parent.id, fork, &entries))
                .inspect_err(|_| drop(std::fs::remove_dir_all(context.session_dir(&record.id))))
        })
        .await?;
        let announce = |branch: &mut GoalLoopService| {
            branch.close_leftovers();
            branch.amend(|_| {})
        };
        self.service(&id)?.ask(announce).await
    }
}

/// Refuses a folder that is too large for checkpoints, and makes the worktree if one is wanted.
async fn prepare_folder(
    dir: PathBuf,
    checkpoints: bool,
    worktree_path: Option<PathBuf>,
    id: &str,
    env: &Env,
) -> ApiResult<(Option<Worktree>, PathBuf)> {
    let (branch, env) = (format!("goal-loop/{id}"), env.clone());
    blocking(move || {
        if checkpoints {
            Checkpoints::measure(&dir).map_err(|error| ApiError::refused(error.to_string()))?;
        }
        let Some(path) = worktree_path else { return Ok((None, dir)) };
        let (worktree, dir) = worktree::create(&dir, &path, &branch, &env)
            .map_err(|error| ApiError::refused(error.to_string()))?;
        Ok((Some(worktree), dunce::canonicalize(dir).map_err(ApiError::failed)?))
    })
    .await
}
