#!/bin/bash
# Run systemd's user manager until it is signalled. Needs root, and XDG_RUNTIME_DIR.
# It gets mounts and a control group of its own, so it never meets the machine's own systemd.
exec unshare --mount bash -ec '
  mount -t tmpfs none /run && mkdir -p /run/systemd/system
  mount -t cgroup2 none /sys/fs/cgroup
  group=/sys/fs/cgroup$(sed -n "s/^0:://p" /proc/self/cgroup)/codex-doctor-test-$$
  mkdir "$group"
  (echo $BASHPID >"$group/cgroup.procs" && exec /lib/systemd/systemd --user) &
  trap "kill $!" TERM
  wait || wait
  find "$group" -depth -type d -exec rmdir {} +
'
