//! Every route of the contract but `/health`.

use veil_spec::prelude::*;

pub const READ_ROUTES: [&str; 17] = [
    "/status",
    "/settings",
    "/models",
    "/models/:model",
    "/agents",
    "/agents/worker",
    "/agents/worker/skills",
    "/sessions",
    "/sessions/:session",
    "/sessions/:session/messages",
    "@tasks_route",
    "/tasks/:task",
    "/tasks/:task/events",
    "/tasks/:task/context",
    "/daemons",
    "/memory/@memory_file",
    "/agents/memory-agent/memory/@memory_file",
];

type Method = fn(String) -> Step<kind::Http>;

pub const WRITE_ROUTES: [(Method, &str); 15] = [
    (put, "/settings"),
    (post, "/agents"),
    (put, "/agents/worker"),
    (delete, "/agents/worker"),
    (post, "/agents/worker/reload"),
    (post, "/agents/basic-chat/chat"),
    (post, "/agents/task-runner/task"),
    (post, "/sessions"),
    (post, "/sessions/:session/reset"),
    (delete, "/sessions/:session?hard=true"),
    (post, "/agents/daemon-agent/daemon/start"),
    (post, "/agents/daemon-agent/daemon/trigger"),
    (post, "/agents/daemon-agent/daemon/stop"),
    (put, "/memory/@memory_file"),
    (put, "/agents/memory-agent/memory/@memory_file"),
];
