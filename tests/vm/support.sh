# shellcheck shell=bash
# What the guest's cases share.

export HOME=/root USER=root
units=/etc/systemd/system
config=/opt/flink/conf/config.yaml

# The processor is emulated, and Flink's timeouts are for real ones.
patience='pekko.ask.timeout: 300 s
pekko.lookup.timeout: 300 s
pekko.startup-timeout: 300 s
pekko.tcp.timeout: 300 s
heartbeat.timeout: 300 s
client.timeout: 600 s
web.timeout: 600000
env.java.default-opts.all: -XX:TieredStopAtLevel=1'

fail() { echo "$*" >&2 && return 1; }

cgroup_version() { [[ -f /sys/fs/cgroup/cgroup.controllers ]] && echo v2 || echo v1; }

start_afresh() {
  systemctl stop 'flink-*'
  podman rm --all --force --volumes --time 0 >/dev/null
  rm -rf $units/flink-* $units/*.wants/flink-* /var/log/flink/* /opt/flink/usrlib
  find /var/lib/flink -mindepth 1 -delete
  [[ -f shipped.yaml ]] || cp $config shipped.yaml
  cp shipped.yaml $config
  configure "$patience"
  drop_in flink-.service TimeoutStartSec=900
  systemctl reset-failed
  date +%s >since
}

configure() { printf '%s\n' "$@" >>$config; }

# drop_in UNIT LINE...
drop_in() {
  mkdir -p "$units/$1.d"
  printf '%s\n' '[Service]' "${@:2}" >"$units/$1.d/test.conf"
  systemctl daemon-reload
}

# write_unit ROLE ARGUMENT...: in the place of the packaged one.
write_unit() {
  flink-launcher systemd unit "$@" >"$units/flink-$1.service"
  systemctl daemon-reload
}

journal() { journalctl --since "@$(<since)" --output cat --unit "$1"; }

property() { systemctl show --value --property "$2" "$1"; }

# has TEXT COMMAND...: the command's output holds the text, whatever its exit code.
has() {
  local output
  output=$("${@:2}" 2>&1) || true
  [[ $output == *"$1"* ]] || fail "no \"$1\" from ${*:2}: $(tail -n 20 <<<"$output")"
}

lacks() { ! has "$@" 2>/dev/null || fail "\"$1\" from ${*:2}"; }

# prints TEXT COMMAND...: and nothing else.
prints() {
  local output
  output=$("${@:2}")
  [[ $output == "$1" ]] || fail "\"$output\" from ${*:2}, and not \"$1\""
}

# exits CODE TEXT COMMAND...
exits() {
  local output code=0
  output=$("${@:3}" 2>&1) || code=$?
  [[ $code == "$1" && $output == *"$2"* ]] || fail "exit $code from ${*:3}, with: $output"
}

# eventually COMMAND...: the limit only ends a case that has failed.
eventually() {
  local deadline=$((SECONDS + 240))
  until "$@" 2>/dev/null; do
    if ((SECONDS > deadline)); then "$@"; return; fi
    sleep 2
  done
}

# rest PATH FILTER: what the JobManager answers.
rest() { curl --silent --fail --max-time 60 "http://localhost:8081$1" | jq --raw-output "$2"; }

has_slots() { prints "$1" rest /overview '."slots-available"'; }

start_cluster() {
  systemctl start flink-jobmanager flink-taskmanager
  eventually has_slots 1
}

# submit JOB [ARGUMENT]: through REST, which spares a JVM, and sets `job` to its id.
submit() {
  local jar
  jar=$(curl --silent --fail --form "jarfile=@/jobs/$1.jar" http://localhost:8081/jars/upload |
    jq --raw-output .filename)
  job=$(curl --silent --fail --json "{\"programArgsList\": [\"${2:-}\"]}" \
    "http://localhost:8081/jars/${jar##*/}/run" | jq --raw-output .jobid)
}

job_is() { prints "$1" rest "/jobs/$job" .state; }

taskmanager_has_mib() {
  prints $(($1 << 20)) rest /taskmanagers '.taskmanagers[0].memoryConfiguration.totalProcessMemory'
}

# ends_as UNIT STATE CODE: with nothing to follow. A unit that waits to restart is "activating".
ends_as() {
  eventually prints "$2" property "$1" ActiveState
  prints "$3" property "$1" ExecMainStatus
}

runs_anew() { [[ $(property "$1" ActiveState) == active && $(property "$1" MainPID) != "$2" ]]; }

# restarts_after UNIT COMMAND...
restarts_after() {
  local pid
  pid=$(property "$1" MainPID)
  "${@:2}"
  eventually runs_anew "$1" "$pid"
}

# Goes to the report even if the case passes.
note() { echo "        $*" >&3; }
