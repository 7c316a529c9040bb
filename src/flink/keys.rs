//! Every key that the launcher reads.

use super::{Feature, Manager, Mode, Release, Role};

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

    pub fn has_name(&self, name: &str) -> bool {
        self.names().any(|known| known == name)
    }
}

macro_rules! keys {
    ($(#[$doc:meta])* $group:ident: $($constant:ident = $name:literal $(or $old:literal)*;)*) => {
        $(pub const $constant: &Key = &Key { name: $name, old_names: &[$($old),*] };)*
        $(#[$doc])*
        pub const $group: &[&Key] = &[$($constant),*];
    };
}

keys! {
    /// These change the command that starts a JVM.
    OF_LAUNCH:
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

keys! {
    /// These tell what a process will be asked to do, and what it asks of YARN.
    OF_WORKLOAD:
    PARALLELISM = "parallelism.default";
    RUNTIME_MODE = "execution.runtime-mode";
    STATE_BACKEND = "state.backend";
    STATE_BACKEND_TYPE = "state.backend.type" or "state.backend";
    BATCH_READ_POOL = "taskmanager.memory.framework.off-heap.batch-shuffle.size";
    NETTY_ARENAS = "taskmanager.network.netty.num-arenas" or "taskmanager.net.num-arenas";
    YARN_VCORES = "yarn.containers.vcores";
    YARN_MASTER_VCORES = "yarn.appmaster.vcores";
}

keys! {
    /// These tell where a cluster's parts are.
    OF_CLUSTER:
    RPC_ADDRESS = "jobmanager.rpc.address";
    REST_PORT = "rest.port" or "web.port";
    REST_BIND_PORT = "rest.bind-port";
    HISTORY_SERVER_PORT = "historyserver.web.port";
    HISTORY_SERVER_ARCHIVES = "historyserver.archive.fs.dir";
    DATA_PORT = "taskmanager.data.port";
    DATA_BIND_PORT = "taskmanager.data.bind-port";
    SHUFFLE_SERVICE = "shuffle-service-factory.class";
    GATEWAY_ENDPOINTS = "sql-gateway.endpoint.type";
    GATEWAY_ADDRESS = "sql-gateway.endpoint.rest.address";
    GATEWAY_PORT = "sql-gateway.endpoint.rest.port";
    GATEWAY_BIND_PORT = "sql-gateway.endpoint.rest.bind-port";
    HIGH_AVAILABILITY = "high-availability" or "recovery.mode";
    HIGH_AVAILABILITY_TYPE = "high-availability.type" or "high-availability" or "recovery.mode";
    ZOOKEEPER_HEAP = "zookeeper.heap.mb";
    ARTIFACTS_DIR = "user.artifacts.base-dir";
    CLASSPATHS = "pipeline.classpaths";
    EXECUTION_TARGET = "execution.target";
    YARN_APPLICATION_ID = "yarn.application.id";
    HA_CLUSTER_ID = "high-availability.cluster-id" or "high-availability.zookeeper.path.namespace";
    REST_TLS = "security.ssl.rest.enabled" or "security.ssl.enabled";
}

keys! {
    /// These tell where state is kept, and how a job recovers.
    OF_RECOVERY:
    CHECKPOINT_INTERVAL = "execution.checkpointing.interval";
    CHECKPOINTS_DIR = "execution.checkpointing.dir" or "state.checkpoints.dir" or "state.backend.fs.checkpointdir";
    CHECKPOINT_STORAGE = "execution.checkpointing.storage" or "state.checkpoint-storage";
    RESTART_STRATEGY = "restart-strategy.type" or "restart-strategy";
    HA_QUORUM = "high-availability.zookeeper.quorum" or "recovery.zookeeper.quorum";
    HA_STORAGE = "high-availability.storageDir" or "high-availability.zookeeper.storageDir" or "recovery.zookeeper.storageDir";
}

/// Together these name every address that a JobManager or a TaskManager listens on or connects to.
pub const ADDRESSES: [&str; 6] = [
    RPC_ADDRESS.name,
    "jobmanager.bind-host",
    "taskmanager.host",
    "taskmanager.bind-host",
    "rest.address",
    "rest.bind-address",
];

/// The keys, old names among them, whose folders a server writes to.
pub const OF_WRITTEN_FOLDERS: &[&str] = &[
    LOG_DIR.name,
    ARTIFACTS_DIR.name,
    CHECKPOINTS_DIR.name,
    HISTORY_SERVER_ARCHIVES.name,
    "application-result-store.storage-path",
    "blob.storage.directory",
    "dstl.dfs.base-path",
    "execution.checkpointing.local-backup.dirs",
    "execution.checkpointing.savepoint-dir",
    "high-availability.storageDir",
    "historyserver.web.tmpdir",
    "io.tmp.dirs",
    "job-result-store.storage-path",
    "jobmanager.archive.fs.dir",
    "jobmanager.web.tmpdir",
    "jobmanager.web.upload.dir",
    "process.jobmanager.working-dir",
    "process.taskmanager.working-dir",
    "process.working-dir",
    "rest.profiling.dir",
    "state.backend.forst.cache.dir",
    "state.backend.forst.local-dir",
    "state.backend.forst.log.dir",
    "state.backend.forst.primary-dir",
    "state.backend.fs.checkpointdir",
    "state.backend.rocksdb.localdir",
    "state.backend.rocksdb.log.dir",
    "state.changelog.dstl.dfs.base-path",
    "state.checkpoints.dir",
    "state.savepoints.dir",
    "table.resources.download-dir",
    "taskmanager.state.local.root-dirs",
    "taskmanager.tmp.dirs",
    "web.tmpdir",
    "web.upload.dir",
];

pub fn state_backend(release: Release) -> &'static Key {
    if release.has(Feature::StateBackendTypeKey) { STATE_BACKEND_TYPE } else { STATE_BACKEND }
}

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
    OF_LAUNCH.iter().any(|key| key.has_name(name))
}

/// Whether `deploy::evaluate` reads it.
pub fn bears_on_evaluation(name: &str) -> bool {
    bears_on_launch(name)
        || OF_WORKLOAD.iter().any(|key| key.has_name(name))
        || ["external-resource.", "containerized."].iter().any(|start| name.starts_with(start))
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
    /// The heap that jobs get.
    pub heap: &'static Key,
    /// The off-heap memory that jobs get.
    pub off_heap: &'static Key,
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

impl ProcessKeys {
    /// The sizes that determine each other, and the whole process with them.
    pub fn totals(&self) -> [&'static Key; 5] {
        [self.process, self.flink, self.heap, self.old_heap, self.old_heap_mb]
    }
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
            heap: TM_TASK_HEAP,
            off_heap: TM_TASK_OFF_HEAP,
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
            heap: JM_HEAP,
            off_heap: JM_OFF_HEAP,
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
