//! The commands that look at this machine's agents.

use goal_loop_protocol::{AgentInfo, ApiResult, Finding, Health, LoopOptions, call};

use crate::{
    args::{LoopArgs, SessionArgs},
    connection::Connection,
    exit::Exit,
    terminal::{Line, output, table},
};

pub async fn doctor(
    engine: &Connection,
    session: SessionArgs,
    goal_loop: LoopArgs,
    json: bool,
) -> ApiResult<Exit> {
    let goal_loop = Some(goal_loop.options(None)).filter(|options| *options != LoopOptions::default());
    let findings = engine.call(call::Doctor { session: session.options()?, goal_loop }).await?;
    let row = |finding: &Finding| {
        let health = match finding.health {
            Health::Ok => Line::new().good("ok"),
            Health::Warning => Line::new().warning("warning"),
            Health::Problem => Line::new().bad("problem"),
        };
        [health, Line::new().bold(&finding.topic), Line::from(&finding.text)]
    };
    match json {
        true => output::json(&findings),
        false => output::print_all(table(findings.iter().map(row).collect())),
    }
    let has_problem = findings.iter().any(|finding| finding.health == Health::Problem);
    Ok(if has_problem { Exit::Failure } else { Exit::Success })
}

pub async fn agents(engine: &Connection, json: bool) -> ApiResult<()> {
    let agents = engine.call(call::ListAgents {}).await?;
    let row = |agent: &AgentInfo| {
        let state = match (&agent.path, &agent.install_command) {
            (Some(path), _) => Line::from(path).dim(format!("  paid by {}", agent.account)),
            (None, Some(command)) => Line::new().warning("not installed").dim(format!("  {command}")),
            (None, None) => Line::new().warning("not found"),
        };
        [Line::new().bold(&agent.name), Line::from(&agent.title), state]
    };
    match json {
        true => output::json(&agents),
        false => output::print_all(table(agents.iter().map(row).collect())),
    }
    Ok(())
}

pub async fn models(engine: &Connection, agent: String, json: bool) -> ApiResult<()> {
    let models = engine.call(call::ListModels { agent }).await?;
    if json {
        output::json(&models);
    } else if models.is_empty() {
        output::hint("This agent lists no models. --model takes any name that it knows.");
    } else {
        output::print_all(table(
            models.iter().map(|it| [Line::from(&it.id), Line::new().dim(&it.title)]).collect(),
        ));
    }
    Ok(())
}
