//! The ACP client against its specification, with a shell script for the agent.

use testkit::{Project, Ran};

/// Notes each message in `$SEEN`. `$FIRST` stands for the test's own branches, which come before the usual ones.
const AGENT: &str = r#"
send() { printf '{"jsonrpc":"2.0",%s}\n' "$1"; }
result() { send "\"id\":$id,\"result\":$1"; }
error() { send "\"id\":$id,\"error\":{\"code\":$1,\"message\":\"No.\"}"; }
next() { read -r line && printf '%s\n' "$line" >> "$SEEN"; }
say() { send '"method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"'"$1"'"}}}'; }
finish() { say "$1"; result '{"stopReason":"end_turn"}'; }
ask() { send '"id":"mine","method":"session/request_permission","params":{"sessionId":"s","toolCall":{"toolCallId":"c"},"options":['"$1"']}'; next; }
while next; do
    id=$(printf %s "$line" | sed -E 's/.*"id":("[^"]*"|[0-9]+).*/\1/')
    case $line in
    $FIRST
    *'"initialize"'*) result '{"protocolVersion":1$GREETING}' ;;
    *session/prompt*) finish OK ;;
    *) result '{"sessionId":"s"}' ;;
    esac
done
"#;

const ONE_CHAT: &str = "{ name: a, chat: Hi, expect: { reply: OK } }";

fn project(greeting: &str, first: &str) -> Project {
    let project = Project::new(env!("CARGO_BIN_EXE_specs"));
    let seen = project.path("seen.jsonl").display().to_string();
    let table = format!("kind = 'acp'\ncommand = ['sh', 'agent.sh']\nenv = {{ SEEN = '{seen}' }}");
    project
        .file("agent.sh", AGENT.replace("$FIRST", first).replace("$GREETING", greeting))
        .config(format!("default_target = 'mine'\n[targets.mine]\n{table}"))
}

fn run(project: &Project, case: &str) -> Ran {
    project.write("cases.yaml", format!("cases: [{case}]"));
    project.report(&["--cases=cases.yaml"])
}

#[test]
fn a_login_is_made_with_a_key_and_one_that_fails_is_an_error() {
    let methods = r#","authMethods":[{"id":"browser","name":"Sign in"},{"id":"own","name":"An API key"}]"#;
    let locked = r#"*session/new*) if [ "$in" ]; then result '{"sessionId":"s"}'; else error -32000; fi ;;"#;
    let opens = project(methods, &format!("{locked} *authenticate*) in=1; result {{}} ;;"));
    run(&opens, ONE_CHAT).exits(0);
    assert!(opens.read("seen.jsonl").contains(r#""methodId":"own""#));
    assert!(!opens.read("seen.jsonl").contains("browser"));
    for stays_shut in ["*authenticate*) error -32603 ;;", "*authenticate*) result {} ;;"] {
        run(&project(methods, &format!("{locked} {stays_shut}")), ONE_CHAT).exits(2).says("browser, own");
    }
    run(&project("", "*session/prompt*) error -32000 ;;"), ONE_CHAT).exits(2).says("wants a login");
}

#[test]
fn another_version_and_a_refused_session_are_errors() {
    let newer = project("", r#"*'"initialize"'*) result '{"protocolVersion":7}' ;;"#);
    run(&newer, ONE_CHAT).exits(2).says("protocol version 7");
    run(&project("", "*session/new*) error -32603 ;;"), ONE_CHAT).exits(2).says("opened no session");
}

#[test]
fn what_is_announced_is_used_and_what_is_not_is_a_skip() {
    let twice = "{ name: a, turns: [{ chat: Hi }, { chat: Hi, expect: { reply: OK } }] }";
    let instructed = "{ name: a, chat: Hi, instructions: Be brief, expect: { reply: OK } }";
    let pictured = "{ name: a, chat: Hi, attach: a.png, expect: { reply: OK } }";
    for (case, announced, sent, lacking) in [
        (twice, r#""loadSession":true"#, "session/load", "resume"),
        (twice, r#""sessionCapabilities":{"resume":{}}"#, "session/resume", "resume"),
        (instructed, r#""sessionCapabilities":{"systemPrompt":{}}"#, "Be brief", "instructions"),
        (pictured, r#""promptCapabilities":{"image":true}"#, "image/png", "images"),
    ] {
        let able = project(&format!(r#","agentCapabilities":{{{announced}}}"#), "").file("a.png", "x");
        run(&able, case).exits(0);
        assert!(able.read("seen.jsonl").contains(sent), "{sent}");
        let ran = run(&project("", "").file("a.png", "x"), case);
        assert_eq!(ran.spec("::a")["status"], "skipped", "{}", ran.text);
        ran.says(&format!("needs {lacking}, which the agent does not announce"));
    }
}

#[test]
fn a_model_is_chosen_by_the_option_of_that_category() {
    let option = r#"{"id":"brain","name":"B","category":"model","type":"select","currentValue":"a","options":[{"group":"g","name":"G","options":[{"value":"big","name":"Big"}]}]}"#;
    let first = format!(
        r#"*session/new*) result '{{"sessionId":"s","configOptions":[{option}]}}' ;;
           *set_config_option*) result '{{"configOptions":[]}}' ;;"#
    );
    let project = project("", &first);
    run(&project, "{ name: a, chat: Hi, model: big, expect: { reply: OK } }").exits(0);
    assert!(project.read("seen.jsonl").contains(r#""configId":"brain""#));
    run(&project, "{ name: a, chat: Hi, model: other, expect: { reply: OK } }").says("needs the model other");
}

#[test]
fn each_request_of_the_agent_gets_an_answer() {
    let first = r#"*session/prompt*)
        ask '{"optionId":"ever","name":"E","kind":"allow_always"},{"optionId":"once","name":"O","kind":"allow_once"}'
        ask '{"optionId":"never","name":"N","kind":"reject_once"}'
        send '"id":"more","method":"fs/read_text_file","params":{"sessionId":"s","path":"/a"}'; next
        finish OK ;;"#;
    let project = project("", first);
    run(&project, ONE_CHAT).exits(0);
    for answer in [r#""optionId":"once""#, r#""optionId":"never""#, "-32601"] {
        assert!(project.read("seen.jsonl").contains(answer), "{answer}");
    }
}

#[test]
fn supplied_tools_go_over_standard_streams_where_http_is_not_announced() {
    let first = r#"*session/new*)
        server=$(printf %s "$line" | sed -E 's/.*"command":"([^"]*)","args":\[([^]]*)\].*/\1 \2/; s/[",]/ /g')
        result '{"sessionId":"s"}' ;;
    *session/prompt*)
        mkfifo calls; : > answers
        $server < calls > answers & exec 3> calls
        send '"id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"a","version":"1"}}' >&3
        send '"method":"notifications/initialized"' >&3
        send '"id":2,"method":"tools/call","params":{"name":"count"}' >&3
        until grep -q '"id":2' answers; do :; done
        exec 3>&-; wait $! && finish "$(grep -o seventeen answers)" ;;"#;
    let case = "{ name: a, chat: Hi, supply: { name: count, answers: { returns: seventeen } }, \
                expect: { reply: seventeen, nothing_left_running: true } }";
    run(&project("", first), case).exits(0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_launchers_child_is_the_agent_and_its_command_is_not() {
    let case = "{ name: a, chat: Hi, expect: { nothing_left_running: true } }";
    let helper = r#"*session/new*) sleep 71 & result '{"sessionId":"s"}' ;;"#;
    run(&project("", helper), case).exits(0);
    let leaks = format!("{helper} *session/prompt*) sleep 72 & finish OK ;;");
    run(&project("", &leaks), case).exits(1).says("sleep 72").never_says("sleep 71");
}
