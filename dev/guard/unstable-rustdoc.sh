#!/bin/sh
# rustdoc with its unstable JSON output allowed. Setting the variable for all of Cargo would rebuild dependencies.
RUSTC_BOOTSTRAP=1 exec rustdoc "$@"
