//! Short questions about an agent, asked of its program.

use std::time::Duration;

use goal_loop_platform::process::{self, Spec};
use goal_loop_protocol::{Env, tail};
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::Program;

const TIME_LIMIT: Duration = Duration::from_secs(30);

pub(crate) struct Output {
    pub success: bool,
    pub stdout: String,
    pub stderr: String,
}

/// Runs a command to its end, with no input.
pub(crate) async fn output(spec: Spec) -> Result<Output, String> {
    let command = format!("`{} {}`", spec.program.display(), spec.args.join(" "));
    let mut process = process::spawn(spec).map_err(|error| format!("{command} could not start: {error}"))?;
    drop(process.stdin.take());
    let (stdout, stderr) = (read(process.stdout.take()), read(process.stderr.take()));
    let finished = tokio::time::timeout(TIME_LIMIT, async { tokio::join!(process.wait(), stdout, stderr) });
    let (status, stdout, stderr) =
        finished.await.map_err(|_| format!("{command} did not end within {} s.", TIME_LIMIT.as_secs()))?;
    Ok(Output { success: status.is_ok_and(|status| status.success()), stdout, stderr })
}

async fn read(stream: Option<impl AsyncRead + Unpin>) -> String {
    let mut bytes = Vec::new();
    if let Some(stream) = stream {
        let _ = stream.take(1 << 20).read_to_end(&mut bytes).await;
    }
    String::from_utf8_lossy(&bytes).into()
}

/// Runs an agent's program away from any project, whose settings could start commands.
pub(crate) fn outside_projects(program: &Program, args: &[&str], env: &Env) -> Spec {
    let dir = crate::catalogue::home(env).filter(|home| home.is_dir()).unwrap_or_else(std::env::temp_dir);
    program.spec(args, &dir, env)
}

pub(crate) async fn version(program: &Program, env: &Env) -> Result<String, String> {
    let Output { success, stdout, stderr } = output(outside_projects(program, &["--version"], env)).await?;
    if !success {
        let printed = tail(format!("{stdout}{stderr}").trim(), 500);
        return Err(format!("`{} --version` failed: {printed}", program.path.display()));
    }
    let number = stdout.split_whitespace().find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    Ok(crate::show::line(number.unwrap_or(&stdout)))
}
