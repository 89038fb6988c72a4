//! The HTTP server of our own OpenCode process.

use std::time::Duration;

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use goal_loop_platform::process::Spec;
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use serde_json::Value;
use tokio::io::AsyncBufReadExt;
use tokio_util::io::StreamReader;

use crate::Fault;
use crate::pipe::PATIENCE;

const USER: &str = "opencode";
/// When the process dies, its exit status and last words say more than a closed connection.
const WAIT_FOR_EXIT: Duration = Duration::from_secs(3);

/// OpenCode exits if its port is taken, before it answers `initialize`. So the port is known to be
/// our child's only after that answer, and must not be used earlier.
pub(super) struct Server {
    client: reqwest::Client,
    port: u16,
    password: String,
    dir: String,
}

pub(super) type Events = BoxStream<'static, Value>;

impl Server {
    /// Gives the process a port of its own and a password. Without one, it serves the user's keys to anyone.
    pub fn reserve(spec: &mut Spec) -> Result<Self, Fault> {
        let port = std::net::TcpListener::bind("127.0.0.1:0")
            .and_then(|listener| listener.local_addr())
            .map_err(|error| Fault::delivery(format!("Could not find a free port for OpenCode: {error}")))?
            .port();
        let password = uuid::Uuid::new_v4().simple().to_string();
        spec.args.extend(
            ["--hostname", "127.0.0.1", "--mdns=false", "--port", &port.to_string()].map(String::from),
        );
        spec.env.insert("OPENCODE_SERVER_USERNAME".into(), USER.into());
        spec.env.insert("OPENCODE_SERVER_PASSWORD".into(), password.clone());
        let (client, dir) = (goal_loop_platform::http::loopback(), spec.dir.to_string_lossy().into());
        Ok(Self { client, port, password, dir })
    }

    pub async fn get(&self, path: &str) -> Result<Value, Fault> {
        fetch(self.request(Method::GET, path).timeout(PATIENCE)).await?.json().await.map_err(broken)
    }

    /// What is no longer there, such as a request that has been settled, needs no change.
    pub async fn send(&self, method: Method, path: &str, body: Value) -> Result<(), Fault> {
        let request = self.request(method, path).timeout(PATIENCE).json(&body);
        match request.send().await.and_then(Response::error_for_status) {
            Err(error) if error.status() != Some(StatusCode::NOT_FOUND) => Err(broken(error)),
            _ => Ok(()),
        }
    }

    pub async fn subscribe(&self) -> Result<Events, Fault> {
        let body = fetch(self.request(Method::GET, "/event")).await?.bytes_stream();
        let lines = StreamReader::new(body.map_err(std::io::Error::other).boxed()).lines();
        let events = futures::stream::unfold(lines, |mut lines| async move {
            while let Ok(Some(line)) = lines.next_line().await {
                if let Some(event) = line.strip_prefix("data:").and_then(crate::json::parse) {
                    return Some((event, lines));
                }
            }
            tokio::time::sleep(WAIT_FOR_EXIT).await;
            None
        });
        let mut events = events.fuse().boxed();
        // Its first event says that none will be missed from here on.
        events.next().await;
        Ok(events)
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.client.request(method, format!("http://127.0.0.1:{}{path}", self.port));
        request.basic_auth(USER, Some(&self.password)).query(&[("directory", &self.dir)])
    }
}

async fn fetch(request: RequestBuilder) -> Result<Response, Fault> {
    request.send().await.and_then(Response::error_for_status).map_err(broken)
}

fn broken(error: reqwest::Error) -> Fault {
    Fault::delivery(format!("OpenCode's server did not answer as expected: {error}"))
}
