#!/bin/bash
# Run a command in a new network namespace that has only loopback. Needs Linux, root and iproute2.
# Each call is a new namespace, so start a server and its clients from one command.
export OPENCLAW_OFFLINE=1 OPENCLAW_NO_AUTO_UPDATE=1 OPENCLAW_DISABLE_BONJOUR=1 DO_NOT_TRACK=1
unset HTTP_PROXY HTTPS_PROXY ALL_PROXY http_proxy https_proxy all_proxy
exec unshare -n bash -c 'ip link set lo up; exec "$@"' loopback_only "$@"
