# A session cluster whose processes take their sizes from the memory limits below.
#   docker compose --file packaging/compose.yaml up --build --scale taskmanager=2
name: flink

x-flink: &flink
  build:
    context: ..
    dockerfile: packaging/Dockerfile
  read_only: true
  # A volume, since a tmpfs would count Flink's working files against the memory limit.
  volumes: [/tmp]
  environment:
    FLINK_PROPERTIES: |
      jobmanager.rpc.address: jobmanager
      taskmanager.numberOfTaskSlots: 2

services:
  jobmanager:
    <<: *flink
    command: [jobmanager]
    mem_limit: 1g
    # Whoever reaches this port can run code in the cluster.
    ports: ["127.0.0.1:8081:8081"]
  taskmanager:
    <<: *flink
    command: [taskmanager]
    depends_on: [jobmanager]
    mem_limit: 2g
    cpus: 2
