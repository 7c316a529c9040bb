# shellcheck shell=bash
# The kernel's files as a limited process sees them. Each must equal its capture in tests/cgroups/,
# which the tests of `scripts/test` read.

# Prints the files that bear on a limit, less the numbers that change from run to run.
# shellcheck disable=SC2016
listing='show() { [ ! -f "$1" ] || { echo "== $1" && grep -E "$2" "$1"; }; }
  groups() {
    sed -nE "s/^[0-9]+:memory:/4:memory:/p; s/^[0-9]+:cpu,/3:cpu,/p; /name=systemd|^0::/p" \
      /proc/self/cgroup | sort -r
  }
  echo "== /proc/self/cgroup" && groups
  show /proc/self/mountinfo " - cgroup2? " | grep -E "^==|memory|cpu,|cgroup2" |
    sed -E "s/^[0-9]+ [0-9]+ [0-9:]+ /1 1 0:1 /; s/ (shared|master):[0-9]+//g" | sort -s -k5,5
  for line in $(groups | grep -v name=systemd); do
    controller=${line#*:} && controller=${controller%%:*} && group=${line#*:*:}
    while :; do
      for name in memory.max cpu.max memory.limit_in_bytes cpu.cfs_quota_us cpu.cfs_period_us; do
        show "$(realpath -m "/sys/fs/cgroup/$controller$group")/$name" .
      done
      show "$(realpath -m "/sys/fs/cgroup/$controller$group")/memory.stat" hierarchical_memory |
        grep -B1 hierarchical
      [ "$group" != / ] || break
      group=$(dirname "$group")
    done
  done
  true'

# matches_capture NAME COMMAND...: the command runs its further arguments in a cgroup.
matches_capture() {
  local name
  name=$1-$(cgroup_version).txt
  "${@:2}" sh -c "$listing" | sed -E 's/[0-9a-f]{64}/3f9a1c5e7b2d/g' >"$name"
  diff --new-file --unified "/cgroups/$name" "$name" >&3 || is_as_captured=false
}

case_cgroups_are_as_captured() {
  local is_as_captured=true run=(podman run --rm --network host --entrypoint '')
  printf '%s\n' '[Slice]' MemoryMax=3G CPUQuota=100% >/run/systemd/system/data\\x2dplatform.slice
  systemctl daemon-reload
  matches_capture podman "${run[@]}" --memory 2g --cpus 1.5 flink-launcher
  matches_capture podman-unlimited "${run[@]}" flink-launcher
  matches_capture podman-in-slice "${run[@]}" --cgroup-parent 'data\x2dplatform.slice' flink-launcher
  matches_capture systemd-slice in_unit_of_slice
  $is_as_captured
}

# systemd would expand the script's variables.
in_unit_of_slice() {
  systemd-run --quiet --pipe --unit capture --slice 'data\x2dplatform' --property MemoryMax=4G \
    --property CPUQuota=200% sh <<<"$3"
}
