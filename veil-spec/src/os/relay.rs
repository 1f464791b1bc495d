//! A fixed port on loopback that leads to one spec's server, for a program that outlives the spec.

use std::io::ErrorKind;
use std::net::Ipv4Addr;
use std::time::{Duration, Instant};

use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use crate::base::failure::{Doing, Outcome};
use crate::base::shared::{Background, Backoff};

/// How long the relay before this one may take to let go of the port.
const HANDOVER: Duration = Duration::from_secs(3);

/// Dropping it cuts its connections too, so that none leads to a spec that has ended.
pub(crate) struct Relay {
    _accepting: Background,
}

impl Relay {
    /// `destination` is the URL of a loopback server of ours.
    pub(crate) async fn open(port: u16, destination: &str) -> Outcome<Self> {
        let destination = reqwest::Url::parse(destination).doing("read a URL")?.port().unwrap_or_default();
        let listener = listen(port).await?;
        let accepting = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((caller, _)) = listener.accept().await {
                while connections.try_join_next().is_some() {}
                connections.spawn(pass_on(caller, destination));
            }
        });
        Ok(Self { _accepting: Background(accepting) })
    }
}

async fn listen(port: u16) -> Outcome<TcpListener> {
    let began = Instant::now();
    let mut backoff = Backoff::new();
    loop {
        match TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await {
            Err(error) if error.kind() == ErrorKind::AddrInUse && began.elapsed() < HANDOVER => backoff.pause().await,
            bound => return bound.doing(format_args!("listen on port {port}")),
        }
    }
}

async fn pass_on(mut caller: TcpStream, port: u16) -> std::io::Result<()> {
    let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await?;
    caller.set_nodelay(true)?;
    server.set_nodelay(true)?;
    tokio::io::copy_bidirectional(&mut caller, &mut server).await.map(drop)
}
