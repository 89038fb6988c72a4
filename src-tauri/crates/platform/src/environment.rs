//! The environment of this process, and the `PATH` that a terminal would have had.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

use crate::process::{self, Spec};

const PATH_MARK: &str = "goal-loop-path=";
const MOST_OUTPUT: u64 = 16 << 20;

/// This process's variables, without those that are not Unicode.
pub fn environment() -> BTreeMap<String, String> {
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        // Windows ignores the case of names, and spells one of them `Path`.
        .map(|(name, value)| if cfg!(windows) { (name.to_uppercase(), value) } else { (name, value) })
        .collect()
}

/// `PATH` as the user's login shell sets it. Blocks for about 8 s at most, and leaves nothing running.
///
/// `None` on Windows, where a desktop launch already has the user's `PATH`.
pub fn login_path() -> Option<String> {
    if cfg!(windows) {
        return None;
    }
    let ask = || {
        tokio::runtime::Builder::new_current_thread().enable_all().build().ok()?.block_on(async {
            // Version managers set themselves up in the interactive files, which may also hang or exec tmux.
            match ask_shell(&["-i"], Duration::from_secs(5)).await {
                None => ask_shell(&[], Duration::from_secs(2)).await,
                path => path,
            }
        })
    };
    // The caller's thread may belong to a runtime, and so cannot start another.
    std::thread::spawn(ask).join().ok()?
}

async fn ask_shell(options: &[&str], limit: Duration) -> Option<String> {
    let env = environment();
    let shell =
        Path::new(env.get("SHELL").filter(|shell| !shell.is_empty()).map_or("/bin/sh", String::as_str));
    // csh takes -l only as its sole option.
    let login = (!shell.ends_with("csh") && !shell.ends_with("tcsh")).then_some("-l");
    // Every shell can run this line, and exports PATH with colons even if it holds a list, as fish does.
    let script = format!(r#"/bin/sh -c 'printf "\n%s%s\n" {PATH_MARK} "$PATH"'"#);
    let args = options.iter().copied().chain(login).chain(["-c", &script]).map(String::from).collect();
    let dir = crate::user_home().filter(|home| home.is_dir()).unwrap_or_else(|| "/".into());

    let mut shell = process::spawn(Spec { program: shell.to_owned(), args, dir, env }).ok()?;
    shell.stdin = None;
    let mut stderr = shell.stderr.take()?;
    tokio::spawn(async move { tokio::io::copy(&mut stderr, &mut tokio::io::sink()).await });
    let mut lines = BufReader::new(shell.stdout.take()?.take(MOST_OUTPUT)).split(b'\n');
    let marked_line = async {
        loop {
            if let Some(path) = lines.next_segment().await.ok()??.strip_prefix(PATH_MARK.as_bytes()) {
                return String::from_utf8(path.to_vec()).ok().filter(|path| !path.is_empty());
            }
        }
    };
    let path = tokio::time::timeout(limit, marked_line).await;
    shell.end().await;
    path.ok()?
}
