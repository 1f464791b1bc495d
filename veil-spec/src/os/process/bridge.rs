//! A server of ours, for an agent that can only start a program and talk to it.
//!
//! The program is this same binary, which copies bytes between its standard streams and a loopback port.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpStream};
use std::process::ExitCode;

use tokio::io::AsyncReadExt;
use tokio::task::JoinSet;

use super::watchdog;
use crate::base::failure::{Doing, Outcome};
use crate::base::shared::Background;
use crate::base::text;

/// The hidden subcommand. The port and the password follow it.
const WORD: &str = "__bridge";

/// Rust's test harness prints to standard output. So the bridge writes to standard error, and the shell swaps them.
const PAST_THE_HARNESS: [&str; 3] = ["/bin/sh", "-c", r#"exec "$0" "$@" 2>&1 >/dev/null"#];

/// Serves each run of its command, until it is dropped.
pub(crate) struct Bridge {
    pub(crate) command: Vec<String>,
    _server: Background,
}

impl Bridge {
    /// `None` in a binary that cannot be started as a bridge.
    #[cfg_attr(not(feature = "mcp"), allow(dead_code))]
    pub(crate) fn open<F>(serve: impl Fn(tokio::net::TcpStream) -> F + Send + 'static) -> Outcome<Option<Self>>
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let Some(arguments) = watchdog::own_arguments() else { return Ok(None) };
        let program = std::env::current_exe().doing("find the runner's own program")?;
        let listener = crate::os::loopback::bind()?;
        let port = listener.local_addr()?.port();
        // A web page can reach a loopback port too, and does not know this.
        let password = text::random(24);
        let mut command = if arguments.is_empty() { Vec::new() } else { PAST_THE_HARNESS.map(String::from).to_vec() };
        command.push(program.to_string_lossy().into_owned());
        command.extend_from_slice(arguments);
        command.extend([WORD.to_owned(), port.to_string(), password.clone()]);
        let server = tokio::spawn(async move {
            let mut greetings = JoinSet::new();
            let mut connections = JoinSet::new();
            loop {
                tokio::select! {
                    Ok((stream, _)) = listener.accept() => drop(greetings.spawn(admit(stream, password.clone()))),
                    Some(greeted) = greetings.join_next() => {
                        if let Ok(Some(stream)) = greeted {
                            connections.spawn(serve(stream));
                        }
                    }
                    else => break,
                }
            }
        });
        Ok(Some(Self { command, _server: Background(server) }))
    }
}

async fn admit(mut stream: tokio::net::TcpStream, password: String) -> Option<tokio::net::TcpStream> {
    let mut given = vec![0; password.len()];
    stream.read_exact(&mut given).await.ok()?;
    (given == password.as_bytes()).then_some(stream)
}

/// Does a bridge's work, if that is what this process was started for.
pub(crate) fn serve_as_bridge() -> Option<ExitCode> {
    let words: Vec<_> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let [for_the_harness @ .., word, port, password] = &words[..] else { return None };
    let port = port.parse().ok().filter(|_| word == WORD)?;
    let copied = if for_the_harness.is_empty() {
        copy(port, password, io::stdout())
    } else {
        copy(port, password, io::stderr())
    };
    Some(copied.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS))
}

fn copy(port: u16, password: &str, mut output: impl Write) -> io::Result<()> {
    let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    server.set_nodelay(true)?;
    server.write_all(password.as_bytes())?;
    let mut to_server = server.try_clone()?;
    std::thread::spawn(move || {
        let _ = pass_on(&mut io::stdin(), &mut to_server);
        to_server.shutdown(Shutdown::Write)
    });
    pass_on(&mut server, &mut output)
}

/// Unlike `io::copy`, it holds nothing back.
fn pass_on(from: &mut impl Read, to: &mut impl Write) -> io::Result<()> {
    let mut buffer = [0; 16 * 1024];
    loop {
        match from.read(&mut buffer)? {
            0 => return Ok(()),
            read => to.write_all(&buffer[..read]).and_then(|()| to.flush())?,
        }
    }
}
