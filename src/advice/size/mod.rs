//! From a job to the TaskManagers that it needs, and the settings that give them.

mod needs;

use needs::Needs;

use super::{Goal, Remedy, assess, remedy};
use crate::{
    base::units::{MIB, TIB, config_size, grouped, human_size},
    config::Config,
    deploy::{Process, Refusal, Site, container::Policy, evaluate},
    flink::{Feature, Manager::TaskManager, Mode, keys},
    memory::{self, Memory},
    report::{Code, Diagnostic, Edit, Result},
    workload::{
        Backend,
        buffers::{Demand, Job, Settings},
        direct::DirectNeed,
    },
};

const MAX_NETWORK: u64 = TIB;

/// What is known of the job's exchanges.
#[derive(Clone, Debug)]
pub enum Shape {
    Stages { parallelism: u32, stages: u32 },
    Plan(Job),
}

/// What `size` is asked.
#[derive(Clone, Debug)]
pub struct Question {
    pub shape: Shape,
    pub slots: u32,
    pub state_backend: Option<Backend>,
    pub batch: bool,
    /// The process size to keep to.
    pub total: Option<u64>,
    /// What a `--memory-limit` leaves a process. It counts in every mode.
    pub room: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct Sizing {
    pub parallelism: u32,
    pub taskmanagers: u32,
    pub batch: bool,
    pub segment_bytes: u64,
    pub segments: Demand,
    pub before: Memory,
    pub after: Memory,
    /// Only settings, so that they can be added to the end of a file.
    pub edits: Vec<Edit>,
    pub warnings: Vec<Diagnostic>,
}

pub fn size(config: &Config, site: &Site, question: &Question) -> Result<Sizing> {
    let (slots, settings) = (question.slots, Settings::read(config)?);
    let (parallelism, batch, segments) = match &question.shape {
        &Shape::Stages { parallelism, stages } => {
            let demand = Demand::of_stages(parallelism, stages, question.batch, slots, &settings);
            (parallelism, question.batch, demand)
        }
        Shape::Plan(job) => {
            let batch = question.batch || job.is_batch();
            (job.parallelism(), batch, Demand::of_job(job, slots, &settings))
        }
    };
    let taskmanagers = parallelism.div_ceil(slots);

    // The sizes are worked out with no ceiling in the way, starting from those of a launch.
    let open = &site.without_ceiling();
    let followed =
        site.sized(config, TaskManager).filter(|sized| evaluate(sized, TaskManager, open).is_ok());
    let room = if followed.is_some() { site.room(config) } else { question.room };
    let total = question.total.or(room);
    let start = followed.as_ref().unwrap_or(config);
    let mut edits = vec![
        start.setting_of(keys::PARALLELISM, parallelism.to_string()),
        start.setting_of(keys::TM_SLOTS, slots.to_string()),
    ];
    edits.extend(question.state_backend.map_or(Ok(None), |backend| choose(backend, start))?);
    edits.extend(starting_size(start, site.mode(), total.is_some()));
    let start = &start.edited(&edits);
    let before = evaluate(start, TaskManager, open)
        .map_err(|refusal| own_fault_or(config, site, &refusal))?;

    let segment_bytes = memory::segment_size(start)?;
    let bytes = |count: u64| count.saturating_mul(segment_bytes).min(2 * MAX_NETWORK);
    let needs = Needs {
        config: start,
        site: open,
        before: &before,
        floor: bytes(segments.floor).next_multiple_of(MIB),
        network: bytes(segments.comfortable[0]).next_multiple_of(MIB),
        direct: DirectNeed::new(start, slots, taskmanagers.max(2), batch),
        uses_managed: match (question.state_backend, before.workload.backend) {
            (None, None | Some(Backend::HashMap)) if !batch => None,
            (_, backend) => Some(batch || backend != Some(Backend::HashMap)),
        },
    };
    if needs.network > MAX_NETWORK {
        let count = grouped(segments.comfortable[0]);
        let message = format!("{count} segments would take more than 1 TiB of each TaskManager");
        return Err(Diagnostic::usage(message).help("use fewer slots or a lower parallelism"));
    }
    let resized = total.map_or_else(|| needs.freely(), |total| needs.within(total))?;
    let mut warnings = Vec::from_iter(needs.tight_network(&resized.after.memory)?);

    let deployed = deploy(config, site, config.combined(&[], [edits, resized.edits].concat()))?;
    warnings.extend(ceiling_in_the_way(config, site, room, &resized.after, &deployed));
    Ok(Sizing {
        parallelism,
        taskmanagers,
        batch,
        segment_bytes,
        segments,
        before: before.memory,
        after: deployed.after.memory,
        edits: deployed.edits,
        warnings,
    })
}

/// The edit that selects `backend`, unless the configuration does so already.
fn choose(backend: Backend, config: &Config) -> Result<Option<Edit>> {
    let release = config.release;
    if backend == Backend::ForSt && !release.has(Feature::ForStBackend) {
        return Err(Diagnostic::usage(format!("Flink {release} has no ForSt state backend"))
            .note(format!("it came with Flink {}", Feature::ForStBackend.first_release()))
            .help("use --state-backend rocksdb"));
    }
    if Backend::configured(config) == Some(backend) && Backend::check_exists(config).is_none() {
        return Ok(None);
    }
    Ok(Some(config.setting_of(keys::state_backend(release), backend.name_in(config))))
}

/// The size that Flink ships with, under the key that suits the mode, where none is set.
fn starting_size(config: &Config, mode: Mode, by_process: bool) -> Option<Edit> {
    let keys = keys::of(TaskManager);
    memory::totals(config, TaskManager).is_empty().then(|| match mode {
        Mode::Standalone if !by_process => config.setting(keys.flink.name, "1280m"),
        _ => config.setting(keys.process.name, keys.shipped_process_size),
    })
}

/// What the edits give at the real site. More slots may need a cap on YARN's vcores too.
fn deploy(config: &Config, site: &Site, edits: Vec<Edit>) -> Result<Remedy> {
    let only_sets =
        |found: &Remedy| found.edits.iter().all(|edit| matches!(edit, Edit::Set { .. }));
    let refusal = match remedy(config, TaskManager, site, Goal::Start(edits)) {
        Ok(found) if only_sets(&found) => return Ok(found),
        Ok(_) => Refusal::Unreachable,
        Err(refusal) => refusal,
    };
    Err(own_fault_or(config, site, &refusal))
}

/// A fault that the configuration has without our edits comes first, and has a fix that was tried.
fn own_fault_or(config: &Config, site: &Site, refusal: &Refusal) -> Diagnostic {
    assess(config, TaskManager, site)
        .err()
        .unwrap_or(Diagnostic { fix: None, ..refusal.diagnostic() })
}

/// A total that the ceiling cannot hold, or that a container's limit would replace.
fn ceiling_in_the_way(
    config: &Config,
    site: &Site,
    room: Option<u64>,
    sized: &Process,
    deployed: &Remedy,
) -> Option<Diagnostic> {
    let (process, room) = (sized.memory.process_bytes(), room.or(site.room(config))?);
    let (taken, left) = (human_size(process), human_size(room));
    let warning = if process <= room {
        let fit = deployed.after.fit()?;
        if fit.allowance.policy != Policy::Fit || fit.process / MIB == process / MIB {
            return None;
        }
        let message =
            format!("`{}: fit` replaces {taken} with {left}", keys::CONTAINER_MEMORY.name);
        Diagnostic::warning(Code::OverriddenKey, message)
    } else if let Some(scheduler) = site.scheduler() {
        let message = format!("the TaskManager takes {taken}, and YARN grants at most {left}");
        let warning = Diagnostic::warning(Code::YarnMemoryLimit, message);
        scheduler.maximum_mib.cited_in(warning, "the limit is", " MiB")
    } else {
        let message = format!("the TaskManager takes {taken}, and the memory limit leaves {left}");
        Diagnostic::warning(Code::AboveLimit, message)
    };
    let change = deployed.raise.map_or("change the limit".into(), |raise| raise.to_string());
    let help = format!("{change}, or use --total {}", config_size(room / MIB * MIB));
    Some(Diagnostic { raise: deployed.raise, ..warning.help(help) })
}
