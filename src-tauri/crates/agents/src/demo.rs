use std::convert::Infallible;
use crate::agent::Link;
use crate::{Fault, Launch};
pub const AGENT: &str = "demo";
pub fn prepare(_: &std::path::Path) -> std::io::Result<goal_loop_protocol::LoopOptions> { Err(std::io::Error::other("The demo is not written yet.")) }
pub(crate) async fn run(_: &Launch, _: &mut Link) -> Result<Infallible, Fault> { Err(Fault::delivery("The demo is not written yet.")) }
