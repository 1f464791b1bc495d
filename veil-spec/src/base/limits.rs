//! Bounds on what an agent, a model or a file can make the runner hold.

const MIB: usize = 1024 * 1024;

/// Kept from each of a child's two output streams.
pub(crate) const OUTPUT: usize = 16 * MIB;
/// One HTTP body, in either direction, streamed or not.
pub(crate) const BODY: usize = 32 * MIB;
/// One server-sent event, or one line of an agent's event stream.
pub(crate) const EVENT: usize = 16 * MIB;
/// One file that is read: a configuration, a case file, or a file that a check looks at.
pub(crate) const FILE: usize = 16 * MIB;
/// The distinct messages and replies that one spec's tap stores.
pub(crate) const TRAFFIC: usize = 128 * MIB;
/// One log in a kept folder.
pub(crate) const LOG: usize = 4 * MIB;
/// Model requests per spec, beyond the turns that its scripts spell out.
pub(crate) const REQUESTS: usize = 500;

/// The files of a workspace among which changes are looked for.
pub(crate) const FILES: usize = 20_000;
/// Requests to one page that a spec serves, and calls of one tool that it supplies.
pub(crate) const CALLS: usize = 10_000;

/// A limit as people write it.
pub(crate) fn size(bytes: usize) -> String {
    format!("{} MiB", bytes / MIB)
}
