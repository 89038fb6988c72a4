//! The bedtime check. It starts agents but sends them no prompt, so it spends no tokens.

use std::{path::Path, time::Duration};

use futures::future::join_all;
use goal_loop_agents::{self as agents, Access, Event, Program};
use goal_loop_platform::SleepLock;
use goal_loop_protocol::*;
use goal_loop_workspace::{Checkpoints, checks, worktree::is_repository};

use crate::{
    context::{Context, blocking, random_token},
    folders,
    manager::{Caller, SessionManager},
    service::{AgentProcess, Setup},
};

const PROBE_LIMIT: Duration = Duration::from_secs(60);

fn finding(topic: &str, health: Health, text: impl Into<String>) -> Finding {
    Finding { topic: topic.into(), health, text: text.into() }
}

/// Where an agent is tried out. Without `dir`, that is an empty folder.
#[derive(Clone, Copy)]
struct Place<'a> {
    context: &'a Context,
    dir: Option<&'a Path>,
    env: &'a Env,
}

/// Starts the agent until it has our tools, and returns its models.
async fn probe(place: Place<'_>, program: &Program, access: Access) -> Result<Vec<ModelInfo>, String> {
    let Place { context, dir, env } = place;
    let scratch = context.home.data.join("probes").join(random_token());
    let setup = Setup {
        program: program.clone(),
        dir: dir.unwrap_or(&scratch).into(),
        env: context.marked(env.clone()),
        model: None,
        conversation: None,
        access,
        scratch: scratch.clone(),
    };
    let mut process = AgentProcess::start(context, setup);
    let started = tokio::time::timeout(PROBE_LIMIT, async {
        loop {
            match process.next_event().await {
                Event::Ready { models } => return Ok(models),
                Event::Exited(fault) => return Err(process.with_remedy(fault).message),
                _ => {}
            }
        }
    });
    let outcome = started.await.unwrap_or_else(|_| Err("It did not start within a minute.".into()));
    context.errands.spawn(async move {
        process.close().await;
        let _ = std::fs::remove_dir_all(scratch);
    });
    outcome
}

pub async fn list_models(context: &Context, agent: &str, env: &Env) -> ApiResult<Vec<ModelInfo>> {
    let program = agents::find(agent, &context.settings.get().values, env)?;
    probe(Place { context, dir: None, env }, &program, Access::Work(Permissions::Ask))
        .await
        .map_err(ApiError::failed)
}

pub async fn examine(manager: &SessionManager, call: call::Doctor, caller: &Caller) -> Vec<Finding> {
    let (context, env) = (&manager.context, &caller.env);
    let (session, options) = (call.session, call.goal_loop.unwrap_or_default());
    let settings = context.settings.get();
    let mut findings =
        Vec::from_iter(settings.error.as_ref().map(|error| finding("settings", Health::Problem, error)));
    let settings = &settings.values;
    if !settings.enabled {
        findings.push(finding("settings", Health::Problem, "Goal loop is switched off in the settings."));
    }

    let dir = folders::admit(&session.dir, &context.home);
    let place = Place { context, dir: dir.as_deref().ok(), env };
    let permissions = session.permissions.unwrap_or(settings.permissions);
    let work = Access::Work(permissions);
    let agent = async {
        match manager.choose_agent(session.agent.as_deref(), env) {
            Ok(program) => {
                let timeout = session.approval_timeout.unwrap_or(settings.approval_timeout);
                let findings = examine_agent(place, &program, work).await;
                findings.into_iter().chain([approvals(&program, permissions, timeout)]).collect()
            }
            Err(error) => vec![finding("agent", Health::Problem, error.message)],
        }
    };

    let reviewer = options.reviewer.as_ref().unwrap_or(&settings.reviewer);
    let fallback = options.fallback.as_ref().unwrap_or(&settings.fallback);
    let others = [("reviewer", reviewer, Access::ReadOnly)]
        .into_iter()
        .chain(fallback.iter().map(|name| ("fallback", name, work)))
        .filter(|(_, name, _)| !name.is_empty())
        .map(|(role, name, access)| examine_other(place, role, name, access));

    let folder = {
        let (context, dir, env) = (context.clone(), dir.clone(), env.clone());
        let (checkpoints, worktree) =
            (session.checkpoints.unwrap_or(settings.checkpoints), session.worktree == Some(true));
        let (commands, review) =
            (options.checks.clone().unwrap_or_default(), options.review.unwrap_or(settings.review));
        blocking(move || {
            let dir = dir?;
            let mut findings = vec![examine_folder(&context, &dir, checkpoints, worktree, &env)?];
            findings.extend(examine_checks(&dir, &commands, review, &env));
            Ok(findings)
        })
    };
    let (agent, others, folder, sleep) =
        tokio::join!(agent, join_all(others), folder, sleep_lock(settings.keep_awake));
    findings.extend(agent.into_iter().chain(others));
    findings.extend(folder.unwrap_or_else(|error| vec![finding("folder", Health::Problem, error.message)]));
    findings.push(sleep);
    findings
}

async fn examine_agent(place: Place<'_>, program: &Program, access: Access) -> [Finding; 4] {
    let env = place.env;
    let (version, signed_in, tools) =
        tokio::join!(program.version(env), program.signed_in(env), probe(place, program, access));
    let title = &program.title;
    let sign_in = program.sign_in_command().map(|command| format!(" Run `{command}`.")).unwrap_or_default();
    [
        match version {
            Ok(version) => finding("agent", Health::Ok, format!("{title} {version}")),
            Err(cause) => {
                finding("agent", Health::Warning, format!("{title} was found, but gave no version: {cause}"))
            }
        },
        match signed_in {
            Some(true) => finding("sign-in", Health::Ok, "Signed in."),
            Some(false) => finding("sign-in", Health::Problem, format!("{title} is not signed in.{sign_in}")),
            None => {
                finding("sign-in", Health::Warning, format!("{title} does not say whether it is signed in."))
            }
        },
        match program.account(env) {
            Account::Subscription => finding("account", Health::Ok, "A subscription pays."),
            Account::ApiKey if program.reports_cost() => {
                finding("account", Health::Ok, "An API key pays, up to the cost budget.")
            }
            Account::ApiKey => {
                let text =
                    format!("An API key pays. {title} reports no cost, so the token budget is the limit.");
                finding("account", Health::Warning, text)
            }
            Account::Unknown => finding("account", Health::Warning, "Which account pays cannot be told."),
        },
        match tools {
            Ok(_) => finding("tools", Health::Ok, "It starts, and reaches the loop tools."),
            Err(cause) => finding("tools", Health::Problem, format!("{title} cannot run a loop. {cause}")),
        },
    ]
}

/// A reviewer or a fallback: its worst finding, or else who it is and who pays.
async fn examine_other(place: Place<'_>, role: &str, name: &str, access: Access) -> Finding {
    let Place { context, env, .. } = place;
    match agents::find(name, &context.settings.get().values, env) {
        Ok(program) => {
            let findings = examine_agent(place, &program, access).await;
            match findings.into_iter().find(|found| found.health == Health::Problem) {
                Some(problem) => finding(role, Health::Problem, problem.text),
                None => finding(
                    role,
                    Health::Ok,
                    format!("{}, paid for by {}.", program.title, program.account(env)),
                ),
            }
        }
        Err(error) => finding(role, Health::Problem, error.message),
    }
}

fn approvals(program: &Program, permissions: Permissions, timeout: Span) -> Finding {
    let health = if permissions == Permissions::Ask { Health::Warning } else { Health::Ok };
    let text = format!(
        "{} A request that nobody answers is denied after {timeout}.",
        program.needs_approval(permissions)
    );
    finding("approvals", health, text)
}

fn examine_folder(
    context: &Context,
    dir: &Path,
    checkpoints: bool,
    worktree: bool,
    env: &Env,
) -> ApiResult<Finding> {
    let (health, text) = if checkpoints && let Err(cause) = Checkpoints::measure(dir) {
        (Health::Problem, cause.to_string())
    } else if worktree && !is_repository(dir, env) {
        (Health::Problem, "A worktree needs a git repository.".into())
    } else if !worktree && let Some(id) = folders::open_loop(dir, &context.store)? {
        (Health::Warning, format!("Session {id} has an open loop here. A worktree keeps the two apart."))
    } else if !checkpoints {
        (Health::Warning, "Checkpoints are off, so nothing can be undone.".into())
    } else {
        (Health::Ok, format!("{} gets a checkpoint after every turn.", dir.display()))
    };
    Ok(finding("folder", health, text))
}

fn examine_checks(dir: &Path, commands: &[String], review: ReviewMode, env: &Env) -> Vec<Finding> {
    if commands.is_empty() {
        let likely =
            checks::suggest(dir).first().map(|check| format!(" `{check}` looks like this folder's check."));
        let (health, text) = match review {
            ReviewMode::Off => (Health::Warning, "No checks and no reviewer: done will be unverified."),
            _ => (
                if likely.is_some() { Health::Warning } else { Health::Ok },
                "No checks: the reviewer alone judges.",
            ),
        };
        return vec![finding("checks", health, format!("{text}{}", likely.unwrap_or_default()))];
    }
    let examine = |command: &String| match checks::missing_program(command, dir, env) {
        Some(program) => {
            finding("checks", Health::Problem, format!("`{command}` cannot run: {program} was not found."))
        }
        None => finding("checks", Health::Ok, format!("`{command}` can run.")),
    };
    commands.iter().map(examine).collect()
}

async fn sleep_lock(keep_awake: bool) -> Finding {
    if !keep_awake {
        return finding("sleep", Health::Warning, "Keeping the machine awake is off in the settings.");
    }
    match tokio::task::spawn_blocking(|| SleepLock::acquire().map(drop))
        .await
        .unwrap_or_else(|error| Err(error.to_string()))
    {
        Ok(()) => finding("sleep", Health::Ok, "The machine stays awake while a loop is live."),
        Err(cause) => finding("sleep", Health::Warning, cause),
    }
}
