use std::convert::Infallible;
use goal_loop_protocol::{Account, Env};
use crate::agent::Link;
use crate::{Fault, Launch, Program};
pub(crate) const AUTO_ASKS_FOR: &str = "";
pub(crate) async fn run(_: &Launch, _: &mut Link) -> Result<Infallible, Fault> { Err(Fault::delivery("This driver is not written yet.")) }
pub(crate) async fn fork(_: &Launch, _: &mut Link) -> Option<String> { None }
pub(crate) fn account(_: &Env) -> Account { Account::Unknown }
pub(crate) async fn signed_in(_: &Program, _: &Env) -> Option<bool> { None }
