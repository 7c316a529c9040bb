//! From a failure to a `Goal`, and to the details that its message holds.

use super::{Finding, run::Event};
use crate::{
    advice::{
        self, Goal, remedy,
        rules::{self, Subject},
    },
    base::units::{MIB, human_size},
    config::Config,
    deploy::{Process, Refusal, Site, evaluate},
    flink::{Manager, keys},
    memory::{Layout, Part},
    report::{Code, Diagnostic, Edit, Result},
};

/// Smaller steps would take too many rounds.
const LEAST_STEP: u64 = 128 * MIB;
/// So many jobs before the metaspace ran out point to a leak.
const MANY_JOBS: u64 = 5;
/// No message asks for more, and sums of it cannot overflow.
const MAX_WANTED: u64 = 1 << 40;

/// The configuration that a fix is for, and where it runs.
pub struct Patient {
    pub config: Config,
    pub site: Site,
}

impl Finding {
    pub fn with_advice(mut self, patient: Option<&Patient>) -> Finding {
        let mut told = with_details(self.diagnostic.clone(), &self.event);
        if let Some((patient, manager)) = patient.zip(self.event.manager) {
            let tried = self
                .resized(&told, patient, manager)
                .or_else(|| self.as_check_would(&told, patient));
            told = tried.unwrap_or(told);
        }
        self.diagnostic = told;
        self
    }

    pub fn is_of_yarn(&self) -> bool {
        ["running beyond", "memory limit. Current usage", "exitCode: -10"]
            .iter()
            .any(|words| self.event.detail.contains(words))
            || self.event.code == Code::VirtualMemoryKill
    }

    /// What `--write` stores.
    pub fn edits(&self) -> Result<&[Edit]> {
        let refusal = |why: String| {
            Diagnostic::failed(Code::CannotEdit, format!("nothing is written, since {why}"))
        };
        match &self.diagnostic {
            Diagnostic { raise: Some(raise), .. } => {
                Err(refusal("the fix does not fit".into()).help(format!("{raise} first")))
            }
            Diagnostic { fix: Some(fix), .. } => Ok(&fix.edits),
            _ if self.is_mended => Ok(&[]),
            Diagnostic { code, help, .. } => {
                Err(refusal(format!("no edit is known to mend {code}"))
                    .help(help.clone().unwrap_or_default()))
            }
        }
    }

    /// Sizes go by the process that has failed, so that the same logs never raise one twice.
    fn resized(
        &mut self,
        told: &Diagnostic,
        Patient { config, site }: &Patient,
        manager: Manager,
    ) -> Option<Diagnostic> {
        let now = evaluate(config, manager, site).or_else(Refusal::despite_ceiling).ok()?;
        let logged = self
            .logged
            .as_ref()
            .and_then(|(config, _)| evaluate(config, manager, &site.without_ceiling()).ok());
        let failed =
            logged.as_ref().filter(|_| site.sized(config, manager).is_none()).unwrap_or(&now);
        let (part, bytes) = wanted(&self.event, failed)?;
        let (had, has) = (failed.memory.layout()[part], now.memory.layout()[part]);
        let name = format!("{}'s {}", manager.title(), name_of(part, manager));
        let told = Diagnostic { help: None, ..told.clone() }
            .note(format!("the {name} was {}", human_size(had)));
        if has >= bytes {
            self.is_mended = true;
            return Some(told.help(format!(
                "it is {} in the configuration now; restart the process",
                human_size(has)
            )));
        }
        // Only YARN's limit grows with the process. Under any other, the room must come from within.
        let goal = if part == Part::Overhead && site.scheduler().is_none() {
            Goal::Shift(with_room(now.memory.layout(), bytes))
        } else {
            Goal::AtLeast(part, bytes)
        };
        let found = remedy(config, manager, site, goal).ok()?;
        let [size, total] =
            [found.after.memory.layout()[part], found.after.memory.process_bytes()].map(human_size);
        Some(found.offered_in(
            told,
            format!("{size} of {}, in a process of {total}", name_of(part, manager)),
        ))
    }

    /// With the fix of the rule that foretells this failure.
    fn as_check_would(
        &self,
        told: &Diagnostic,
        Patient { config, site }: &Patient,
    ) -> Option<Diagnostic> {
        let assessed = Manager::BOTH.map(|manager| advice::assess(config, manager, site));
        let of_rule = |rule: Code| {
            let processes = Vec::from_iter(assessed.iter().flatten().cloned());
            rules::run(&Subject::new(config, site, &processes, false))
                .into_iter()
                .find(|found| found.code == rule)
        };
        let found = match self.event.code {
            Code::BadConfig => assessed
                .iter()
                .find_map(|one| one.clone().err())
                .or_else(|| of_rule(Code::BadValue)),
            Code::ModuleNotOpen => {
                let wanted = opens(&self.event)?;
                let has_it = |edit: &Edit| matches!(edit, Edit::Set { value, .. } if value.contains(&wanted));
                of_rule(Code::MissingOpens)
                    .filter(|found| found.fix.iter().flat_map(|fix| &fix.edits).any(has_it))
            }
            Code::VirtualMemoryKill => of_rule(Code::YarnVirtualMemory),
            _ => None,
        };
        let Diagnostic { message, places, fix, raise, help, .. } =
            found.filter(|found| found.fix.is_some())?;
        Some(Diagnostic { fix, raise, help, ..told.clone() }.at_all(places).note(message))
    }
}

/// The region that was too small, and a size that should do.
fn wanted(event: &Event, process: &Process) -> Option<(Part, u64)> {
    let (layout, slots) = (process.memory.layout(), u64::from(process.workload.slots));
    let number = |words| event.number_after(words).unwrap_or(0).min(MAX_WANTED);
    let grown = |part: Part, step: u64| {
        (part, (layout[part] + step.clamp(LEAST_STEP, MAX_WANTED)).next_multiple_of(MIB))
    };
    let is_taskmanager = process.manager() == Manager::TaskManager;
    Some(match event.code {
        Code::HeapExhausted if !event.text.contains("array size") => {
            grown(Part::Heap, process.memory.heap_bytes())
        }
        Code::MetaspaceExhausted if !event.text.contains("class space") => {
            grown(Part::Metaspace, layout[Part::Metaspace])
        }
        Code::DirectMemoryExhausted => {
            let part = if is_taskmanager && is_flinks_own(event) {
                Part::FrameworkOffHeap
            } else {
                Part::OffHeap
            };
            let asked = number("Cannot reserve").max(number("failed to allocate"));
            grown(part, (layout[Part::OffHeap] + layout[Part::FrameworkOffHeap]).max(2 * asked))
        }
        Code::NetworkBuffersExhausted if is_taskmanager => {
            // Each slot may be about to ask for as many, for an input and for an output.
            let asked =
                (2 * slots * number("required")).saturating_mul(number("buffers of").max(32 << 10));
            let step = asked.clamp(layout[Part::Network], MAX_WANTED.max(layout[Part::Network]));
            (
                Part::Network,
                (layout[Part::Network] + step.max(LEAST_STEP / 2)).next_multiple_of(MIB),
            )
        }
        // With memory there, a share of 0 comes from the weights.
        Code::ManagedMemoryMissing
            if is_taskmanager
                && (layout[Part::Managed] == 0 || !event.text.contains("fraction")) =>
        {
            grown(Part::Managed, layout[Part::Managed].max(slots * LEAST_STEP))
        }
        Code::KilledForMemory => grown(Part::Overhead, layout[Part::Overhead].max(2 * LEAST_STEP)),
        _ => return None,
    })
}

/// Whether the first frame outside the JDK is Flink's own, and not a connector's.
fn is_flinks_own(event: &Event) -> bool {
    let is_jdk = |frame: &&str| ["java.", "jdk.", "sun."].iter().any(|own| frame.starts_with(own));
    let mut frames = event.detail.split("at ").skip(1).filter(|frame| {
        frame.split('(').next().is_some_and(|name| name.contains('.') && !name.contains(' '))
    });
    let own = [
        "flink.shaded.netty4",
        "flink.runtime.",
        "flink.core.memory",
        "pekko",
        "akka",
        "jboss.netty",
    ];
    let frame = frames.find(|frame| !is_jdk(frame)).and_then(|frame| frame.split('(').next());
    event.text.contains("NetworkBufferPool")
        || frame.is_some_and(|frame| own.iter().any(|package| frame.contains(package)))
}

/// Managed memory and the heap give up alike what the overhead gains.
fn with_room(layout: Layout, overhead: u64) -> Layout {
    let (managed, gain) = (layout[Part::Managed], overhead - layout[Part::Overhead]);
    let share = managed as f64 / (managed + layout[Part::Heap]) as f64;
    let managed = managed.saturating_sub((gain as f64 * share) as u64) / MIB * MIB;
    layout.with(Part::Overhead, overhead).with(Part::Managed, managed)
}

fn name_of(part: Part, manager: Manager) -> &'static str {
    match part {
        Part::Heap if manager == Manager::TaskManager => "task heap",
        Part::OffHeap if manager == Manager::TaskManager => "task off-heap memory",
        Part::Heap | Part::FrameworkHeap => "heap",
        Part::Network => "network memory",
        Part::Managed => "managed memory",
        Part::FrameworkOffHeap => "framework off-heap memory",
        Part::OffHeap => "off-heap memory",
        Part::Metaspace => "metaspace",
        Part::Overhead => "JVM overhead",
    }
}

fn with_details(told: Diagnostic, event: &Event) -> Diagnostic {
    let is_memory = [Code::HeapExhausted, Code::MetaspaceExhausted, Code::DirectMemoryExhausted]
        .contains(&event.code);
    match event.code {
        _ if is_memory && event.manager.is_none() => {
            told.note("this is the client's own JVM").help(format!("raise its limit in {}, as with -Xmx2g", keys::OPTS_CLIENT.name))
        }
        Code::MetaspaceExhausted if event.jobs_before >= MANY_JOBS => Diagnostic {
            message: format!("the metaspace has run out after {} jobs, so more of it may only delay this", event.jobs_before),
            ..told.note("a job's classes stay loaded while a thread or a JDBC driver of its own lives on; put drivers into lib/, and end threads in close()")
        },
        Code::MetaspaceExhausted if event.text.contains("class space") => told.help("raise -XX:CompressedClassSpaceSize in the JVM options"),
        Code::HeapExhausted if event.text.contains("array size") => told.help("no heap holds an array of over 2 GiB; find the record or the state that has grown so"),
        Code::ThreadsExhausted if event.text.contains("GC thread") => {
            told.note("in a container this is mostly an old runtime's filter of system calls; upgrade it and libseccomp")
        }
        Code::NativeCrash => told.notes(event.between("Problematic frame:", &['\r', '\n']).map(|frame| format!("the frame: {}", frame.trim_start_matches(['#', ' '])))),
        Code::ModuleNotOpen => match opens(event) {
            Some(option) => told.help(format!("add {option} to {}", keys::OPTS_ALL.name)),
            None => told,
        },
        Code::ClassVersion => {
            let java = |words| event.number_after(words)?.checked_sub(44);
            let versions = java("class file version").zip(java("versions up to"));
            told.notes(versions.map(|(built, runs)| format!("it was built for Java {built}, and runs on Java {runs}")))
        }
        _ => told,
    }
}

fn opens(event: &Event) -> Option<String> {
    let (module, package) =
        (event.between("module ", &[' '])?, event.between("opens ", &['"', '\\'])?);
    Some(format!("--add-opens={module}/{package}=ALL-UNNAMED"))
}
