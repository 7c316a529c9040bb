# The official Flink image, with flink-launcher as its entry point. From the project's folder:
#   docker build --file packaging/Dockerfile --tag flink-launcher:2.2 .
ARG FLINK_IMAGE=flink:2.2

FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cp "$(scripts/build)" /flink-launcher

FROM ${FLINK_IMAGE}
COPY --from=build /flink-launcher /usr/local/bin/flink-launcher
# Native Kubernetes and the operator call the entry point by this path.
COPY packaging/docker-entrypoint.sh /docker-entrypoint.sh

WORKDIR ${FLINK_HOME}
# A start-up cache that root has built is trusted whichever user runs the container.
USER 0:0
RUN flink-launcher install
USER 9999:9999
# Without the shipped sizes, a process follows the container's limit unless you give it a size.
RUN if [ -f conf/flink-conf.yaml ]; then \
      sed -i -E '/^(job|task)manager\.memory\.process\.size:/d' conf/flink-conf.yaml; \
    else \
      bash bin/config-parser-utils.sh conf bin lib \
        -rmKey jobmanager.memory.process.size -rmKey taskmanager.memory.process.size; \
    fi

# So that a command which bypasses the entry point heeds the limit too.
ENV FLINK_LAUNCHER_IN_CONTAINER=true
ENTRYPOINT ["/docker-entrypoint.sh"]
CMD ["help"]
