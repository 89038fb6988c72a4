//! The platform crate against real processes, shells and buses.
#![cfg(unix)]

mod custody;
#[cfg(target_os = "linux")]
mod desktop;
mod files;
mod http;
mod login_path;
mod spawning;
mod support;
