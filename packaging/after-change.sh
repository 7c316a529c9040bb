#!/bin/sh
# Runs after the .deb or .rpm is installed or removed. It starts and stops no service, since that
# would interrupt jobs.
set -e
users=${DPKG_ROOT:-}/usr/lib/sysusers.d/flink-launcher.conf
if [ -f "$users" ] && command -v systemd-sysusers >/dev/null; then
  systemd-sysusers ${DPKG_ROOT:+"--root=$DPKG_ROOT"} flink-launcher.conf
fi
[ -z "${DPKG_ROOT:-}" ] || exit 0
# An older systemd lacks systemd-sysusers, and before 235 does not create a unit's folders.
if [ -f "$users" ]; then
  id flink >/dev/null 2>&1 || useradd --system --home-dir /var/lib/flink --shell /sbin/nologin flink
  for folder in /var/lib/flink /var/log/flink; do
    [ -e $folder ] || install -d -o flink -g "$(id -g flink)" $folder
  done
fi
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || true
fi
