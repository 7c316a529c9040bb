//! What each failure means, what follows from it, and what to do where no edit can be worked out.

use crate::report::Code::{self, *};

pub struct Kind {
    pub code: Code,
    pub message: &'static str,
    pub help: &'static str,
    /// The failures that follow from it, beside those that follow from any.
    explains: &'static [Code],
}

/// What others see of a process that has ended or stalls.
const LOSS: &[Code] = &[Killed, CancelStuck, CannotRegister, TaskmanagerLost, NoSlots];
const LOSS_AND_CLASSES: &[Code] =
    &[ClassMissing, Killed, CancelStuck, CannotRegister, TaskmanagerLost, NoSlots];
const NO_START: &[Code] = &[CannotRegister, NoSlots];

/// These say that something has happened, and not why. The later, the less they say.
pub const SYMPTOMS: [Code; 5] = [Killed, CannotRegister, TaskmanagerLost, NoSlots, Unknown];

const fn kind(
    code: Code,
    message: &'static str,
    help: &'static str,
    explains: &'static [Code],
) -> Kind {
    Kind { code, message, help, explains }
}

/// Where times do not tell, the first is taken to be the cause.
#[rustfmt::skip]
pub const KINDS: &[Kind] = &[
    kind(CallFiltered, "a filter of system calls has kept the JVM from starting threads; memory is not short",
        "upgrade the container runtime and libseccomp, which must allow clone3", &[ThreadsExhausted, HostMemoryExhausted, JvmRefused]),
    kind(MetaspaceExhausted, "the metaspace has run out",
        "raise jvm-metaspace.size, under taskmanager.memory or jobmanager.memory", LOSS_AND_CLASSES),
    kind(DirectMemoryExhausted, "direct memory has run out",
        "raise taskmanager.memory.task.off-heap.size for a job's use, or framework.off-heap.size for Flink's", LOSS_AND_CLASSES),
    kind(HeapExhausted, "the heap has run out",
        "raise process.size, under taskmanager.memory or jobmanager.memory", LOSS_AND_CLASSES),
    kind(ThreadsExhausted, "the JVM could not start a thread",
        "raise `ulimit -u`, the unit's TasksMax or the container's pids limit, or find what leaks threads; more heap does not help",
        &[HostMemoryExhausted, JvmRefused, Killed, CancelStuck, TaskmanagerLost, NoSlots]),
    kind(HostMemoryExhausted, "the host has refused the JVM its memory",
        "make the process smaller, or free memory on the host; check `ulimit -v`, vm.overcommit_memory and vm.max_map_count",
        &[NativeCrash, JvmRefused, Killed, CannotRegister, TaskmanagerLost, NoSlots]),
    kind(VirtualMemoryKill, "YARN has killed a container for its virtual memory",
        "on the NodeManagers, raise yarn.nodemanager.vmem-pmem-ratio or turn yarn.nodemanager.vmem-check-enabled off", LOSS),
    kind(KilledForMemory, "a process was killed for taking more memory than its limit",
        "raise jvm-overhead.min and .max, which leave room for what the JVM does not count; more heap makes it worse", LOSS),
    kind(NativeCrash, "the JVM has crashed in native code",
        "upgrade the library of that frame, or the JDK if it is libjvm; the hs_err file has the whole stack", LOSS),
    kind(NetworkBuffersExhausted, "a TaskManager has too few network buffers",
        "raise taskmanager.memory.network.min and .max; `flink-launcher size` works out how far", &[NoSlots]),
    kind(ManagedMemoryMissing, "a task has got too little managed memory",
        "raise taskmanager.memory.managed.size, and give every consumer a share in managed.consumer-weights", &[]),
    kind(BadConfig, "Flink has refused its configuration",
        "`flink-launcher check` names the line, with a fix", &[CannotRegister, NoSlots, ClassMissing]),
    kind(JvmRefused, "the JVM has refused its options",
        "correct that option in env.java.opts; `flink-launcher check` names the line", NO_START),
    kind(ClassVersion, "a class was built for a newer Java than runs it",
        "run Flink on that Java, or build the job for this one with `--release`", &[ClassMissing, NoSlots]),
    kind(ModuleNotOpen, "Java has refused access to one of its own packages",
        "add the --add-opens that the message names to env.java.opts.all", &[ClassMissing]),
    kind(FilesystemMissing, "no file system is installed for a path's scheme",
        "copy its jar from opt/ into a folder of its own under plugins/, on every host", &[HadoopMissing, ClassMissing, CannotRegister, NoSlots]),
    kind(HadoopMissing, "Hadoop's classes are not on the class path",
        "export HADOOP_CLASSPATH=$(hadoop classpath)", &[ClassMissing, CannotRegister, NoSlots]),
    kind(OptionTakenForJar, "the client has taken an option for the jar, since it does not know that option",
        "for a -y option, export HADOOP_CLASSPATH=$(hadoop classpath) or use `flink-launcher yarn submit`; else check its spelling", &[]),
    kind(ClassMissing, "a class cannot be found",
        "bundle it in the job's jar, or put its jar into lib/ on every host", NO_START),
    kind(PortInUse, "a port is taken",
        "stop what holds it, or give the process another port or a range", NO_START),
    kind(StateTooLarge, "a checkpoint is larger than the JobManager keeps in its memory",
        "set execution.checkpointing.dir, or state.checkpoints.dir before Flink 1.20, to a shared folder", &[]),
    kind(RpcMessageTooLarge, "a message between Flink's processes is larger than a frame",
        "raise pekko.framesize, or akka.framesize before Flink 1.18, above the size in the message", &[]),
    kind(YarnNoRoom, "YARN has no room for the deployment",
        "free the queue or choose another, ask for less, or raise yarn.scheduler.capacity.maximum-am-resource-percent", &[NoSlots]),
    kind(CancelStuck, "a task did not end when it was cancelled, so its TaskManager has",
        "make the code in the logged stack heed an interrupt; task.cancellation.timeout only buys time", &[Killed, TaskmanagerLost, NoSlots]),
    kind(Killed, "a process was killed or has frozen, and these logs do not tell why",
        "give `diagnose` the host's `dmesg`, `kubectl describe pod` or the NodeManager's log too", &[CannotRegister, TaskmanagerLost, NoSlots]),
    kind(CannotRegister, "a TaskManager cannot register with its JobManager",
        "see that the JobManager runs and can be reached, and that both have the very same jobmanager.rpc.address", &[NoSlots]),
    kind(TaskmanagerLost, "a TaskManager was lost, and these logs do not tell why",
        "give `diagnose` that TaskManager's .log and .out, and its host's `dmesg` or NodeManager's log", &[NoSlots]),
    kind(NoSlots, "a job needs more slots than are free",
        "start more TaskManagers, raise taskmanager.numberOfTaskSlots, or lower the parallelism", &[]),
    kind(Unknown, "a failure of no known kind", "this is its root exception; the stack follows it in the log", &[]),
];

impl Kind {
    pub fn explains(&self, other: Code) -> bool {
        self.explains.contains(&other) || other == Unknown && self.code != Unknown
    }
}
