use std::time::Duration;

use futures::future::join_all;
use goal_loop_platform::Home;

use super::*;

fn caller(name: &str) -> Caller {
    Caller { env: Env::from([("WHO".into(), name.into())]), confirmed: false }
}

async fn open(root: &Path) -> (Arc<SessionManager>, String) {
    let home = Home { config: root.join("home"), data: root.join("home") };
    let manager = Arc::new(SessionManager::new(Arc::new(Context::open(home, 0).unwrap())));
    let dir = root.join("project");
    std::fs::create_dir(&dir).unwrap();
    let agent = Some(goal_loop_agents::demo::AGENT.into());
    let session = SessionOptions { dir: dir.to_string_lossy().into(), agent, ..Default::default() };
    let open = call::Open { session, goal_loop: None, tether: None, unattended: None };
    let id = manager.open(open, &caller("opener")).await.unwrap().id;
    (manager, id)
}

/// Each service holds the context, and an ending task announces nothing.
async fn all_services_ended(manager: &SessionManager) {
    let ended = async {
        while Arc::strong_count(&manager.context) > 1 {
            tokio::task::yield_now().await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), ended).await.expect("a service is still running");
}

#[tokio::test]
async fn a_session_at_rest_leaves_nothing_in_memory_but_its_environment() {
    let root = tempfile::tempdir().unwrap();
    let (manager, id) = open(root.path()).await;
    all_services_ended(&manager).await;
    manager.command(&id, Command::MarkSeen, &caller("other")).await.unwrap();
    all_services_ended(&manager).await;

    assert!(manager.context.hub.view(&id).is_none());
    assert_eq!(manager.context.environments.of(&id).unwrap()["WHO"], "opener");
    manager.delete(&id, &caller("other")).await.unwrap();
    assert!(manager.context.environments.of(&id).is_none());
}

/// Two services for one session would give two entries one id, and one of them would be lost.
#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn no_errand_is_lost_to_a_service_that_is_ending() {
    const SENDERS: usize = 3;
    const EACH: usize = 200;
    let root = tempfile::tempdir().unwrap();
    let (manager, id) = open(root.path()).await;
    let send = |sender| {
        let (manager, id) = (manager.clone(), id.clone());
        tokio::task::spawn_blocking(move || {
            for number in 0..EACH {
                manager.service(&id).unwrap().notice(Level::Info, format!("{sender} {number}"));
                std::thread::sleep(Duration::from_micros((number % 40 * 100) as u64));
            }
        })
    };
    join_all((0..SENDERS).map(send)).await.into_iter().for_each(Result::unwrap);
    all_services_ended(&manager).await;

    assert_eq!(manager.context.store.of_kinds(&id, &["notice"], 0).unwrap().len(), SENDERS * EACH);
}
