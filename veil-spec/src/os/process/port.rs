//! A port for a child to listen on, which nobody else takes in the meantime.

use std::io::ErrorKind;
use std::net::{Ipv4Addr, UdpSocket};

use crate::base::failure::{Doing, Failure, Outcome};
use crate::base::shared::Backoff;

/// A free TCP port, ours until this is dropped.
///
/// It lies below the range that systems hand out to clients, and other runs on this machine keep
/// off it because we hold the UDP port of the same number.
#[derive(Debug)]
pub(crate) struct Port {
    pub(crate) number: u16,
    _claim: UdpSocket,
}

impl Port {
    pub(crate) fn reserve() -> Outcome<Self> {
        for number in std::iter::repeat_with(|| fastrand::u16(20_000..32_000)).take(500) {
            let address = (Ipv4Addr::LOCALHOST, number);
            match UdpSocket::bind(address).and_then(|claim| probe(address).map(|()| claim)) {
                Ok(claim) => return Ok(Self { number, _claim: claim }),
                Err(error) if error.kind() == ErrorKind::AddrInUse => {}
                Err(error) => return Err(error).doing("reserve a port"),
            }
        }
        Err(Failure::error("cannot reserve a port: none is free between 20000 and 32000"))
    }

    /// This very port, once no other run on this machine holds it.
    pub(crate) async fn wait_for(number: u16) -> Outcome<Self> {
        let mut backoff = Backoff::new();
        loop {
            match UdpSocket::bind((Ipv4Addr::LOCALHOST, number)) {
                Ok(claim) => return Ok(Self { number, _claim: claim }),
                Err(error) if error.kind() == ErrorKind::AddrInUse => backoff.pause().await,
                Err(error) => return Err(error).doing(format_args!("reserve port {number}")),
            }
        }
    }
}

/// Binds without listening. A child forked just now holds a copy of the socket until it executes,
/// and a listening copy would keep the server off its own port.
fn probe(address: (Ipv4Addr, u16)) -> std::io::Result<()> {
    let socket = tokio::net::TcpSocket::new_v4()?;
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address.into())
}
