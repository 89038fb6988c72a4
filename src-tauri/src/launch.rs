//! What one launch of the program asks for.

use std::ffi::OsString;
use std::process::ExitCode;

use tauri::AppHandle;

use crate::{peek, window};

const USAGE: &str = "\
Usage: goal-loop-desktop [--peek]

Opens Goal Loop, or raises it if it is running. For the command line, see `goal-loop --help`.

  --peek     Show or hide the small window of open loops
  --version  Print the version
  --help     Print this help";

#[derive(Clone, Copy)]
pub enum Launch {
    Main,
    Peek,
}

/// The arguments ask for no window.
pub enum Exit {
    Help,
    Version,
    Unknown(OsString),
}

impl Launch {
    pub fn from_args(args: impl IntoIterator<Item = impl Into<OsString>>) -> Result<Self, Exit> {
        args.into_iter().skip(1).map(Into::into).try_fold(Self::Main, |_, arg| match arg.to_str() {
            Some("--peek") => Ok(Self::Peek),
            Some("--help" | "-h") => Err(Exit::Help),
            Some("--version" | "-V") => Err(Exit::Version),
            _ => Err(Exit::Unknown(arg)),
        })
    }

    pub fn show(self, app: &AppHandle) {
        match self {
            Self::Main => window::raise_main(app),
            Self::Peek => peek::send(app, peek::Input::Toggle),
        }
    }
}

impl Exit {
    pub fn report(self) -> ExitCode {
        match self {
            Self::Help => println!("{USAGE}"),
            Self::Version => println!("goal-loop-desktop {}", env!("CARGO_PKG_VERSION")),
            Self::Unknown(arg) => {
                eprintln!("goal-loop-desktop: unknown argument {arg:?}\n\n{USAGE}");
                return ExitCode::from(2);
            }
        }
        ExitCode::SUCCESS
    }
}
