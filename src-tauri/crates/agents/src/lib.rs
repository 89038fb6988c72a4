//! Drivers for the coding agents that Goal Loop runs. Each agent's quirks stay in its own module,
//! behind the [`Command`]s and [`Event`]s of one interface.

mod acp;
mod agent;
mod calls;
mod catalogue;
mod claude;
mod codex;
pub mod demo;
mod fault;
mod interface;
mod json;
mod pipe;
mod probe;
mod project;
mod rpc;
mod show;
mod turns;

pub use agent::{Agent, fork, start};
pub use catalogue::{Program, find, list, names};
pub use interface::*;
