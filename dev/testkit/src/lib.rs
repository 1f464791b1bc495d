//! What this workspace's end-to-end tests share: a folder to run a runner in, and a stand-in server.

mod project;
mod server;

pub use project::{Project, Ran};
pub use server::{Reply, Request, Server};
