#!/bin/bash
# Real OpenClaw with its Codex plugin. Needs Node 24 and npm on PATH.
#
#   openclaw_gateway.sh fetch DIR            once; needs the npm registry, runs no OpenClaw code
#   openclaw_gateway.sh install DIR          installs the plugin into $HOME, from DIR's cache
#   openclaw_gateway.sh run DIR PORT TOKEN   a Gateway in the foreground, on $HOME and $CODEX_HOME
#
# `install` and `run` write to $HOME: call them through openclaw.py, which supplies a scratch one.
set -eu
VERSION=2026.9.5 # core and plugin must be the same release
mkdir -p "$2"
DIR=$(realpath "$2")
export npm_config_cache=$DIR/npm-cache PATH=$DIR/oc/node_modules/.bin:$PATH

if [ "$1" != fetch ] && [ ! -e "$HOME/.scratch" ]; then
  echo "Refusing to run OpenClaw in $HOME, which is not a scratch home." >&2
  exit 2
fi

case $1 in
fetch)
  NPM="npm install --ignore-scripts --no-audit --no-fund"
  $NPM --prefix "$DIR/oc" openclaw@$VERSION
  $NPM --prefix "$DIR/warm" --legacy-peer-deps @openclaw/codex@$VERSION # only fills the cache
  npm view @openclaw/codex@$VERSION version
  ;;
install)
  export npm_config_offline=true
  [ -e "$DIR/.built" ] || { npm rebuild --prefix "$DIR/oc" openclaw && touch "$DIR/.built"; }
  # Only the official npm package is trusted; a load path, link or tarball is not.
  openclaw plugins install npm:@openclaw/codex@$VERSION </dev/null
  ;;
run)
  # A fresh install switches the catalog off. AUTO_APPROVE=false makes loopback nodes pair as
  # remote ones do.
  cat >"$HOME/.openclaw/openclaw.json" <<JSON
{"meta": {"lastTouchedVersion": "$VERSION"},
 "gateway": {"mode": "local", "bind": "loopback", "port": $3,
             "auth": {"mode": "token", "token": "$4"},
             "nodes": {"pairing": {"autoApproveLocal": ${AUTO_APPROVE:-true}}}},
 "logging": {"file": "$HOME/gateway.log"},
 "update": {"checkOnStart": false},
 "plugins": {"allow": ["codex", "openai"],
             "entries": {"codex": {"enabled": true, "config": {
               "sessionCatalog": {"enabled": true}, "supervision": {"enabled": true}}}}}}
JSON
  exec openclaw gateway run
  ;;
*)
  echo "Usage: $0 fetch|install|run DIR" >&2
  exit 2
  ;;
esac
