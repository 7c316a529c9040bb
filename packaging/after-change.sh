#!/bin/sh
# Runs after the .deb or .rpm is installed or removed. It starts and stops no service, since that
# would interrupt jobs.
set -e
users=${DPKG_ROOT:-}/usr/lib/sysusers.d/flink-launcher.conf
if [ -f "$users" ] && command -v systemd-sysusers >/dev/null; then
  systemd-sysusers ${DPKG_ROOT:+"--root=$DPKG_ROOT"} flink-launcher.conf
fi
if [ -z "${DPKG_ROOT:-}" ] && [ -d /run/systemd/system ]; then
  systemctl daemon-reload || true
fi
