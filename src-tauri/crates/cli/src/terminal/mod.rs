//! Everything that touches the terminal. All output is built from [`Line`]s, which cannot carry escapes.

pub mod keyboard;
mod line;
pub mod output;

pub use line::{Line, Tone, table};
