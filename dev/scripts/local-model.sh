#!/usr/bin/env bash
# Tries live, record and replay on a real model, served by Ollama on loopback, and has calibration
# refuse that model as a judge. It downloads about 800 MB into target/ the first time.
# Needs curl, and either `ollama` on PATH or `micromamba` to install it from conda-forge.
set -euo pipefail
cd "$(dirname "$0")/../.."

model=HuggingFaceTB/SmolLM2-360M-Instruct
spec=flows::streamed_chat_joins_up
work=$PWD/target/local-model
export OLLAMA_HOST=127.0.0.1:${PORT:-18431} OLLAMA_MODELS=$work/store OLLAMA_NO_CLOUD=1

if [ -z "${SPECS:-}" ]; then
  cargo build -p specs
  SPECS=${CARGO_TARGET_DIR:-target}/debug/specs
fi

mkdir -p "$work/weights" "$work/home"
ollama=$(command -v ollama || echo "$work/ollama/bin/ollama")
[ -x "$ollama" ] || micromamba create --quiet --yes --prefix "$work/ollama" --channel conda-forge 'ollama=*=cpu*'
for file in config.json model.safetensors tokenizer.json tokenizer_config.json; do
  if [ ! -f "$work/weights/$file" ]; then
    curl --fail --silent --show-error --location --output "$work/download" "https://huggingface.co/$model/resolve/main/$file"
    mv "$work/download" "$work/weights/$file"
  fi
done

if curl --silent --output /dev/null "http://$OLLAMA_HOST"; then
  echo "something already listens on $OLLAMA_HOST; set PORT to a free port" >&2
  exit 2
fi
HOME=$work/home "$ollama" serve >"$work/ollama.log" 2>&1 &
server=$!
trap 'kill "$server" 2>/dev/null || true' EXIT
curl --fail --silent --retry 60 --retry-delay 1 --retry-connrefused "http://$OLLAMA_HOST/api/version"
echo

cat >"$work/Modelfile" <<'END'
FROM ./weights
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_predict 150
PARAMETER num_thread 1
END
HOME=$work/home "$ollama" create small --file "$work/Modelfile" >"$work/create.log" 2>&1

endpoint="base_url = \"http://$OLLAMA_HOST/v1\"
name = \"small\"
timeout = 300"
printf '[model]\n%s\n' "$endpoint" >"$work/live.toml"
printf 'calibrate = true\n[judge]\n%s\n' "$endpoint" >"$work/judge.toml"
rm -rf "$work/recordings"

echo "== live"
"$SPECS" "$spec" --config "$work/live.toml" --mode live
echo "== record"
"$SPECS" "$spec" --config "$work/live.toml" --mode record
cat "$work"/recordings/reference/flows/*.json

echo "== calibration, which must refuse the model"
status=0
"$SPECS" --group memory --config "$work/judge.toml" >"$work/calibration.log" 2>&1 || status=$?
cat "$work/calibration.log"
[ "$status" = 2 ]
grep --quiet 'the judge is refused' "$work/calibration.log"

echo "== replay, with the model stopped"
kill "$server"
wait "$server" || true
"$SPECS" "$spec" --config "$work/live.toml" --mode replay
