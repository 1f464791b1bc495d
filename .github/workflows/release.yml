# Builds a wheel and a plain archive for each system, and keeps them as the run's artifacts. It publishes nothing.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: ubuntu-latest, target: x86_64-unknown-linux-gnu }
          - { system: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { system: macos-15-intel, target: x86_64-apple-darwin }
          - { system: macos-latest, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v5
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --locked --out wheels
      - name: Try the wheel
        run: |
          python3 -m venv "$RUNNER_TEMP/user"
          "$RUNNER_TEMP/user/bin/pip" install --no-index wheels/*.whl
          cd "$(mktemp -d)"
          "$RUNNER_TEMP/user/bin/veil-spec" init
          "$RUNNER_TEMP/user/bin/veil-spec" --cases cases
      - name: Pack the same program
        run: tar -czf "veil-spec-${{ matrix.target }}.tar.gz" LICENSE README.md -C "$RUNNER_TEMP/user/bin" veil-spec
      - uses: actions/upload-artifact@v6
        with:
          name: veil-spec-${{ matrix.target }}
          path: |
            wheels/*.whl
            veil-spec-*.tar.gz
