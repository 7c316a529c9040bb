# shellcheck shell=bash disable=SC2154
# The units under a real systemd. Root owns Flink, and /opt/flink is a link.

jobmanager=flink-jobmanager.service
taskmanager=flink-taskmanager.service
application=flink-standalone-job.service

as_flink() { setpriv --reuid flink --regid flink --clear-groups env USER=flink "$@"; }

taskmanager_stdout() {
  curl --silent "http://localhost:8081/taskmanagers/$(rest /taskmanagers '.taskmanagers[0].id')/stdout"
}

the_verbs_see_the_units() {
  local pid
  pid=$(property $taskmanager MainPID)
  prints java cat "/proc/$pid/comm"
  exits 0 "(pid $pid in $taskmanager)" flink-launcher taskmanager status
  exits 0 "(pid $pid in $taskmanager)" as_flink flink-launcher taskmanager status
  exits 0 "  $jobmanager  " flink-launcher cluster status
  exits 0 'registered, ' flink-launcher status --check
  exits 1 "systemctl stop $taskmanager" /opt/flink/bin/taskmanager.sh stop
  exits 1 "systemctl stop $taskmanager" as_flink flink-launcher taskmanager stop-all
  exits 1 "systemctl stop $jobmanager" /opt/flink/bin/stop-cluster.sh
  exits 0 "systemctl restart $jobmanager" /opt/flink/bin/start-cluster.sh
  exits 0 "\"unit\": \"$taskmanager\"" env FLINK_LAUNCHER_MEMBER=0:1 flink-launcher --json taskmanager start
  prints 2 pgrep --count java
}

case_a_session_cluster_serves() {
  systemctl enable --quiet $jobmanager $taskmanager
  start_cluster
  the_verbs_see_the_units
  prints infinity property $taskmanager TasksMax

  submit SmallJob
  eventually job_is FINISHED
  has 'square 25' taskmanager_stdout
  lacks INFO taskmanager_stdout
  has 'Successful registration' journal $taskmanager
  has 'Successful registration' cat /var/log/flink/*taskexecutor*.log

  submit Mischief slow-stop
  eventually job_is FINISHED
  systemctl stop $taskmanager $jobmanager
  ends_as $taskmanager inactive 239
  prints inactive property $jobmanager ActiveState
  exits 3 'not running' flink-launcher cluster status
}

# refuses UNIT TEXT
refuses() {
  systemctl start "$1" 2>/dev/null && fail "$1 has started"
  ends_as "$1" failed 78
  eventually has "$2" journal "$1"
}

case_faults_that_cannot_pass_do_not_loop() {
  refuses flink-history-server historyserver.archive.fs.dir
  refuses flink-sql-gateway sql-gateway.endpoint.rest.address
  refuses $application 'has no job to run'
  mkdir -p /var/empty
  drop_in flink-sql-gateway.service Environment=FLINK_OPT_DIR=/var/empty
  refuses flink-sql-gateway 'there is no flink-sql-gateway'
  drop_in $jobmanager ExecStart= 'ExecStart=/usr/bin/flink-launcher jobmanager start-forground'
  refuses $jobmanager start-forground

  configure 'env.java.opts.taskmanager: -Xss1mb'
  refuses $taskmanager 'the JVM refuses its options'
  sed -i 's/-Xss1mb/-javaagent:\/opt\/gone.jar/' "$config"
  refuses $taskmanager 'JAR manifest missing'
  configure 'taskmanager.memory.process.size: 4Gi'
  refuses $taskmanager 4g

  drop_in $jobmanager ExecStart= ExecStart=/usr/bin/gone
  systemctl start $jobmanager 2>/dev/null || true
  ends_as $jobmanager failed 203
}

case_a_kill_or_a_fatal_error_is_followed_by_a_restart() {
  configure 'restart-strategy.type: none'
  start_cluster
  restarts_after $taskmanager submit Mischief fatal
  has 'FATAL: Thread' journal $taskmanager
  restarts_after $taskmanager systemctl kill --signal KILL $taskmanager
  restarts_after $jobmanager systemctl kill --signal KILL $jobmanager
  # Only a signal from outside can end it well without a stop.
  systemctl kill --signal TERM $jobmanager
  eventually prints inactive property $jobmanager ActiveState
}

case_a_taskmanager_waits_for_its_jobmanager() {
  configure 'taskmanager.registration.timeout: 20 s'
  systemctl start $taskmanager
  restarts_after $taskmanager true
  has 'status=1/FAILURE' journal $taskmanager
  start_cluster
}

case_a_rocksdb_job_checkpoints_under_a_home_folder() {
  install -d -o flink '/home/my étl 100%'
  configure 'state.backend.type: rocksdb' 'execution.checkpointing.interval: 5 s' \
    'execution.checkpointing.unaligned.enabled: true' 'execution.checkpointing.incremental: true' \
    'execution.checkpointing.dir: file:///home/my étl 100%/checkpoints'
  drop_in flink-.service TimeoutStartSec=900 Environment=LANG=C.UTF-8
  write_unit jobmanager
  write_unit taskmanager
  start_cluster
  submit HeavyStateJob
  eventually prints true rest "/jobs/$job/checkpoints" '.counts.completed > 1'
  has _metadata find /home
  lacks 'cannot write' journal 'flink-*'
}

case_memory_max_sizes_the_jvm_and_an_oom_kill_restarts_it() {
  configure 'restart-strategy.type: none'
  write_unit taskmanager --memory-max 1200m
  start_cluster
  taskmanager_has_mib 1200
  restarts_after $taskmanager submit Mischief leak
  has 'Memory cgroup out of memory' dmesg
  dmesg | exits 0 '[killed-for-memory]' flink-launcher diagnose -
  prints killed-for-memory jq --raw-output '.findings[0].code' < <(flink-launcher --json diagnose)

  exits 78 'this machine has only' flink-launcher systemd unit taskmanager --memory-max 64g
  systemctl stop $taskmanager
  write_unit taskmanager --memory-max 64g --launcher /usr/bin/flink-launcher
  refuses $taskmanager "above this machine's memory"
}

case_an_application_runs_once() {
  install -D -m 644 -t /opt/flink/usrlib /jobs/SmallJob.jar
  systemctl enable --quiet --now $application $taskmanager
  ends_as $application inactive 0
  has 'square 25' cat /var/log/flink/*.out

  # A TaskManager that knew the last JobManager would take minutes to find the next.
  systemctl stop $taskmanager
  rm -r /opt/flink/usrlib
  local fetched=/var/lib/flink/artifacts/$application/Mischief.jar
  as_flink install -D /jobs/SmallJob.jar $fetched
  write_unit standalone-job --jars file:///jobs/Mischief.jar -D restart-strategy.type=none fail
  systemctl start $application $taskmanager
  ends_as $application failed 163
  cmp /jobs/Mischief.jar $fetched
  systemctl stop $taskmanager

  write_unit standalone-job --job-classname Misspelt
  refuses $application "no jar holds the job's class Misspelt"
}

has_started_times() { (($(journal "$1" | grep -c 'as a console application' || true) >= $2)); }

case_a_fatal_error_of_a_jobmanager_is_followed_by_a_restart() {
  write_unit standalone-job --jars file:///jobs/Mischief.jar --job-classname Mischief \
    fatal-in-jobmanager
  systemctl start --no-block $application
  eventually has_started_times $application 2
  has 'status=2/' journal $application
}

case_the_history_server_and_the_gateway_serve() {
  configure 'jobmanager.archive.fs.dir: file:///var/lib/flink/archive' \
    'historyserver.archive.fs.dir: file:///var/lib/flink/archive' \
    'historyserver.web.address: localhost' 'sql-gateway.endpoint.rest.address: localhost'
  start_cluster
  submit SmallJob
  eventually job_is FINISHED
  systemctl stop $taskmanager $jobmanager
  systemctl start flink-history-server flink-sql-gateway
  eventually has 'small job' curl --silent http://localhost:8082/jobs/overview
  has sessionHandle curl --silent --json '{}' http://localhost:8083/v1/sessions
  systemctl stop flink-history-server flink-sql-gateway
  prints '' systemctl --failed --no-legend
}

case_logs_go_where_the_configuration_says() {
  install -d -o flink /srv/logs /usr/local/flink/log
  configure 'env.log.dir: /srv/logs'
  systemctl start $jobmanager
  has 'Rest endpoint listening' cat /srv/logs/*.log

  sed -i 's|/srv/logs|/usr/local/flink/log|' "$config"
  systemctl restart $jobmanager
  has 'ReadWritePaths=/usr/local/flink/log' journal $jobmanager
  has 'Rest endpoint listening' cat /var/log/flink/*.log

  write_unit jobmanager
  systemctl restart $jobmanager
  has 'Rest endpoint listening' cat /usr/local/flink/log/*.log
}

case_a_unit_outlasts_an_upgrade_and_a_closed_home() {
  install -D /usr/bin/flink-launcher /root/.cargo/bin/flink-launcher
  PATH=/opt/flink/bin:$PATH /root/.cargo/bin/flink-launcher systemd unit jobmanager >"$units/$jobmanager"
  systemctl daemon-reload
  cp -al /opt/flink/ /opt/flink-next
  trap 'ln -sfn flink-2.3.0 /opt/flink' EXIT
  systemctl start $jobmanager
  ln -sfn flink-next /opt/flink
  has "is in $jobmanager, but runs another Flink" flink-launcher jobmanager status
  systemctl restart $jobmanager
  has /opt/flink-next/lib/ pgrep --list-full java
}

case_instances_and_the_forms_for_an_older_systemd_or_launcher_run() {
  cp jobmanager-0.1.0.service "$units/$jobmanager"
  rm -r /var/lib/flink /var/log/flink
  write_unit taskmanager --systemd-version 219 --memory-max 1100m
  systemctl start $taskmanager
  prints /var/lib/flink readlink "/proc/$(property $taskmanager MainPID)/cwd"
  has 'a process size of 1100 MiB' journal $taskmanager
  systemctl start $jobmanager flink-taskmanager@a
  eventually has_slots 2
  exits 0 "in $jobmanager" flink-launcher jobmanager status
  exits 0 'in flink-taskmanager@a.service' flink-launcher taskmanager status
}

case_a_unit_of_the_users_own_can_stop_with_the_script() {
  printf '%s\n' '[Service]' User=flink Environment=FLINK_LOG_DIR=/var/log/flink \
    'ExecStart=/opt/flink/bin/jobmanager.sh start-foreground' \
    'ExecStop=/opt/flink/bin/jobmanager.sh stop' 'SuccessExitStatus=143 239' \
    >"$units/flink-own.service"
  systemctl daemon-reload
  systemctl start flink-own
  eventually has_slots 0
  systemctl stop flink-own
  has 'Stopping jobmanager daemon' journal flink-own
  prints inactive property flink-own ActiveState
}

case_a_reboot_and_a_new_package_leave_the_cluster_running() {
  if [[ ! -f rebooted ]]; then
    systemctl enable --quiet $jobmanager $taskmanager
    start_cluster
    touch rebooted
    systemctl reboot
    sleep infinity
  fi
  eventually has_slots 1
  local pid
  pid=$(property $taskmanager MainPID)
  dpkg --install /root/flink-launcher.deb
  prints "$pid" property $taskmanager MainPID
  lacks 'Failed with result' journal 'flink-*'
}
