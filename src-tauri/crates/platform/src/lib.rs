//! What Goal Loop does differently on Linux, macOS and Windows. It knows nothing of loops or agents.

mod clock;
mod desktop;
mod environment;
pub mod files;
mod home;
pub mod http;
mod private;
pub mod process;
mod shutdown;
mod terminal;

pub use clock::now;
pub use desktop::{SleepLock, notify};
pub use environment::{environment, login_path};
pub use home::{Home, user_home};
pub use private::{create_private_dir, write_private};
pub use shutdown::shutdown_signal;
pub use terminal::discard_typed_input;
