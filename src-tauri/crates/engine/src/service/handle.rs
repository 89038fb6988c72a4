//! The way into a session's queue. A service at rest ends when the last handle to it is gone.

use goal_loop_machine::Input;
use goal_loop_protocol::{ApiError, ApiResult, Level};
use tokio::sync::{mpsc, oneshot};

use super::GoalLoopService;

pub type Errand = Box<dyn FnOnce(&mut GoalLoopService) + Send>;

/// Each errand has a handle, so that a service with one in its queue is never taken for ended.
pub type Queue = mpsc::UnboundedReceiver<(Handle, Errand)>;

#[derive(Clone)]
pub struct Handle(mpsc::UnboundedSender<(Handle, Errand)>);

/// Does not keep the service from ending.
pub struct WeakHandle(mpsc::WeakUnboundedSender<(Handle, Errand)>);

impl Handle {
    pub(super) fn new() -> (Self, Queue) {
        let (sender, queue) = mpsc::unbounded_channel();
        (Self(sender), queue)
    }

    pub fn downgrade(&self) -> WeakHandle {
        WeakHandle(self.0.downgrade())
    }

    pub fn post(&self, errand: impl FnOnce(&mut GoalLoopService) + Send + 'static) {
        let _ = self.0.send((self.clone(), Box::new(errand)));
    }

    pub async fn ask<T: Send + 'static>(
        &self,
        errand: impl FnOnce(&mut GoalLoopService) -> ApiResult<T> + Send + 'static,
    ) -> ApiResult<T> {
        let (reply, answer) = oneshot::channel();
        self.post(|service| drop(reply.send(errand(service))));
        answer.await.unwrap_or_else(|_| Err(ApiError::not_found("This session has been closed.")))
    }

    pub fn feed(&self, input: Input) {
        self.post(|service| service.feed(input));
    }

    pub fn notice(&self, level: Level, text: String) {
        self.post(move |service| service.notice(level, text));
    }
}

impl WeakHandle {
    /// None once the service has ended, or has nothing left to do but end.
    pub fn upgrade(&self) -> Option<Handle> {
        self.0.upgrade().map(Handle)
    }
}
