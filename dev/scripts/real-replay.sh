#!/usr/bin/env bash
# Records a run with reasoning and a tool call on each pinned agent, replays it, and sees a changed run fail.
#
#   dev/run real-replay [TARGET]...
#
# The provider is a second, scripted tap: an outer run whose "agent" is the run that records.
set -euo pipefail
cd "$(dirname "$0")/../.."
targets=("$@")
[ ${#targets[@]} -gt 0 ] || targets=(claude codex opencode)

# shellcheck source=dev/scripts/loopback.sh
. dev/scripts/loopback.sh
# shellcheck source=dev/scripts/pinned-agents.sh
. dev/scripts/pinned-agents.sh

cargo build --quiet -p specs
specs=$(realpath "${CARGO_TARGET_DIR:-target}/debug/specs")
work=$PWD/target/real-replay
rm -rf "$work"
mkdir -p "$work"
cd "$work"

cat >cases.yaml <<'END'
cases:
  - name: runs-a-command
    files: { note.txt: QUINCE }
    task: Show the note.
    expect: { tool: { name: bash, result: QUINCE }, reply: Done. }
END

for target in "${targets[@]}"; do
    case $target in
    claude) api=anthropic variable=ANTHROPIC_BASE_URL call='call: Bash, args: { command: cat note.txt }' ;;
    codex) api=openai-responses variable=OPENAI_BASE_URL call='call: exec_command, args: { cmd: cat note.txt }' ;;
    *) api=openai-chat variable=OPENAI_BASE_URL call='call: bash, args: { command: cat note.txt, description: Read }' ;;
    esac
    cat >record.sh <<END
cd "$work"
printf '[model]\nname = "scripted"\napi = "$api"\nbase_url = "%s"\n' "\$$variable" >veil-spec.toml
"$specs" --cases cases.yaml --target $target --mode record --strict --timeout 180 >&2 && echo recorded
END
    cat >provider.toml <<END
default_target = "recorder"
[targets.recorder]
kind = "command"
command = ["sh", "$work/record.sh"]
END
    cat >provider.yaml <<END
cases:
  - name: serves-$target
    task: Show the note.
    script: [{ $call, thinking: The note has it. }, { say: Done. }]
    expect: { reply: recorded, model_saw: QUINCE }
END
    loopback_only "$specs" --config provider.toml --cases provider.yaml --strict --timeout 400
    loopback_only "$specs" --cases cases.yaml --target "$target" --mode replay --strict --timeout 180
    mkdir -p changed
    sed 's/note.txt: QUINCE/note.txt: QUINCE and more/' cases.yaml >changed/cases.yaml
    { loopback_only "$specs" --cases changed/cases.yaml --target "$target" --mode replay --timeout 180 || true; } |
        grep --after-context=8 'differs from the recorded one'
done
