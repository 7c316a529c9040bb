//! `size`: how many TaskManagers a job needs, and how to configure them.

use std::{
    io::{self, Read},
    path::Path,
};

use super::{Context, output};
use crate::{
    cli::SizeArgs,
    config::{Config, keys},
    container::sizing::{Fit, Policy, headroom},
    diagnostic::{Diagnostic, Exit, Result},
    host,
    memory::{
        buffers::{Job, PlanOptions},
        direct,
        sizing::{self, Shape, Workload},
    },
    render,
    role::{Manager, Mode},
    units::{MIB, config_size, human_size},
};

const MAX_PLAN_BYTES: u64 = 16 * MIB;
const CHAINING: [&str; 2] = ["pipeline.operator-chaining.enabled", "pipeline.operator-chaining"];

pub fn run(context: &Context, args: &SizeArgs) -> Result<Exit> {
    let mut setup = context.setup()?;
    // This command uses the limit in every mode.
    setup.notes.retain(|note| note.code != "unused-limit");
    let config = &setup.config;
    output::diagnostics(&setup.notes);
    output::diagnostics(&config.check_dropped_lines()?);
    let batch = args.batch || direct::runs_batch(config);
    let shape = match &args.plan {
        Some(file) => Shape::Plan(read_plan(file, config, args.parallelism, batch)?),
        None => Shape::Stages { parallelism: args.parallelism.unwrap_or(1), stages: args.stages },
    };
    // A launch may take its size from the limit. One that is refused is what `size` is to mend.
    let mut launched = config.clone();
    let container = context.container(&mut launched, Some(Manager::TaskManager)).ok().flatten();
    let followed = container.and_then(|container| container.fit).filter(|fit| fit.follows_limit);
    let now = if followed.is_some() { &launched } else { config };
    let limit = context.options.memory_limit.or(followed.as_ref().map(|fit| fit.limit.bytes));
    let room_in = |limit: u64| headroom(config, limit).map(|bytes| limit.saturating_sub(bytes));
    let room = limit.map(room_in).transpose()?;
    let total = args.total.or(room);
    let workload =
        Workload { shape, slots: args.slots, state_backend: args.state_backend, batch, total };
    let mut sizing = sizing::size(now, context.mode(), &workload)?;
    let process = sizing.after.envelope.process.bytes;
    sizing.warnings.extend(room.and_then(|room| beside_limit(process, room, followed)));
    if context.mode() == Mode::Yarn {
        let scheduler = host::yarn::scheduler(config, &context.env)?;
        sizing.warnings.extend(scheduler.above_maximum(process / MIB));
    }
    let report = render::size::Report { config, workload: &workload, sizing: &sizing };
    if context.options.json {
        output::json(&report.json())?;
    } else {
        output::text(&report.text())?;
        output::diagnostics(&sizing.warnings);
    }
    Ok(Exit::Done)
}

/// A total that the container cannot hold, or that its limit would replace.
fn beside_limit(process: u64, room: u64, followed: Option<Fit>) -> Option<Diagnostic> {
    let (taken, left) = (human_size(process), human_size(room));
    let help = format!("change the limit, or use --total {}", config_size(room / MIB * MIB));
    let warning = if process > room {
        let message = format!("the TaskManager takes {taken}, and the memory limit leaves {left}");
        Diagnostic::warning("above-limit", message)
    } else {
        followed.filter(|fit| fit.policy == Policy::Fit && fit.process / MIB != process / MIB)?;
        let message =
            format!("`{}: fit` replaces {taken} with {left}", keys::CONTAINER_MEMORY.name);
        Diagnostic::warning("overridden-key", message)
    };
    Some(warning.help(help))
}

fn read_plan(file: &Path, config: &Config, parallelism: Option<u32>, batch: bool) -> Result<Job> {
    let (name, source): (_, Box<dyn Read>) = match file.to_str() {
        Some("-") => ("stdin".into(), Box::new(io::stdin())),
        _ => (file.to_string_lossy(), Box::new(fs_err::File::open(file)?)),
    };
    let refusal = |reason: String| {
        Diagnostic::failed("bad-plan", format!("{name} is not a job plan that can be counted"))
            .note(reason)
            .help("give the output of `flink info JAR`, or of the REST API's /jobs/ID/plan")
    };
    let mut bytes = Vec::new();
    source.take(MAX_PLAN_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_PLAN_BYTES {
        return Err(refusal(format!("it is larger than {}", human_size(MAX_PLAN_BYTES))));
    }
    let chaining = CHAINING.iter().find_map(|key| config.by_name(key));
    let chaining_disabled = !chaining.map_or(Ok(true), |entry| entry.boolean())?;
    // This also reads the UTF-16 that PowerShell's `>` writes.
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    Job::from_plan(&text, PlanOptions { parallelism, batch, chaining_disabled })
        .map_err(|error| refusal(error.to_string()))
}
