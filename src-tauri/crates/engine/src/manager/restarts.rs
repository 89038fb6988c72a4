//! What becomes of the sessions when the engine ends, and when the next one starts.

use futures::future::join_all;
use goal_loop_machine::{Command, pause_title};
use goal_loop_protocol::*;

use super::{Caller, SessionManager};
use crate::{service::GoalLoopService, store::Record};

impl SessionManager {
    pub async fn shut_down(&self) {
        let services = self.running_services();
        let retire = |service: &mut GoalLoopService| {
            service.retire(true);
            Ok(())
        };
        join_all(services.iter().map(|service| service.ask(retire))).await;
    }

    /// Pauses what the last engine left running, before any client can see it as live, and returns those ids.
    pub async fn recover(&self) -> ApiResult<Vec<String>> {
        let ids = self.context.store.working()?;
        for id in &ids {
            self.service(id)?.ask(|_| Ok(())).await?;
        }
        Ok(ids)
    }

    /// The user has not been told of the pauses of the `recovered` loops, so they hear of those that last.
    pub async fn resume_interrupted(&self, recovered: &[String], env: impl Future<Output = Env>) {
        if !self.context.settings.get().values.resume_after_restart {
            return;
        }
        let mut records = self.context.store.pinned().unwrap_or_default();
        records.retain(|record| {
            record.state.loop_view().is_some_and(|view| view.reason == Some(Reason::Interrupted))
        });
        if records.is_empty() {
            return;
        }
        let caller = Caller { env: env.await, confirmed: false };
        for Record { id, .. } in records {
            let Err(error) = self.command(&id, Command::Resume, &caller).await else { continue };
            let Ok(service) = self.service(&id) else { continue };
            let text = format!("The loop was not resumed after the restart. {error}");
            if !self.last_said(&id, &text) {
                service.notice(Level::Warning, text.clone());
            }
            if recovered.contains(&id) {
                service.post(|service| service.alert(pause_title(Reason::Interrupted), text));
            }
        }
    }

    /// Any command may start an engine, and each tries again.
    fn last_said(&self, id: &str, notice: &str) -> bool {
        let last = self.context.store.last_of_kind(id, "notice", 1).unwrap_or_default().pop();
        last.is_some_and(|entry| matches!(entry.body, EntryBody::Notice { text, .. } if text == notice))
    }
}
