//! Announces events to clients, and knows who is listening and what is at work.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex},
    time::Duration,
};

use goal_loop_protocol::{Event, Numbered, SessionView};
use tokio::sync::{broadcast, watch};
use tokio_util::sync::CancellationToken;

use crate::context::lock;

/// A client further behind than this gets a new snapshot.
const BACKLOG: usize = 4096;
/// Lets a script's next command find the engine still up.
const LINGER: Duration = Duration::from_secs(2);

pub struct Hub {
    board: Mutex<Board>,
    events: broadcast::Sender<Arc<Numbered>>,
    load: watch::Sender<Load>,
    pub streams_ended: CancellationToken,
}

#[derive(Clone, Default)]
pub struct Board {
    pub seq: u64,
    /// The sessions that are not at rest. They are newer than the store when it cannot be written.
    pub views: HashMap<String, Arc<SessionView>>,
    pub sleep_lock_problem: Option<String>,
}

#[derive(Default)]
pub struct Load {
    clients: usize,
    apps: usize,
    working: HashSet<String>,
    pub live: HashSet<String>,
    closed: bool,
}

/// Keeps the engine up for as long as it is held.
pub struct Visit {
    load: watch::Sender<Load>,
    app: bool,
}

impl Drop for Visit {
    fn drop(&mut self) {
        self.load.send_modify(|load| {
            load.clients -= 1;
            load.apps -= usize::from(self.app);
        });
    }
}

impl Hub {
    pub fn new() -> Self {
        Self {
            board: Mutex::default(),
            events: broadcast::Sender::new(BACKLOG),
            load: watch::Sender::default(),
            streams_ended: CancellationToken::new(),
        }
    }

    pub fn announce(&self, event: Event) {
        let mut board = lock(&self.board);
        match &event {
            Event::Session { session } => {
                self.set_load(&session.id, session.is_working(), session.has_live_loop());
                board.views.insert(session.id.clone(), Arc::new(SessionView::clone(session)));
            }
            Event::Deleted { session } => {
                self.set_load(session, false, false);
                board.views.remove(session);
            }
            Event::SleepLock { problem } => board.sleep_lock_problem.clone_from(problem),
            _ => {}
        }
        board.seq += 1;
        let _ = self.events.send(Arc::new(Numbered { seq: board.seq, event }));
    }

    /// The store has all that there is to know of this session.
    pub fn forget(&self, id: &str) {
        lock(&self.board).views.remove(id);
    }

    fn set_load(&self, id: &str, working: bool, live: bool) {
        let set =
            |ids: &mut HashSet<String>, member| if member { ids.insert(id.into()) } else { ids.remove(id) };
        self.load.send_if_modified(|load| set(&mut load.working, working) | set(&mut load.live, live));
    }

    /// The present state, and every event after it.
    pub fn listen(&self) -> (Board, broadcast::Receiver<Arc<Numbered>>) {
        let board = lock(&self.board);
        (board.clone(), self.events.subscribe())
    }

    pub fn view(&self, id: &str) -> Option<SessionView> {
        lock(&self.board).views.get(id).map(|view| SessionView::clone(view))
    }

    pub fn load(&self) -> watch::Receiver<Load> {
        self.load.subscribe()
    }

    pub fn app_is_open(&self) -> bool {
        self.load.borrow().apps > 0
    }

    /// None once the engine is closing.
    pub fn visit(&self, app: bool) -> Option<Visit> {
        let admitted = self.load.send_if_modified(|load| {
            if !load.closed {
                load.clients += 1;
                load.apps += usize::from(app);
            }
            !load.closed
        });
        admitted.then(|| Visit { load: self.load.clone(), app })
    }

    pub async fn close_when_idle(&self) {
        let is_idle = |load: &Load| load.clients == 0 && load.working.is_empty();
        let mut changes = self.load();
        while changes.wait_for(is_idle).await.is_ok() {
            let stayed_idle = tokio::time::timeout(LINGER, changes.changed()).await.is_err();
            let close = |load: &mut Load| {
                load.closed |= is_idle(load);
                load.closed
            };
            if stayed_idle && self.load.send_if_modified(close) {
                return;
            }
        }
    }

    pub fn close(&self) {
        self.load.send_modify(|load| load.closed = true);
    }

    pub fn is_closed(&self) -> bool {
        self.load.borrow().closed
    }

    pub fn end_streams(&self) {
        self.streams_ended.cancel();
    }
}
