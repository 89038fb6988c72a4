//! The two HTTP clients.

use std::time::Duration;

use reqwest::{Client, ClientBuilder, redirect};

/// For servers on this machine. Requests carry tokens, so no proxy or redirect may take them elsewhere.
pub fn loopback() -> Client {
    builder()
        .no_proxy()
        .redirect(redirect::Policy::none())
        // Loading the system's certificates would be the slowest part of a short command.
        .tls_certs_only([])
        .build()
        .expect("a client without proxies or certificates has nothing to fail on")
}

/// With the system's certificates and the environment's proxy. A request takes 30 s at most.
pub fn internet() -> reqwest::Result<Client> {
    builder()
        .user_agent(concat!("goal-loop/", env!("CARGO_PKG_VERSION")))
        .timeout(Duration::from_secs(30))
        .build()
}

fn builder() -> ClientBuilder {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but spares a long C build")]
    let provider = rustls::crypto::ring::default_provider();
    // It fails only when a provider is already installed.
    let _ = provider.install_default();
    Client::builder()
}
