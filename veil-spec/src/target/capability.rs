//! What a target can do, and what its trace can show.

use std::fmt;

macro_rules! capabilities {
    ($($variant:ident $name:literal $doc:literal,)*) => {
        /// Something that a target can do or show. A spec `needs` it by the name given here.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Capability {
            $(#[doc = concat!("`", $name, "`: ", $doc)] $variant,)*
        }

        impl Capability {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),*];

            pub(crate) fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

capabilities! {
    Veil "veil" "it has the routes of the Veil runtime.",
    HttpService "http-service" "it is an HTTP service, whose routes a spec can call.",
    Workspace "workspace" "it works in the spec's workspace. Every target but an attached server does.",
    Control "control" "its server can be stopped and started, and its command line run.",
    Stream "stream" "it gives its reply in pieces.",
    Resume "resume" "a conversation can be continued by its id.",
    KnownSessions "known-sessions" "it can tell an id that it knows from a new one. This comes with `resume`.",
    Fork "fork" "a conversation can be continued under a new id.",
    Reset "reset" "a conversation can be emptied.",
    Cancel "cancel" "a running turn can be cancelled.",
    ForkPoint "fork-point" "a conversation can be forked from an earlier message.",
    Queue "queue" "a message can be sent while a turn runs.",
    AddMessage "add-message" "a message can be added that starts no turn.",
    Approvals "approvals" "it asks before a call, and can be told yes or no.",
    ChangedCalls "changed-calls" "a pending call can be given other arguments.",
    Questions "questions" "it passes the model's question to the user, and the answer back.",
    ToolHooks "tool-hooks" "it can wait for the spec before and after each tool.",
    Instructions "instructions" "text can be appended to its instructions.",
    Attachments "attachments" "a prompt can carry images and documents.",
    Memory "memory" "it reads standing notes from a file.",
    ModelSwitch "model-switch" "the model can be chosen for each turn.",
    AllowList "allow-list" "it can be limited to listed tools.",
    DenyList "deny-list" "tools can be denied to it.",
    Hook "hook" "a hook can block a command before it runs.",
    PermissionMode "permission-mode" "it has named permission modes.",
    TurnLimit "turn-limit" "its number of model turns can be limited.",
    CostLimit "cost-limit" "its spending can be limited.",
    SuppliedTools "supplied-tools" "it can take tools from a spec, over MCP.",
    FileRoots "file-roots" "it has the two named file roots `vfs` and `env`.",
    ToolEvents "tool-events" "its trace has each tool's start and end.",
    StatusEvents "status-events" "its trace has a task's changes of status and its log.",
    Denials "denials" "its trace shows a denied tool.",
    ExactEvents "exact-events" "its tool events have the model's own call ids, and the very results that the model is sent.",
    ExactHistory "exact-history" "it sends each conversation back to the model unchanged.",
    Usage "usage" "its trace has the tokens of the run's own requests.",
    CachedUsage "cached-usage" "that usage says how many tokens were cached.",
    TotalUsage "total-usage" "that usage also covers its sub-agents.",
    Cost "cost" "its trace has the run's cost.",
    Users "users" "a step can act as a given user.",
    OwnLoop "own-loop" "it is a Veil runtime that asks the model and runs every tool itself.",
    ClaudeEngine "claude-engine" "it is a Veil runtime whose provider is Claude Code.",
}

impl Capability {
    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|capability| capability.name() == name)
    }
}

impl fmt::Display for Capability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
