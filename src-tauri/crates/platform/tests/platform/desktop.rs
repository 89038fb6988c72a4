//! Sleep locks and notifications on a private `dbus-daemon`, with stand-ins for the desktop's services.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use goal_loop_platform::process::Process;
use goal_loop_platform::{SleepLock, notify};
use zbus::blocking::{Connection, MessageIterator, connection};
use zbus::{Message, zvariant};

use crate::support::*;

struct Bus {
    folder: tempfile::TempDir,
    _daemon: Process,
}

impl Bus {
    async fn start() -> Bus {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().display();
        let policy = r#"<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>"#;
        let config = format!(
            r#"<busconfig><listen>unix:path={path}/bus</listen><policy context="default">{policy}</policy></busconfig>"#
        );
        std::fs::write(folder.path().join("config"), config).unwrap();
        let mut daemon =
            shell(&format!("exec dbus-daemon --config-file='{path}/config' --print-address 2>/dev/null"));
        assert!(line(&mut daemon.stdout).await.starts_with("unix:"));
        Bus { folder, _daemon: daemon }
    }

    fn serve(&self, name: &'static str, handle: impl Fn(&Connection, &Message) + Send + 'static) {
        let connection =
            connection::Builder::address(&*address(self.folder.path())).unwrap().build().unwrap();
        let messages = MessageIterator::from(&connection).map_while(Result::ok);
        connection.request_name(name).unwrap();
        std::thread::spawn(move || {
            for call in messages.filter(|message| message.message_type() == zbus::message::Type::MethodCall) {
                handle(&connection, &call);
            }
        });
    }
}

fn address(folder: &Path) -> String {
    format!("unix:path={}/bus", folder.display())
}

fn second_run_on_bus_in(folder: &Path) -> Command {
    let mut command = second_run();
    command.env("DBUS_SYSTEM_BUS_ADDRESS", address(folder)).env("DBUS_SESSION_BUS_ADDRESS", address(folder));
    command
}

#[tokio::test]
async fn a_sleep_lock_is_held_until_it_is_dropped_or_its_owner_dies() {
    if is_second_run() {
        let lock = SleepLock::acquire().unwrap();
        let _child = shell("sleep 60");
        answer("locked");
        std::io::stdin().read_line(&mut String::new()).unwrap();
        drop(lock);
        return std::thread::sleep(PATIENCE * 2);
    }
    let bus = Bus::start().await;
    let (granted, locks) = mpsc::channel();
    bus.serve("org.freedesktop.login1", move |connection, call| {
        let request: (String, String, String, String) = call.body().deserialize().unwrap();
        let (ours, theirs) = UnixStream::pair().unwrap();
        connection.reply(&call.header(), &zvariant::Fd::from(&theirs)).unwrap();
        granted.send((request, ours)).unwrap();
    });
    for dies in [false, true] {
        let mut owner = second_run_on_bus_in(bus.folder.path());
        let mut owner =
            owner.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        assert_eq!(BufReader::new(owner.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap(), "locked");
        let ((what, who, _, mode), mut lock) = locks.recv().unwrap();
        assert_eq!([what, who, mode], ["idle:sleep", "Goal Loop", "block"]);
        lock.set_read_timeout(Some(Duration::from_millis(200))).unwrap();
        assert!(lock.read_to_end(&mut Vec::new()).is_err(), "the lock was let go early");

        if dies { owner.kill() } else { writeln!(owner.stdin.as_mut().unwrap()) }.unwrap();
        lock.set_read_timeout(Some(PATIENCE)).unwrap();
        assert_eq!(lock.read_to_end(&mut Vec::new()).unwrap(), 0);
        owner.kill().unwrap();
        owner.wait().unwrap();
    }
}

#[tokio::test]
async fn missing_refusing_and_silent_services_are_explained_and_hold_nothing_up() {
    if is_second_run() {
        notify("title", "body");
        return answer(SleepLock::acquire().unwrap_err());
    }
    let assert_cause = |folder: &Path, cause: &str| {
        let problem = answer_of(&mut second_run_on_bus_in(folder));
        assert!(problem.contains(cause) && problem.ends_with("while a loop runs."), "{problem}");
    };
    let folder = tempfile::tempdir().unwrap();
    assert_cause(folder.path(), "no system D-Bus");
    let _silent = UnixListener::bind(folder.path().join("bus")).unwrap();
    assert_cause(folder.path(), "did not answer");

    let bus = Bus::start().await;
    assert_cause(bus.folder.path(), "is not running");
    bus.serve("org.freedesktop.login1", |connection, call| {
        connection
            .reply_error(&call.header(), "org.freedesktop.DBus.Error.AccessDenied", &"Access denied")
            .unwrap();
    });
    assert_cause(bus.folder.path(), "refused a sleep lock: Access denied.");
}

#[tokio::test]
async fn a_notification_shows_its_text_as_text() {
    if is_second_run() {
        notify("<b>Done</b>", "<a href='x'>R&D</a>\0\x1b\né");
        return notify("Long", &"é".repeat(10_000));
    }
    for (capability, expected) in
        [("body-markup", "&lt;a href='x'&gt;R&amp;D&lt;/a&gt;\né"), ("body", "<a href='x'>R&D</a>\né")]
    {
        let bus = Bus::start().await;
        let (shown, notifications) = mpsc::channel();
        bus.serve("org.freedesktop.Notifications", move |connection, call| {
            if call.header().member().unwrap() == "GetCapabilities" {
                return connection.reply(&call.header(), &vec![capability]).unwrap();
            }
            type Hints = std::collections::HashMap<String, zvariant::OwnedValue>;
            let (_, _, _, title, body, ..): (String, u32, String, String, String, Vec<String>, Hints, i32) =
                call.body().deserialize().unwrap();
            shown.send((title, body)).unwrap();
            connection.reply(&call.header(), &1u32).unwrap();
        });
        answer_of(&mut second_run_on_bus_in(bus.folder.path()));
        assert_eq!(notifications.try_recv().unwrap(), ("<b>Done</b>".into(), expected.into()));
        assert_eq!(notifications.try_recv().unwrap().1, "é".repeat(500) + "…");
    }
}
