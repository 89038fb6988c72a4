use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use goal_loop_platform::http;

use crate::support::*;

/// Answers every request alike, and gives its address.
fn server(head: String) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
            write!(stream, "HTTP/1.1 {head}\r\ncontent-length: 0\r\nconnection: close\r\n\r\n").unwrap();
        }
    });
    address
}

#[tokio::test]
async fn only_the_internet_client_follows_proxies_and_redirects() {
    if is_second_run() {
        for client in [http::loopback(), http::internet().unwrap()] {
            answer(client.get(std::env::var("TARGET").unwrap()).send().await.unwrap().status().as_u16());
        }
        return;
    }
    let elsewhere = server("204 No Content".into());
    let target = server(format!("307 Temporary Redirect\r\nlocation: {elsewhere}"));
    let statuses = |proxy: &str| {
        let mut command = second_run();
        for name in ["no_proxy", "NO_PROXY", "all_proxy", "ALL_PROXY", "http_proxy"] {
            command.env_remove(name);
        }
        answer_of(command.env("TARGET", &target).env("HTTP_PROXY", proxy))
    };
    assert_eq!(statuses(""), "307\n204");
    assert_eq!(statuses(&server("202 Accepted".into())), "307\n202");
}
