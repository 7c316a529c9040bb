//! The words by which each failure is known. A new one is a row here, and a recording or an excerpt
//! in `tests/failures/`.

use super::spot::Spot;
use crate::report::Code::{self, *};

/// What must hold beside the words.
#[derive(Clone, Copy)]
pub enum When {
    Always,
    /// Its line holds one of these.
    Line(&'static [&'static str]),
    /// Its log entry does.
    Entry(&'static [&'static str]),
    Test(fn(&Spot) -> bool),
}

use When::*;

/// Why a job fails when a TaskManager gets TERM, as it first does in YARN's kill for memory.
pub const STOPPED: &str = "The TaskExecutor is shutting down";

/// A blank stands for any gap, since pasted text is wrapped. Of two that start alike, the first wins.
#[rustfmt::skip]
pub const SIGNATURES: &[(Code, &str, When)] = &[
    (MetaspaceExhausted, "OutOfMemoryError: Metaspace", Always),
    (MetaspaceExhausted, "OutOfMemoryError: Compressed class space", Always),
    (MetaspaceExhausted, "metaspace out-of-memory error has occurred", Always),
    (DirectMemoryExhausted, "OutOfMemoryError: Direct buffer", Always),
    (DirectMemoryExhausted, "OutOfMemoryError: Cannot reserve", Always),
    (DirectMemoryExhausted, "OutOfMemoryError: Could not allocate enough memory segments", Always),
    (DirectMemoryExhausted, "OutOfMemoryError: Can't allocate enough direct buffer", Always),
    (DirectMemoryExhausted, "OutOfDirectMemoryError:", Always),
    (DirectMemoryExhausted, "byte(s) of direct memory", Always),
    (DirectMemoryExhausted, "bytes of direct buffer memory", Always),
    (DirectMemoryExhausted, "Direct buffer memory", Always),
    (DirectMemoryExhausted, "direct out-of-memory error has occurred", Always),
    (ThreadsExhausted, "OutOfMemoryError: unable to create", Always),
    (ThreadsExhausted, "unable to create native thread", Always),
    (ThreadsExhausted, "unable to create new native thread", Always),
    (ThreadsExhausted, "pthread_create failed (EAGAIN)", Always),
    (CallFiltered, "pthread_create failed (EPERM)", Always),
    (ThreadsExhausted, "Cannot create GC thread", Always),
    (ThreadsExhausted, "Cannot create worker GC thread", Always),
    (HostMemoryExhausted, "OutOfMemoryError: Map failed", Always),
    (HostMemoryExhausted, "OutOfMemoryError: Unable to allocate", Always),
    (HostMemoryExhausted, "Native memory allocation (m", Always),
    (HostMemoryExhausted, "os::commit_memory(", Line(&["failed"])),
    (HostMemoryExhausted, "Could not reserve enough space for", Always),
    (HostMemoryExhausted, "There is insufficient memory for the Java Runtime", Test(|spot| !spot.is_near(&["GC thread"]))),
    (ManagedMemoryMissing, "OutOfMemoryError: Could not allocate", Entry(&["UnsafeMemoryBudget", "MemoryManager"])),
    (HeapExhausted, "OutOfMemoryError: Java heap space", Always),
    (HeapExhausted, "GC overhead limit exceeded", Always),
    (HeapExhausted, "OutOfMemoryError", Test(is_bare_error)),
    (HeapExhausted, "Pause Full", Test(frees_nothing)),
    (HeapExhausted, "[Full GC", Test(frees_nothing)),

    (NetworkBuffersExhausted, "Insufficient number of network buffers", Always),
    (NetworkBuffersExhausted, "Timeout triggered when requesting exclusive buffers", Always),
    (NetworkBuffersExhausted, "Too few sort buffers", Always),
    (ManagedMemoryMissing, "fraction of memory to allocate should not be 0", Always),
    (ManagedMemoryMissing, "MemoryAllocationException:", Always),
    (ManagedMemoryMissing, "MemoryReservationException:", Always),
    (ManagedMemoryMissing, "Failed to acquire shared cache resource for", Test(lacks_managed_memory)),
    (ManagedMemoryMissing, "Too few memory segments provided", Always),
    (ManagedMemoryMissing, "Too little memory provided to sorter", Always),
    (ManagedMemoryMissing, "managed memory fraction for Python worker process must be", Always),

    (VirtualMemoryKill, "beyond virtual memory limits", Always),
    (VirtualMemoryKill, "beyond the 'VIRTUAL' memory limit", Always),
    (VirtualMemoryKill, "exitCode: -103", Always),
    (KilledForMemory, "beyond physical memory limits", Always),
    (KilledForMemory, "beyond the 'PHYSICAL' memory limit", Always),
    (KilledForMemory, "exitCode: -104", Always),
    (KilledForMemory, "OOMKilled", Test(|spot| !spot.line_has(&["OOMKilled\": false", "OOMKilled\":false", "OOMKilled: false", "OOMKilled=false"]))),
    (KilledForMemory, "Killed process", Line(&["(java)"])),
    (KilledForMemory, "Kill process", Line(&["(java)"])),
    (KilledForMemory, "killed by the OOM killer", Always),
    (KilledForMemory, "result 'oom-kill'", Always),
    (Killed, "status=9/KILL", Always),
    (Killed, "137", Test(is_exit_code)),

    (NativeCrash, "A fatal error has been detected by the Java Runtime", Always),
    (NativeCrash, "Problematic frame:", Always),
    (NativeCrash, "Native frames: (J=", Test(|spot| !spot.is_near(&["insufficient memory"]))),

    (BadConfig, "IllegalConfigurationException:", Always),
    (BadConfig, "Could not parse value '", Always),
    (BadConfig, "Error parsing YAML configuration", Always),
    (BadConfig, "Failed to parse YAML configuration", Always),
    (BadConfig, "ConfigurationException: Could not", Always),
    (BadConfig, "Could not get JVM parameters", Always),
    (BadConfig, "ClassCastException:", Entry(&["YamlParserUtils", "convertConfigToWritableLines"])),
    (JvmRefused, "Unrecognized VM option", Always),
    (JvmRefused, "Unrecognized option:", Test(|spot| spot.is_near(&["Java Virtual Machine"]))),
    (JvmRefused, "Improperly specified VM option", Always),
    (JvmRefused, "Multiple garbage collectors selected", Always),
    (JvmRefused, "Conflicting collector combinations", Always),
    (JvmRefused, "Error opening zip file or JAR manifest missing", Always),
    (JvmRefused, "Could not find agent library", Always),
    (JvmRefused, "Error opening log file", Always),
    (JvmRefused, "Invalid -Xlog option", Always),
    (JvmRefused, "has attempted to allow or enable the Security Manager", Always),
    (JvmRefused, "Security Manager is deprecated and will be removed", Line(&["UnsupportedOperation"])),
    (JvmRefused, "Initial heap size set to a larger value", Always),
    (JvmRefused, "Could not create the Java Virtual Machine", Always),
    (JvmRefused, "Error occurred during initialization of", Test(|spot| !spot.is_near(&["Could not reserve", "OutOfMemoryError"]))),
    (ModuleNotOpen, "InaccessibleObjectException:", Test(|spot| spot.is_in_failure())),
    (ModuleNotOpen, "does not \"opens", Test(|spot| spot.is_in_failure())),
    (ModuleNotOpen, "because module", Line(&["does not export"])),
    (ClassVersion, "UnsupportedClassVersionError", Always),
    (ClassVersion, "compiled by a more recent version of the Java Runtime", Always),
    (ClassVersion, "Unsupported major.minor version", Always),

    (HadoopMissing, "implementation for scheme 'hdfs'", Always),
    (FilesystemMissing, "implementation for scheme '", Always),
    (FilesystemMissing, "No FileSystem for scheme", Always),
    (HadoopMissing, "Hadoop is not in the classpath", Test(|spot| spot.line_has(&["Exception"]) && spot.is_in_failure() && !spot.entry_has(&["for scheme"]))),
    (HadoopMissing, "No ClusterClientFactory found", Always),
    (HadoopMissing, "No ExecutorFactory found", Entry(&["CliFrontend"])),
    (HadoopMissing, "No Executor found", Line(&["HADOOP_CLASSPATH"])),
    (HadoopMissing, "NoClassDefFoundError: org/apache/hadoop/", Test(lacks_hadoop)),
    (HadoopMissing, "ClassNotFoundException: org.apache.hadoop.", Test(lacks_hadoop)),
    (ClassMissing, "NoClassDefFoundError:", Test(lacks_class)),
    (ClassMissing, "ClassNotFoundException:", Test(lacks_class)),
    (ClassMissing, "Could not find or load main class", Always),
    (ClassMissing, "Cannot load user class:", Always),
    (ClassMissing, "No ExecutorFactory found", Always),
    (ClassMissing, "was not found in the jar file", Always),
    (OptionTakenForJar, "JAR file does not exist: -", Always),
    (PortInUse, "Address already in use", Test(|spot| spot.is_in_failure())),
    (PortInUse, "Could not start actor system on any port", Always),
    (PortInUse, "Could not start rest endpoint on any port", Always),
    (PortInUse, "Unable to open BLOB Server in specified port range", Always),

    (YarnNoRoom, "Deployment took more than", Always),
    (YarnNoRoom, "AM resource limit exceeded", Always),
    (YarnNoRoom, "The cluster does not have the requested resources", Always),
    (StateTooLarge, "larger than the maximum permitted memory-backed state", Always),
    (RpcMessageTooLarge, "exceeds the maximum akka framesize", Always),
    (RpcMessageTooLarge, "exceeds the maximum size", Line(&["result size"])),
    (RpcMessageTooLarge, "Discarding oversized payload", Always),
    (RpcMessageTooLarge, "OversizedPayloadException", Always),
    (CancelStuck, "Task did not exit gracefully within", Always),
    (CancelStuck, "did not react to cancelling signal", Line(&["notifying TM"])),
    (CannotRegister, "Could not register at the ResourceManager", Always),
    (CannotRegister, "Could not resolve ResourceManager address", Always),
    (CannotRegister, "for non-local recipient", Always),
    (NoSlots, "NoResourceAvailableException:", Always),
    (NoSlots, "Could not acquire the minimum required resources", Always),
    (NoSlots, "Could not allocate the required slot", Always),
    (NoSlots, "Slot request bulk is not fulfillable", Always),
    (TaskmanagerLost, "eartbeat of TaskManager with id", Always),
    (TaskmanagerLost, "is no longer reachable", Entry(&["TaskManager with id"])),
    (TaskmanagerLost, "Connection unexpectedly closed by remote task manager", Always),
    (TaskmanagerLost, "Lost connection to task manager", Always),
    (TaskmanagerLost, "remote task manager was lost", Always),
    (TaskmanagerLost, STOPPED, Test(|spot| spot.line_has(&["Exception"]) && spot.is_in_error())),

    (Unknown, "Exception:", Test(is_unexplained_failure)),
    (Unknown, "Exception\n", Test(is_unexplained_failure)),
    (Unknown, "Error:", Test(is_unexplained_failure)),
];

impl When {
    pub fn holds(self, spot: &Spot) -> bool {
        match self {
            Always => true,
            Line(words) => spot.line_has(words),
            Entry(words) => spot.entry_has(words),
            Test(test) => test(spot),
        }
    }
}

/// Not an option such as `-XX:+HeapDumpOnOutOfMemoryError`, nor the name of a method.
fn is_bare_error(spot: &Spot) -> bool {
    let is_native = spot.is_near(&["Unsafe.allocateMemory"]);
    spot.before().ends_with("java.lang.") && !spot.line().starts_with("at ") && !is_native
}

/// A full collection that leaves its space all but full, as in `511M->510M(512M)`.
fn frees_nothing(spot: &Spot) -> bool {
    let number = |text: &str| text.trim_end_matches(['K', 'M']).parse::<f64>().ok();
    let share = |after_arrow: &str| {
        let (used, rest) = after_arrow.split_once('(')?;
        Some(number(used)? / number(rest.split(')').next()?)?)
    };
    let line = spot.line();
    let of_heap = line.split("[Metaspace").next().unwrap_or_default();
    let mut spaces = of_heap.split('[').filter(|space| !space.starts_with("PSYoungGen"));
    spaces.any(|space| space.split("->").skip(1).filter_map(share).any(|share| share >= 0.98))
}

fn is_exit_code(spot: &Spot) -> bool {
    const LEADS: [&str; 7] =
        ["exitcode", "exitcodeis", "exitstatus", "withcode", "exited", "withstatus", "exitwith"];
    if !spot.stands_alone() {
        return false;
    }
    let letters = spot.before().to_ascii_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    LEADS.iter().any(|lead| letters.ends_with(lead))
}

/// A missing native library fails in the same place.
fn lacks_managed_memory(spot: &Spot) -> bool {
    spot.is_near(&["IllegalArgumentException", "MemoryAllocation", "MemoryReservation"])
}

/// HBase and Hive share the package, and come with jars of their own.
fn lacks_hadoop(spot: &Spot) -> bool {
    lacks_class(spot) && !spot.line_has(&["hbase", "hive"])
}

fn lacks_class(spot: &Spot) -> bool {
    // Flink probes for optional classes, and the RPC system loses its own while it shuts down.
    let is_probe = spot.entry_has(&["Could not load CLI class", "is not available"]);
    let is_of_rpc =
        spot.line_has(&["pekko/", "pekko.", "akka/", " akka.", "jboss/netty", "jboss.netty"])
            || spot.line_has(&["scala"])
                && spot.entry_has(&["pekko", "akka"])
                && !spot.entry_has(&["FAILED"]);
    // The class is there, and its initialiser has failed earlier.
    let is_broken = spot.line_has(&["Could not initialize class"]);
    spot.is_in_failure() && !is_probe && !is_of_rpc && !is_broken
}

fn is_unexplained_failure(spot: &Spot) -> bool {
    const ROUTINE: [&str; 6] = [
        "is shutting down",
        "REST handler",
        "CancelTaskException",
        "JobCancellationException",
        "NoClassDefFoundError: org/apache/pekko",
        "NoClassDefFoundError: akka",
    ];
    spot.is_in_error() && spot.is_thrown() && !spot.entry_has(&ROUTINE)
}
