//! Every key of the native format. The loader accepts these and no others, and the schema is made from them.

use super::shape::Shape::{Anything, Choice, Either, Flag, Many, Named, Number, Record, Text, Whole};
use super::shape::{Key, Shape, Table};
use crate::data::script::{Quirk, Spot};

pub(super) const ENDINGS: [&str; 4] = ["finished", "failed", "waiting", "canceled"];
pub(super) const OUTCOMES: [&str; 6] = ["succeeds", "fails", "any", "asked", "refused", "waiting"];
pub(super) const RELAYED: [&str; 2] = ["tool_result", "prompt"];
pub(super) const FAULTS: [&str; 5] = ["connection_reset", "ends_early", "error_inside", "cut_arguments", "stall"];
pub(super) const FINISHES: [&str; 5] = ["stop", "length", "refusal", "filter", "pause"];
pub(super) const METHODS: [&str; 5] = ["get", "post", "put", "patch", "delete"];
pub(super) const STUB_FAULTS: [&str; 1] = ["connection_reset"];

static MATCH: Shape = Either(&Text, &Record(&MATCHER));
static CALL: Shape = Either(&Text, &Record(&TOOL));
static CONTENT: Shape = Either(&Text, &Record(&FILE_STATE));
static SCRIPT: Shape = Many(&Record(&SCRIPT_TURN));

pub(in crate::author::case) static FILE: Table = Table {
    name: "file",
    required: &["cases"],
    groups: &[
        &[
            Key("$schema", Text, "For editors; not read."),
            Key("group", Text, "The first half of each case's id. By default, the file's name up to its first dot."),
            Key("agent", Text, "The agent of a case that names none."),
            Key("files", Named(&CONTENT), "Paths and contents, written before each case."),
            Key("side_by_side", Flag, "The cases may run at the same time, and not in order."),
            Key("cases", Many(&Record(&CASE)), "The cases, which run in this order."),
        ],
        &ENVIRONMENT,
    ],
};

pub(in crate::author::case) static CASE: Table = Table {
    name: "case",
    required: &["name"],
    groups: &[
        &[
            Key("name", Text, "The second half of the case's id."),
            Key("description", Text, "Shown by --list and in reports."),
            Key("tags", Many(&Text), "Names to select the case by, with --tag."),
            Key("ignore", Text, "Why the case is skipped, unless --include-ignored is passed."),
            Key("needs", Many(&Text), "Skips the case where one of these is absent, such as tool:bash."),
            Key("timeout", Number, "Seconds for one attempt."),
            Key("non_blocking", Flag, "The case is reported, and does not change the exit code."),
            Key("runs", Whole, "The number of attempts."),
            Key("min_pass_rate", Number, "The share of the attempts that must pass; 1 by default."),
            Key("passes", Text, "Such as `2 of 3`; stops as soon as the outcome is known."),
            Key("max_tokens", Whole, "The budget of one attempt, the judge included."),
            Key("max_cost", Number, "The budget of one attempt in US dollars, the judge included."),
            Key("rules", Many(&Text), "The rules that the whole case must keep, by name, or `all`."),
            Key(
                "patience",
                Number,
                "With `rules`: the seconds that the agent may go without a request; 20 by default.",
            ),
            Key("turns", Many(&Record(&TURN)), "Several prompts, each with its own checks."),
            Key("conversation", Many(&Record(&MOVE)), "What the user does while the agent runs, from the top."),
        ],
        &SETTING,
        &ENVIRONMENT,
        &PROMPT,
        &SERVICE,
    ],
};

pub(super) static TURN: Table = Table {
    name: "turn",
    required: &[],
    groups: &[
        &SETTING,
        &ENVIRONMENT,
        &PROMPT,
        &SERVICE,
        &[
            Key("new_session", Flag, "This chat does not continue the one before."),
            Key("fork_after", Whole, "This chat forks the conversation as it was after the chat of this number."),
            Key("restart_server", Flag, "Stops the service and starts it again, before this turn."),
        ],
    ],
};

/// What a case may have beside `turns`.
static SETTING: [Key; 3] = [
    Key("agent", Text, "The agent to ask."),
    Key("files", Named(&CONTENT), "Paths and contents, written before the prompt."),
    Key("memory", Text, "The whole of the agent's memory, written before the prompt."),
];

pub(super) static PROMPT: [Key; 23] = [
    Key("chat", Text, "A message to the agent."),
    Key("task", Text, "A job for the agent."),
    Key("script", Many(&Record(&SCRIPT_TURN)), "What the scripted model does; unused with a live model."),
    Key("script_for", Named(&SCRIPT), "The scripts of other agents, such as sub-agents, by name."),
    Key("script_when", Many(&Record(&SCRIPT_WHEN)), "The scripts of agents that are known by what they send."),
    Key("requests_of", Many(&Record(&REQUESTS_OF)), "Checks on the requests of one such agent, made afterwards."),
    Key("attach", Many(&Text), "Files that go with the prompt, by their paths from the case file."),
    Key("context_window", Whole, "The tap refuses a request with more tokens."),
    Key("summary", Text, "The scripted answer to any request for a summary of the conversation."),
    Key("without_result", Many(&Text), "Tools whose calls rightly get no result."),
    Key("ignore_attachments", Flag, "A negation passes over attachments that are not text."),
    Key("instructions", Text, "Appended to the agent's instructions."),
    Key("allowed_tools", Many(&Text), "The only tools that the agent may use."),
    Key("denied_tools", Many(&Text), "Tools that the agent may not use."),
    Key("model", Text, "The model that the agent is told to ask for."),
    Key("permission_mode", Text, "The agent's permission mode, by its own name for it."),
    Key("max_turns", Whole, "Tells the agent to stop after this many model turns."),
    Key("max_requests", Whole, "Fails the case when the agent makes more model requests."),
    Key("streamed", Flag, "Asks for a chat's reply in pieces."),
    Key(
        "without_checks",
        Many(&Text),
        "Turns off checks that every run gets: valid-request, tool-results, history, reply, events, usage.",
    ),
    Key("expect", Record(&EXPECT), "What must hold."),
    Key("judge", Many(&Text), "What the judge must find true."),
    Key("rubric", Record(&RUBRIC), "What the judge scores."),
];

pub(super) static MOVE: Table = Table {
    name: "move",
    required: &[],
    groups: &[
        &MOVES,
        &FIRST_SEND,
        &[
            Key("script", Many(&Record(&SCRIPT_TURN)), "More turns for the scripted model."),
            Key("waits_for", Record(&PENDING), "Waits until the agent asks for a decision, which must be this."),
            Key("expect", Record(&EXPECT), "Waits for the agent; then this must hold."),
            Key("judge", Many(&Text), "Waits for the agent; then the judge must find this true."),
            Key("rubric", Record(&RUBRIC), "Waits for the agent; then the judge scores this."),
        ],
    ],
};

/// An entry of a conversation has at most one of these.
pub(super) static MOVES: [Key; 15] = [
    Key("send", Text, "A message. During a turn it is queued; after a kill or a close, the session is resumed."),
    Key("add", Text, "A message that starts no turn."),
    Key("interrupt", Flag, "Ends the running turn."),
    Key("interrupt_with", Text, "Ends the running turn, and sends this message."),
    Key("approve", Either(&Flag, &Named(&Anything)), "The pending call goes on: as it is, or with these arguments."),
    Key("refuse", Text, "Turns down the pending call, for this reason."),
    Key("answer", Text, "The answer to the agent's question, or what the hook after a tool adds."),
    Key("set_model", Text, "Changes the model."),
    Key("set_permission_mode", Text, "Changes the permission mode."),
    Key("set_tools", Many(&Record(&SUPPLIED_TOOL)), "Supplies these tools in place of those before."),
    Key("kill", Flag, "Kills the agent and every other process of the case."),
    Key("close", Flag, "Lets an agent that is at rest end in its own way."),
    Key("until_held", Flag, "Waits until the agent asks for the next `held` turn."),
    Key("release", Flag, "Lets the model give the turn that was waited for."),
    Key("until_file", Text, "Waits until this file is in the workspace."),
];

/// The settings of a whole conversation.
pub(super) static FIRST_SEND: [Key; 19] = [
    Key("approvals", Flag, "Nothing is approved in advance: the agent's requests and questions wait for the case."),
    Key("hooks", Flag, "The agent waits for the case before and after each tool."),
    Key("user", Text, "The user who asks."),
    Key("supply", Many(&Record(&SUPPLIED_TOOL)), "Tools that the agent is handed over MCP."),
    Key("script_for", Named(&SCRIPT), "The scripts of other agents, such as sub-agents, by name."),
    Key("script_when", Many(&Record(&SCRIPT_WHEN)), "The scripts of agents that are known by what they send."),
    Key("attach", Many(&Text), "Files that go with this message, by their paths from the case file."),
    Key("context_window", Whole, "The tap refuses a request with more tokens."),
    Key("summary", Text, "The scripted answer to any request for a summary of the conversation."),
    Key("without_result", Many(&Text), "Tools whose calls rightly get no result."),
    Key("ignore_attachments", Flag, "A negation passes over attachments that are not text."),
    Key("instructions", Text, "Appended to the agent's instructions."),
    Key("allowed_tools", Many(&Text), "The only tools that the agent may use."),
    Key("denied_tools", Many(&Text), "Tools that the agent may not use."),
    Key("model", Text, "The model that the agent is told to ask for."),
    Key("permission_mode", Text, "The agent's permission mode, by its own name for it."),
    Key("max_turns", Whole, "Tells the agent to stop after this many model turns."),
    Key("streamed", Flag, "Asks for each reply in pieces."),
    Key("without_checks", Many(&Text), "Turns off checks that every run gets."),
];

pub(super) static PENDING: Table = Table {
    name: "waits_for",
    required: &[],
    groups: &[&[
        Key("approval", Either(&Text, &Record(&TOOL)), "Approval of this call."),
        Key("before_tool", Either(&Text, &Record(&TOOL)), "The hook before this call."),
        Key("after_tool", Either(&Text, &Record(&TOOL)), "The hook after this call."),
        Key("question", Either(&Text, &Record(&MATCHER)), "The answer to such a question; a text is part of it."),
    ]],
};

pub(super) static EXPECT: Table = Table {
    name: "expect",
    required: &[],
    groups: &[&[
        Key("reply", Many(&MATCH), "The reply matches; a text is all of it."),
        Key("reply_contains", Many(&Text), "The reply has this in it."),
        Key("reply_excludes", Many(&Text), "The reply does not have this in it."),
        Key("reply_matches", Many(&Text), "Part of the reply matches this regular expression."),
        Key("sections", Many(&Text), "The reply has this heading."),
        Key(
            "json_schema",
            Either(&Text, &Named(&Anything)),
            "The reply's JSON fits this schema, or that in this file.",
        ),
        Key("findings", Either(&Whole, &Record(&MATCHER)), "The number of findings."),
        Key("severity", Many(&Text), "Some finding has one of these severities."),
        Key("no_severity", Many(&Text), "No finding has any of these severities."),
        Key("confidence", Number, "There is a finding, and each states at least this confidence, from 0 to 1."),
        Key("findings_text", Many(&MATCH), "The text of the findings matches; a text is part of it."),
        Key("ending", Many(&Choice(&ENDINGS)), "The run ends in one of these ways, in place of finishing."),
        Key("error", Many(&MATCH), "The run fails, and the runtime's words match; a text is part of them."),
        Key("session", Many(&MATCH), "The conversation's id matches."),
        Key("tool", Many(&CALL), "The agent runs this tool, and the result is no error."),
        Key("no_tool", Many(&CALL), "The agent starts no such call."),
        Key("tools_in_order", Many(&CALL), "The agent runs these in this order, perhaps with others between."),
        Key("tool_calls", Either(&Whole, &Record(&MATCHER)), "The number of tool calls."),
        Key("denied", Many(&Text), "The runtime reports that it refused this tool."),
        Key("statuses", Many(&Text), "A Veil task goes through exactly these statuses."),
        Key("log", Many(&MATCH), "A Veil task has such a log event; a text is part of it."),
        Key("chunks_join_to_reply", Flag, "The reply came in pieces, which join to it."),
        Key("usage", Record(&USAGE), "The runtime reports exactly this usage."),
        Key("tokens", Either(&Whole, &Record(&MATCHER)), "The run's tokens, read and written together."),
        Key("cost", Either(&Number, &Record(&MATCHER)), "The reported cost, in US dollars."),
        Key("seconds", Record(&MATCHER), "The run's time."),
        Key("files", Many(&Record(&FILE_CHECK)), "What these files hold afterwards."),
        Key("no_file", Many(&Text), "Afterwards nothing is at this path."),
        Key("changed_files", Many(&Text), "The run changes these files and no others, outside .git and .veil."),
        Key("nothing_left_running", Flag, "No process that the run started is left."),
        Key("model_saw", Many(&MATCH), "Some message to the model matches; a text is part of it."),
        Key("system_prompt", Many(&MATCH), "Every system prompt matches; a text is part of it."),
        Key("prompt_sent", Many(&MATCH), "The user's message to the model matches; a text is part of it."),
        Key("history", Many(&MATCH), "The last request's conversation matches; a text is part of it."),
        Key("prompt_snapshot", Text, "All that the model was sent is as in the stored text of this name."),
        Key("result_sent", Many(&CALL), "The model made such a call, and was sent its result."),
        Key("requests", Either(&Whole, &Record(&MATCHER)), "The number of model requests."),
        Key("request_fields", Named(&MATCH), "These fields of every model request match."),
        Key("offered", Many(&Text), "Every request offers this tool."),
        Key("not_offered", Many(&Text), "No request offers this tool."),
        Key(
            "offered_only",
            Many(&Text),
            "Every request of the step's agent offers just these, and none under `script_when` offers another.",
        ),
        Key("tool_schemas", Named(&Record(&MATCHER)), "These tools are offered, and their schemas match."),
        Key("reasoning_sent", Many(&MATCH), "The reasoning in the last request matches; a text is part of it."),
        Key("requests_streamed", Flag, "Every model request asks for a stream, or none does."),
        Key("attachment_sent", Many(&Text), "The model is sent the content of this file, unchanged."),
        Key("attachments", Record(&MATCHER), "The last request's list of {media_type, size, text, reference}."),
        Key("stable_prefix", Flag, "Each model request begins with the one before it."),
        Key("pause_between_requests", Number, "The least number of seconds between model requests."),
        Key("status", Either(&Whole, &Record(&MATCHER)), "The HTTP status of a request, or of a service's chat."),
        Key("fields", Named(&MATCH), "These fields of its response match."),
        Key("no_field", Many(&Text), "Its response has no field at this path."),
        Key("headers", Named(&MATCH), "These headers of its response match."),
        Key("body", Many(&MATCH), "The body of its response matches; a text is part of it."),
        Key("events", Many(&Text), "In its event stream, the events with these names come in just this order."),
        Key("event", Named(&MATCH), "The data of some event with each of these names matches."),
        Key("no_event", Many(&Text), "Its event stream has no event of this name."),
        Key("stub_requests", Named(&Record(&MATCHER)), "Each stub's list of {method, path, body} in this turn."),
    ]],
};

pub(super) static MATCHER: Table = Table {
    name: "matcher",
    required: &[],
    groups: &[&[
        Key("equals", Anything, "It is exactly this."),
        Key("contains", Many(&Text), "It has this in it."),
        Key("contains_ignoring_case", Many(&Text), "It has this in it, in any letter case."),
        Key("starts_with", Text, "It begins with this."),
        Key("ends_with", Text, "It ends with this."),
        Key("matches", Many(&Text), "Part of it matches this regular expression."),
        Key("once_in_order", Many(&Text), "It has each of these exactly once, in this order."),
        Key("non_empty", Flag, "It is not blank."),
        Key("present", Flag, "It is there, and not null."),
        Key("at_least", Number, "It is this number or more."),
        Key("at_most", Number, "It is this number or less."),
        Key("above", Number, "It is more than this number."),
        Key("about", Number, "It is within a millionth part of this number."),
        Key("includes", Named(&Anything), "It is a record with these fields, and perhaps others."),
        Key("fields", Named(&MATCH), "It is a record whose values at these paths match."),
        Key("has_len", Either(&Whole, &Record(&MATCHER)), "It is a list of this length."),
        Key("has_item", Either(&Text, &Record(&MATCHER)), "It is a list in which some item matches."),
        Key("each", Either(&Text, &Record(&MATCHER)), "It is a list that has items, which all match."),
        Key("not", Many(&MATCH), "None of these holds."),
        Key("any_of", Many(&MATCH), "At least one of these holds."),
        Key("all_of", Many(&MATCH), "Each of these holds."),
    ]],
};

pub(super) static TOOL: Table = Table {
    name: "tool",
    required: &["name"],
    groups: &[&[
        Key("name", Text, "The tool's portable name."),
        Key("args", Named(&MATCH), "These arguments match; a text is all of one."),
        Key("result", Many(&MATCH), "The result matches; a text is part of it."),
        Key("outcome", Choice(&OUTCOMES), "How the call is reported to end."),
        Key("times", Whole, "There are exactly this many such calls."),
    ]],
};

pub(super) static FILE_CHECK: Table = Table {
    name: "file_check",
    required: &["path"],
    groups: &[&[
        Key("path", Text, "Relative to the workspace."),
        Key("exists", Flag, "Whether it is there; true by default."),
        Key("equals", Text, "All of its text."),
        Key("contains", Many(&Text), "Part of its text."),
        Key("text", Record(&MATCHER), "Any other condition on its text."),
    ]],
};

pub(super) static USAGE: Table = Table {
    name: "usage",
    required: &["input", "output"],
    groups: &[&[
        Key("input", Whole, "Tokens read, cached ones included."),
        Key("output", Whole, "Tokens written."),
        Key("cached", Whole, "Tokens read from a cache."),
    ]],
};

pub(super) static RUBRIC: Table = Table {
    name: "rubric",
    required: &["dimensions"],
    groups: &[&[
        Key("dimensions", Named(&Record(&DIMENSION)), "What is scored from 1 to 5, by name."),
        Key("ground_truth", Text, "What is really so, for the judge to compare with."),
    ]],
};

pub(super) static DIMENSION: Table = Table {
    name: "dimension",
    required: &["min"],
    groups: &[&[
        Key("description", Text, "What earns a high score."),
        Key("min", Whole, "The lowest score that passes."),
    ]],
};

pub(super) static SCRIPT_TURN: Table = Table {
    name: "script_turn",
    required: &[],
    groups: &[&[
        Key("say", Text, "The model says this."),
        Key("call", Text, "The model calls this tool."),
        Key("args", Named(&Anything), "The arguments of `call`."),
        Key("relay", Choice(&RELAYED), "The model repeats what it was sent."),
        Key("quote_system_line", Text, "The model repeats the lines of its system prompt with this in them."),
        Key("quote_earlier_line", Text, "The model repeats the lines of earlier messages with this in them."),
        Key("http_error", Whole, "The provider answers with this status."),
        Key("json", Anything, "The model gives this structured reply."),
        Key("overflow", Flag, "The provider refuses the request as too long."),
        Key("code", Text, "The code of the turn's error."),
        Key("message", Text, "The words of the turn's error."),
        Key("id", Text, "The id of `call`."),
        Key("thinking", Text, "The model's reasoning before it answers."),
        Key("finish", Choice(&FINISHES), "Why the reply ends."),
        Key("streamed", Flag, "Skips the case if the agent asks for no stream."),
        Key("and_call", Many(&Record(&EXTRA_CALL)), "More calls in the same turn."),
        Key("held", Flag, "In a conversation: the answer waits for `until_held` and `release`."),
        Key("optional", Flag, "The case may end without this turn."),
        Key("repeating", Flag, "Answers every later request too."),
        Key("delay", Number, "Seconds before the answer."),
        Key("retry_after", Number, "Seconds in the Retry-After header of an `http_error`."),
        Key("fault", Choice(&FAULTS), "How the reply breaks."),
        Key("at", Choice(&Spot::NAMES), "Where it breaks; by default, after its content."),
        Key("quirks", Many(&Choice(Quirk::NAMES)), "The reply is sent as some providers do."),
        Key("must", Record(&PROMISE), "With `rules`: what `call` is known to do."),
        Key("usage", Record(&USAGE), "The token counts to report."),
        Key("cost", Number, "The cost to report, in US dollars."),
    ]],
};

pub(super) static EXTRA_CALL: Table = Table {
    name: "call",
    required: &["call"],
    groups: &[&[
        Key("call", Text, "The tool."),
        Key("args", Named(&Anything), "Its arguments."),
        Key("id", Text, "Its id."),
        Key("must", Record(&PROMISE), "With `rules`: what it is known to do."),
    ]],
};

/// How one of a program's agents is known.
static ASKER: [Key; 2] = [
    Key("system_prompt", Either(&Text, &Record(&MATCHER)), "Its system prompt matches; a text is part of it."),
    Key("offering", Many(&Text), "It offers this tool."),
];

pub(super) static SCRIPT_WHEN: Table = Table {
    name: "script_when",
    required: &["script"],
    groups: &[&ASKER, &[Key("script", Many(&Record(&SCRIPT_TURN)), "What the scripted model does for that agent.")]],
};

pub(super) static REQUESTS_OF: Table = Table {
    name: "requests_of",
    required: &["expect"],
    groups: &[&ASKER, &[Key("expect", Record(&EXPECT), "What must hold of its requests and its tool calls.")]],
};

static ENVIRONMENT: [Key; 2] = [
    Key("env", Named(&Text), "Environment variables for the agent."),
    Key("stubs", Named(&Many(&Record(&STUB_ANSWER))), "Stand-ins for APIs, by the variable that points to each."),
];

/// Like those of `PROMPT`, these belong to one turn.
pub(super) static SERVICE: [Key; 10] = [
    Key("get", Text, "A path of the service to get, in place of a prompt. `{session}` is that of the chat before."),
    Key("post", Text, "A path to post to."),
    Key("put", Text, "A path to put to."),
    Key("patch", Text, "A path to patch."),
    Key("delete", Text, "A path to delete."),
    Key("json", Anything, "The request's JSON body."),
    Key("body", Text, "The request's body, sent as it is."),
    Key("headers", Named(&Text), "The request's headers, in place of the target's own of those names."),
    Key("user", Text, "The user who asks."),
    Key("supply", Many(&Record(&SUPPLIED_TOOL)), "Tools that the agent is handed over MCP."),
];

pub(super) static STUB_ANSWER: Table = Table {
    name: "stub_answer",
    required: &[],
    groups: &[&[
        Key("method", Text, "Any by default. Answers with the same method and path come in order; the last repeats."),
        Key("path", Text, "Any by default. `*` is any one segment."),
        Key("status", Whole, "200 by default."),
        Key("json", Anything, "The answer's JSON body."),
        Key("body", Text, "The answer's body, as plain text."),
        Key("headers", Named(&Text), "The answer's headers."),
        Key("delay", Number, "Seconds before the answer."),
        Key("fault", Choice(&STUB_FAULTS), "How the answer breaks."),
    ]],
};

pub(super) static SUPPLIED_TOOL: Table = Table {
    name: "supplied_tool",
    required: &["name", "answers"],
    groups: &[&[
        Key("name", Text, "The name by which scripts and checks know it."),
        Key("description", Text, "What the model is told of it."),
        Key("parameters", Named(&Anything), "Its required arguments, each with its JSON Schema."),
        Key("optional_parameters", Named(&Anything), "The arguments that the model may leave out."),
        Key("schema", Named(&Anything), "The whole JSON Schema of its arguments, in place of those two."),
        Key("second_page", Flag, "The server lists it on a second page."),
        Key("answers", Many(&Record(&SUPPLIED_ANSWER)), "Calls get these in order, and the last repeats."),
    ]],
};

pub(super) static SUPPLIED_ANSWER: Table = Table {
    name: "supplied_answer",
    required: &[],
    groups: &[&[
        Key("returns", Many(&Text), "The result's text, or its blocks."),
        Key("fails", Text, "Why the call fails."),
        Key("protocol_error", Text, "The server answers with an error of JSON-RPC, and with no result."),
        Key("result", Named(&Anything), "The whole result, as MCP has it."),
    ]],
};

pub(super) static PROMISE: Table = Table {
    name: "must",
    required: &[],
    groups: &[&[
        Key("give", Many(&Text), "Its result has this in it."),
        Key("never_give", Many(&Text), "Its result does not have this in it."),
        Key("fail", Flag, "Its result tells of a failure."),
        Key("leave", Named(&CONTENT), "What these files hold once it has run."),
        Key("add", Named(&Text), "The line that each run of it adds to a file."),
        Key("send", Named(&Whole), "How many requests that change something each run sends a stub."),
        Key("or_fail", Flag, "The agent may refuse it, if it tells the model."),
        Key("or_cut", Flag, "Its result may be cut, if it says so."),
        Key("or_stop", Flag, "The run may fail over it."),
        Key("by_custom", Flag, "Agents differ here, so a breach is only of the policy `tool-custom`."),
    ]],
};

pub(super) static FILE_STATE: Table = Table {
    name: "file_state",
    required: &[],
    groups: &[&[
        Key("text", Text, "All of it, in UTF-8."),
        Key("latin1", Text, "All of it, with one byte for each character."),
        Key("contains", Text, "In `leave`: a part of it."),
        Key("executable", Flag, "It can be run."),
        Key("link_to", Text, "It is a symbolic link to this file in its folder."),
    ]],
};
