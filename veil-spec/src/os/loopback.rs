//! The loopback servers that a spec starts.

use axum::serve::ListenerExt;

use crate::base::failure::{Doing, Outcome};
use crate::base::shared::Signal;

/// Serves on a free loopback port until the returned server is dropped.
pub(crate) fn serve(router: axum::Router) -> Outcome<(String, Listener)> {
    let listener = bind()?;
    let url = format!("http://{}", listener.local_addr()?);
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let server = Listener(Signal::default());
    let closed = server.0.clone();
    tokio::spawn(
        axum::serve(listener, router).with_graceful_shutdown(async move { closed.raised().await }).into_future(),
    );
    Ok((url, server))
}

/// Listens on a free loopback port.
pub(crate) fn bind() -> Outcome<tokio::net::TcpListener> {
    let doing = "listen on loopback";
    let listener = std::net::TcpListener::bind((std::net::Ipv4Addr::LOCALHOST, 0)).doing(doing)?;
    listener.set_nonblocking(true).doing(doing)?;
    tokio::net::TcpListener::from_std(listener).doing(doing)
}

/// Stops its server, and closes idle connections, when dropped.
#[derive(Debug)]
pub(crate) struct Listener(Signal);

impl Drop for Listener {
    fn drop(&mut self) {
        self.0.raise();
    }
}
