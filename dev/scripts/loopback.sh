# shellcheck shell=bash
# For other scripts to source.

# loopback_only COMMAND...: runs it with no network but loopback, so that a real agent can reach nothing but the tap.
# Install and build first. Where the system does not permit that, the command runs as it is, with a warning.
loopback_only() {
    if unshare --net ip link set lo up 2>/dev/null; then
        CARGO_NET_OFFLINE=true unshare --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
    else
        echo "warning: the network stays open, since \`unshare --net ip link set lo up\` fails here" >&2
        "$@"
    fi
}
