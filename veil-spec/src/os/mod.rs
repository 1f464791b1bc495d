//! Files, processes and sockets.

pub(crate) mod disk;
pub(crate) mod home;
pub(crate) mod http;
pub(crate) mod loopback;
pub(crate) mod process;
pub(crate) mod relay;
pub(crate) mod sse;
pub(crate) mod stored;
pub(crate) mod workspace;
