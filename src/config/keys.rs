//! Every key that bears on a launch.

use crate::{
    release::{Feature, Release},
    role::{Manager, Mode, Role},
};

#[derive(Debug, PartialEq)]
pub struct Key {
    pub name: &'static str,
    /// Deprecated spellings that Flink falls back to, in order.
    pub old_names: &'static [&'static str],
}

impl Key {
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.name).chain(self.old_names.iter().copied())
    }
}

macro_rules! keys {
    ($($constant:ident = $name:literal $(or $old:literal)*;)*) => {
        $(pub const $constant: &Key = &Key { name: $name, old_names: &[$($old),*] };)*
        pub const ALL: &[&Key] = &[$($constant),*];
    };
}

keys! {
    TM_PROCESS = "taskmanager.memory.process.size";
    TM_FLINK = "taskmanager.memory.flink.size";
    TM_FRAMEWORK_HEAP = "taskmanager.memory.framework.heap.size";
    TM_FRAMEWORK_OFF_HEAP = "taskmanager.memory.framework.off-heap.size";
    TM_TASK_HEAP = "taskmanager.memory.task.heap.size";
    TM_TASK_OFF_HEAP = "taskmanager.memory.task.off-heap.size";
    TM_MANAGED = "taskmanager.memory.managed.size" or "taskmanager.memory.size";
    TM_MANAGED_FRACTION = "taskmanager.memory.managed.fraction";
    TM_NETWORK_MIN = "taskmanager.memory.network.min" or "taskmanager.network.memory.min";
    TM_NETWORK_MAX = "taskmanager.memory.network.max" or "taskmanager.network.memory.max";
    TM_NETWORK_FRACTION = "taskmanager.memory.network.fraction" or "taskmanager.network.memory.fraction";
    TM_NETWORK_BUFFERS = "taskmanager.network.numberOfBuffers";
    TM_SEGMENT_SIZE = "taskmanager.memory.segment-size";
    TM_METASPACE = "taskmanager.memory.jvm-metaspace.size";
    TM_OVERHEAD_MIN = "taskmanager.memory.jvm-overhead.min";
    TM_OVERHEAD_MAX = "taskmanager.memory.jvm-overhead.max";
    TM_OVERHEAD_FRACTION = "taskmanager.memory.jvm-overhead.fraction";
    TM_OLD_HEAP = "taskmanager.heap.size";
    TM_OLD_HEAP_MB = "taskmanager.heap.mb";
    TM_SLOTS = "taskmanager.numberOfTaskSlots";
    TM_CORES = "taskmanager.cpu.cores";
    TM_NUMA = "taskmanager.compute.numa";
    EXTERNAL_RESOURCES = "external-resources";

    JM_PROCESS = "jobmanager.memory.process.size";
    JM_FLINK = "jobmanager.memory.flink.size";
    JM_HEAP = "jobmanager.memory.heap.size";
    JM_OFF_HEAP = "jobmanager.memory.off-heap.size";
    JM_LIMIT_DIRECT = "jobmanager.memory.enable-jvm-direct-memory-limit";
    JM_METASPACE = "jobmanager.memory.jvm-metaspace.size";
    JM_OVERHEAD_MIN = "jobmanager.memory.jvm-overhead.min";
    JM_OVERHEAD_MAX = "jobmanager.memory.jvm-overhead.max";
    JM_OVERHEAD_FRACTION = "jobmanager.memory.jvm-overhead.fraction";
    JM_OLD_HEAP = "jobmanager.heap.size";
    JM_OLD_HEAP_MB = "jobmanager.heap.mb";

    JAVA_HOME = "env.java.home";
    OPTS = "env.java.opts";
    OPTS_ALL = "env.java.opts.all";
    OPTS_TM = "env.java.opts.taskmanager";
    OPTS_JM = "env.java.opts.jobmanager";
    OPTS_HISTORY_SERVER = "env.java.opts.historyserver";
    OPTS_SQL_GATEWAY = "env.java.opts.sql-gateway";
    OPTS_CLIENT = "env.java.opts.client";
    DEFAULT_OPTS_ALL = "env.java.default-opts.all";
    DEFAULT_OPTS_TM = "env.java.default-opts.taskmanager";
    DEFAULT_OPTS_JM = "env.java.default-opts.jobmanager";
    PID_DIR = "env.pid.dir";
    LOG_DIR = "env.log.dir";
    LOG_MAX = "env.log.max";
    LOG_LEVEL = "env.log.level";
    REDIRECT_OUTPUT = "env.stdout-err.redirect-to-file";
    HADOOP_CONF_DIR = "env.hadoop.conf.dir";
    YARN_CONF_DIR = "env.yarn.conf.dir";
    HBASE_CONF_DIR = "env.hbase.conf.dir";
    SSH_OPTS = "env.ssh.opts";

    NETTY_ALLOCATOR = "launcher.netty.allocator";
    NETTY_REFLECTION = "launcher.netty.reflection";
    CONTAINER_MEMORY = "launcher.container.memory";
    CONTAINER_HEADROOM = "launcher.container.headroom";
}

// These tell where a cluster's parts are, and change no command.
pub const REST_PORT: &Key = &Key { name: "rest.port", old_names: &["web.port"] };
pub const REST_BIND_PORT: &Key = &Key { name: "rest.bind-port", old_names: &[] };
pub const HISTORY_SERVER_PORT: &Key = &Key { name: "historyserver.web.port", old_names: &[] };
pub const DATA_PORT: &Key = &Key { name: "taskmanager.data.port", old_names: &[] };
pub const DATA_BIND_PORT: &Key = &Key { name: "taskmanager.data.bind-port", old_names: &[] };
pub const SHUFFLE_SERVICE: &Key = &Key { name: "shuffle-service-factory.class", old_names: &[] };
pub const GATEWAY_ENDPOINTS: &Key = &Key { name: "sql-gateway.endpoint.type", old_names: &[] };
pub const GATEWAY_PORT: &Key = &Key { name: "sql-gateway.endpoint.rest.port", old_names: &[] };
pub const GATEWAY_BIND_PORT: &Key =
    &Key { name: "sql-gateway.endpoint.rest.bind-port", old_names: &[] };
pub const HIGH_AVAILABILITY: &Key =
    &Key { name: "high-availability", old_names: &["recovery.mode"] };
pub const HIGH_AVAILABILITY_TYPE: &Key =
    &Key { name: "high-availability.type", old_names: &["high-availability", "recovery.mode"] };

pub const ZOOKEEPER_HEAP: &Key = &Key { name: "zookeeper.heap.mb", old_names: &[] };

pub fn high_availability(release: Release) -> &'static Key {
    if release.has(Feature::HighAvailabilityTypeKey) {
        HIGH_AVAILABILITY_TYPE
    } else {
        HIGH_AVAILABILITY
    }
}

/// Whether it changes the command of a server in this role.
pub fn bears_on_launch_of(name: &str, role: Role) -> bool {
    let names = |word: &str| name.split('.').any(|part| part == word);
    let is_own = if names("taskmanager") || name == EXTERNAL_RESOURCES.name {
        role.manager() == Some(Manager::TaskManager)
    } else if names("jobmanager") {
        role.manager() == Some(Manager::JobManager)
    } else if names("launcher") {
        role.manager().is_some()
    } else if names("historyserver") || names("sql-gateway") || names("client") {
        names(role.service())
    } else {
        name != SSH_OPTS.name
    };
    is_own && bears_on_launch(name)
}

pub fn bears_on_launch(name: &str) -> bool {
    ALL.iter().any(|key| key.names().any(|known| known == name))
}

/// Whether the launcher alone acts on it, so that the JVM need not be told.
pub fn is_for_launcher(name: &str) -> bool {
    name.starts_with("env.") || name.starts_with("launcher.")
}

pub fn holds_jvm_options(name: &str) -> bool {
    name.starts_with(OPTS.name) || name.starts_with("env.java.default-opts")
}

/// The keys that both memory models have, each under its own prefix.
pub struct ProcessKeys {
    pub process: &'static Key,
    pub flink: &'static Key,
    pub metaspace: &'static Key,
    pub overhead_min: &'static Key,
    pub overhead_max: &'static Key,
    pub overhead_fraction: &'static Key,
    pub old_heap: &'static Key,
    pub old_heap_mb: &'static Key,
    /// Stands in for `old_heap`, and wins over it.
    pub old_heap_variable: &'static str,
    pub shipped_process_size: &'static str,
}

/// The key that the heap keys of Flink 1.9 stand in for.
pub fn heir_of_old_heap(manager: Manager, mode: Mode) -> &'static Key {
    match (manager, mode) {
        (_, Mode::Yarn) => of(manager).process,
        (Manager::TaskManager, _) => TM_FLINK,
        (Manager::JobManager, _) => JM_HEAP,
    }
}

pub const fn of(manager: Manager) -> &'static ProcessKeys {
    match manager {
        Manager::TaskManager => &ProcessKeys {
            process: TM_PROCESS,
            flink: TM_FLINK,
            metaspace: TM_METASPACE,
            overhead_min: TM_OVERHEAD_MIN,
            overhead_max: TM_OVERHEAD_MAX,
            overhead_fraction: TM_OVERHEAD_FRACTION,
            old_heap: TM_OLD_HEAP,
            old_heap_mb: TM_OLD_HEAP_MB,
            old_heap_variable: "FLINK_TM_HEAP",
            shipped_process_size: "1728m",
        },
        Manager::JobManager => &ProcessKeys {
            process: JM_PROCESS,
            flink: JM_FLINK,
            metaspace: JM_METASPACE,
            overhead_min: JM_OVERHEAD_MIN,
            overhead_max: JM_OVERHEAD_MAX,
            overhead_fraction: JM_OVERHEAD_FRACTION,
            old_heap: JM_OLD_HEAP,
            old_heap_mb: JM_OLD_HEAP_MB,
            old_heap_variable: "FLINK_JM_HEAP",
            shipped_process_size: "1600m",
        },
    }
}
