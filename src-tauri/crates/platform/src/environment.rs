//! The environment of this process, and the `PATH` that a terminal would have had.

use std::collections::BTreeMap;

/// This process's variables, without those that are not Unicode.
pub fn environment() -> BTreeMap<String, String> {
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        // Windows ignores the case of names, and spells this one `Path`.
        .map(|(name, value)| if cfg!(windows) { (name.to_uppercase(), value) } else { (name, value) })
        .collect()
}

/// `PATH` as the user's login shell sets it.
pub fn login_path() -> Option<String> {
    let shell = std::env::var_os("SHELL")?;
    let output = std::process::Command::new(shell).args(["-l", "-c", "printenv PATH"]).output().ok()?;
    Some(String::from_utf8(output.stdout).ok()?.lines().last()?.to_owned())
}
