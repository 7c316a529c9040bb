//! What the sizes mean for a job, and the JVM that they are given to.

use serde_json::json;

use super::{Topic, whence};
use crate::{
    base::units::{KIB, grouped, human_size},
    config::Config,
    deploy::Process,
    flink::{Mode, keys},
    jvm::{
        Java,
        collector::{Chooser, Collector},
    },
    memory::{self, JobManagerMemory, Memory, TaskManagerMemory},
    report::Result,
    workload::buffers,
};

pub fn of_memory(config: &Config, process: &Process) -> Result<Vec<Topic>> {
    Ok(match &process.memory {
        Memory::TaskManager(memory) => {
            vec![slots(memory), network(config, process, memory)?, direct_memory(process, memory)]
        }
        Memory::JobManager(memory) => vec![off_heap(process, memory)],
    })
}

fn slots(memory: &TaskManagerMemory) -> Topic {
    let count = memory.slots();
    let [task_heap, managed, network, task_off_heap] =
        [&memory.task_heap, &memory.managed, &memory.network, &memory.task_off_heap]
            .map(|region| region.bytes / u64::from(count));
    let line = format!(
        "{count}, {}with {} of task heap, {} of managed and {} of network memory",
        if count > 1 { "each " } else { "" },
        human_size(task_heap),
        human_size(managed),
        human_size(network),
    );
    let data = json!({
        "count": count,
        "task_heap_bytes": task_heap,
        "task_off_heap_bytes": task_off_heap,
        "managed_bytes": managed,
        "network_bytes": network,
    });
    Topic::new("Slots", &data, vec![line])
}

fn network(config: &Config, process: &Process, memory: &TaskManagerMemory) -> Result<Topic> {
    let (size, segments) = (memory::segment_size(config)?, buffers::segments(config, memory)?);
    let parallelism = process.workload.parallelism.filter(|parallelism| *parallelism > 1);
    let estimate = parallelism.map(|p| buffers::estimate(p, memory.slots(), 1));
    let mut line = format!("{} segments of {} KiB", grouped(segments), size / KIB);
    line.extend(parallelism.zip(estimate).map(|(parallelism, estimate)| {
        format!("; at parallelism {parallelism} a job takes about {} a stage", grouped(estimate))
    }));
    let data = json!({
        "segments": segments,
        "segment_bytes": size,
        "parallelism": parallelism,
        "estimate_per_stage": estimate,
    });
    Ok(Topic::new("Network", &data, vec![line]))
}

fn direct_memory(process: &Process, memory: &TaskManagerMemory) -> Topic {
    let (limit, option) = process.options.direct_limit();
    let is_own = option.is_some_and(|option| option.origin.is_some());
    let (pool, left) = (memory.network.bytes, limit.saturating_sub(memory.network.bytes));
    let [limit_size, pool_size, left_size] = [limit, pool, left].map(human_size);
    let sum = if pool > limit {
        format!("{limit_size}, which cannot even hold the {pool_size} network pool")
    } else {
        format!(
            "{limit_size} = {pool_size} network pool + {left_size} left for Netty and connectors"
        )
    };
    let grown_by = [keys::TM_TASK_OFF_HEAP.name, keys::TM_FRAMEWORK_OFF_HEAP.name];
    let advice = if is_own {
        "Your own -XX:MaxDirectMemorySize sets this limit; no memory key changes it.".into()
    } else {
        format!(
            "Network settings grow only the pool. To leave more, raise {}.",
            grown_by.join(" or ")
        )
    };
    let data = json!({
        "limit_bytes": limit,
        "network_pool_bytes": pool,
        "left_bytes": left,
        "left_grows_with": if is_own { &[] } else { &grown_by[..] },
    });
    Topic::new("Direct", &data, vec![sum, advice])
}

fn off_heap(process: &Process, memory: &JobManagerMemory) -> Topic {
    let (limit, option) = process.options.direct_limit();
    let line = match option {
        Some(_) => format!("limited to {}", human_size(limit)),
        None => format!(
            "may pass the {} off-heap, up to the heap's size, unless {} is true",
            human_size(memory.off_heap.bytes),
            keys::JM_LIMIT_DIRECT.name
        ),
    };
    Topic::new("Direct", &json!({ "limit_bytes": limit }), vec![line])
}

pub fn netty(process: &Process) -> Topic {
    let netty = &process.netty;
    let reflection = if netty.reflection { "on" } else { "off" };
    let mut lines = vec![format!(
        "{} allocator ({}); reflection {reflection}",
        netty.allocator.name(),
        netty.why
    )];
    lines.extend(netty.options.iter().map(|option| format!("→ {option}")));
    let data = json!({
        "allocator": netty.allocator,
        "why": netty.why,
        "reflection": netty.reflection,
        "budget": netty.budget,
        "options": netty.options,
    });
    Topic::new("Netty", &data, lines)
}

pub fn java(java: Option<&Java>, mode: Mode) -> Topic {
    let line = match java {
        Some(Java { path, major: Some(major), .. }) => format!("{major}, {}", path.display()),
        Some(Java { path, .. }) => format!("{}, which does not tell its version", path.display()),
        None if mode == Mode::Yarn => "that of the YARN node".into(),
        None => "not found on this machine".into(),
    };
    let data = java.map(|java| json!({ "major": java.major, "path": java.path.to_string_lossy() }));
    Topic::new("Java", &data, vec![line])
}

pub fn collector(collector: Option<Collector>) -> Topic {
    let line = match &collector {
        Some(Collector { name, chosen_by }) => match chosen_by {
            Chooser::Option(origin) => format!("{name}, set {}", whence(origin)),
            Chooser::Flink => format!("{name}, Flink's choice while no JVM options are set"),
            Chooser::Jvm if *name == "Serial" => {
                "Serial, the JVM's choice with one CPU or under 1792 MiB; -XX:+UseG1GC pauses less"
                    .into()
            }
            Chooser::Jvm => format!("{name}, the JVM's choice on this machine"),
        },
        None => {
            "the JVM's choice: G1 (Parallel on Java 8), but Serial with one CPU or under 1792 MiB"
                .into()
        }
    };
    Topic::new("Collector", &collector, vec![line])
}
