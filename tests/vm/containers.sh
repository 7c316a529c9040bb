# shellcheck shell=bash disable=SC2154
# The image under podman. The guest has no network, so containers share its loopback.

# container NAME LIMIT [OPTION...] flink-launcher [ARGUMENT...]: as packaging/compose.yaml runs it.
container() {
  podman run --name "$1" --memory "$2" --memory-swap "$2" --network host --read-only \
    --read-only-tmpfs=false --volume /tmp --user 1000650000:0 --passwd=false --cap-drop all \
    --env JOB_MANAGER_RPC_ADDRESS=localhost --env "FLINK_PROPERTIES=$patience
taskmanager.host: localhost
${properties:-}" "${@:3}"
}

case_containers_run_a_job() {
  container jobmanager 900m --detach flink-launcher jobmanager
  container taskmanager 1200m --detach --cpus 1.5 flink-launcher \
    sh -c 'exec /opt/flink/bin/taskmanager.sh start-foreground'
  eventually has_slots 1
  taskmanager_has_mib 1200
  has libjemalloc cat "/proc/$(podman inspect --format '{{.State.Pid}}' taskmanager)/maps"
  has 'Job Runtime' podman exec jobmanager flink run /jobs/SmallJob.jar
  has 'square 25' podman logs taskmanager

  exits 0 'takes 1200 MiB of a 1200 MiB limit' podman exec taskmanager flink-launcher check taskmanager
  exits 0 '/opt/flink/conf/config.yaml (Flink 2.3.0, in a container)' \
    podman exec taskmanager flink-launcher check
  exits 0 'in use' podman exec taskmanager flink-launcher explain taskmanager
  exits 78 'but it has room for 1200 MiB' podman exec taskmanager jobmanager.sh start

  podman stop --time 120 taskmanager jobmanager
  has 'RECEIVED SIGNAL 15' podman logs taskmanager
}

heap_of_1200m=-Xmx260046843

case_every_way_to_a_server_heeds_the_limit() {
  local script=/opt/flink/bin/taskmanager.sh
  has $heap_of_1200m container passed 1200m flink-launcher $script print
  has $heap_of_1200m container bypassed 1200m --entrypoint $script flink-launcher print
  has $heap_of_1200m container direct 1200m --entrypoint flink-launcher flink-launcher taskmanager print
  properties='taskmanager.memory.process.size: 1728m' \
    exits 78 'FLINK_PROPERTIES:10' container larger 1200m --entrypoint sh flink-launcher \
    -c "$script start-foreground"
  properties='taskmanager.memory.process.size: 2500000000' \
    exits 0 TaskManagerRunner container rounded 2384m flink-launcher $script print
  exits 78 'but it has room for 2048 MiB' container both 2g flink-launcher start-cluster.sh
  exits 0 "above this machine's memory" container huge 64g flink-launcher $script print
}

case_one_container_holds_a_cluster_that_fits() {
  container both 4g --detach flink-launcher \
    sh -c 'jobmanager.sh start --timeout 600 && exec taskmanager.sh start-foreground'
  eventually has_slots 1
  taskmanager_has_mib 1728
}

case_a_read_only_container_fetches_its_job() {
  container application 900m --detach flink-launcher standalone-job --jars file:///jobs/SmallJob.jar
  container taskmanager 1200m --detach flink-launcher taskmanager
  prints 0 timeout 900 podman wait application
  has 'square 25' podman logs taskmanager
}

# The state must outgrow managed memory, and the whole heap is resident.
case_a_rocksdb_load_stays_within_2_gib() {
  local pid deadline=$((SECONDS + 2400)) properties='state.backend.type: rocksdb
execution.checkpointing.incremental: true
execution.checkpointing.interval: 60 s
execution.checkpointing.unaligned.enabled: true
execution.checkpointing.dir: file:///checkpoints
restart-strategy.type: none
taskmanager.numberOfTaskSlots: 2
parallelism.default: 2
env.java.opts.taskmanager: -XX:+AlwaysPreTouch'
  install -d -m 777 /var/checkpoints
  container jobmanager 900m --detach --volume /var/checkpoints:/checkpoints flink-launcher jobmanager
  container taskmanager 2g --detach --volume /var/checkpoints:/checkpoints flink-launcher taskmanager
  eventually has_slots 2
  submit HeavyStateJob
  pid=$(podman inspect --format '{{.State.Pid}}' taskmanager)
  until [[ $(rest "/jobs/$job/checkpoints" '.latest.completed.state_size > pow(2; 30)') == true ]]; do
    [[ -d /proc/$pid ]] || fail 'the TaskManager has ended'
    ((SECONDS < deadline)) || fail 'the state has not reached 1 GiB'
    sleep 20
  done
  job_is RUNNING
  note "$(grep VmHWM "/proc/$pid/status") with" \
    "$(rest "/jobs/$job/checkpoints" '.latest.completed.state_size / pow(2; 20) | floor') MiB of state"
  rm -r /var/checkpoints
}
