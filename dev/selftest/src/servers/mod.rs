//! Programs that stand in for the `veil` command, or for a team's own service.

mod dialect;
mod idle;
mod shop;

pub use dialect::dialect;
pub use idle::idle;
use serde_json::Value;
pub use shop::shop;

const SETTINGS: &str = ".veil/settings.json";

fn settings() -> Value {
    serde_json::from_slice(&std::fs::read(SETTINGS).unwrap()).unwrap()
}

pub fn serve(port: &Value, router: axum::Router) {
    use axum::serve::ListenerExt;
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let listener = tokio::net::TcpListener::bind(format!("127.0.0.1:{port}")).await.unwrap();
        axum::serve(listener.tap_io(|stream| stream.set_nodelay(true).unwrap()), router).await.unwrap();
    });
}
