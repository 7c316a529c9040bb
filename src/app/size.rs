//! `size`: how many TaskManagers a job needs, and how to configure them.

use std::{
    io::{self, Read},
    path::Path,
};

use super::{Context, cli::SizeArgs, write};
use crate::{
    advice::{
        self,
        size::{Question, Shape},
    },
    base::units::{MIB, human_size},
    config::Config,
    deploy::container::Allowance,
    flink::Role,
    render,
    report::{Code, Diagnostic, Exit, Result},
    sys::{host, output},
    workload::{
        self,
        buffers::{Job, PlanOptions},
    },
};

const MAX_PLAN_BYTES: u64 = 16 * MIB;
const CHAINING: [&str; 2] = ["pipeline.operator-chaining.enabled", "pipeline.operator-chaining"];

pub fn run(context: &Context, args: &SizeArgs) -> Result<Exit> {
    let source = context.source()?;
    let mut setup = context.setup_from(source.clone(), &[])?;
    // This command uses the limit in every mode.
    setup.notes.retain(|note| note.code != Code::UnusedLimit);
    let config = &setup.config;
    output::diagnostics(&setup.notes);
    let site = context.site(config)?;
    output::diagnostics(&advice::check_dropped_lines(config, &[Role::TaskManager], &site)?);
    let batch = args.batch || workload::runs_batch(config);
    let shape = match &args.plan {
        Some(file) => Shape::Plan(read_plan(file, config, args.parallelism, batch)?),
        None => Shape::Stages { parallelism: args.parallelism.unwrap_or(1), stages: args.stages },
    };
    let limit = context.options.memory_limit.map(host::container::given_limit);
    let room = Allowance::read(config, limit.as_ref())?.map(|allowance| allowance.room());
    let SizeArgs { slots, state_backend, total, .. } = *args;
    let question = Question { shape, slots, state_backend, batch, total, room };
    let sizing = advice::size::size(config, &site, &question)?;
    let report = render::size::SizeReport { config, question: &question, sizing: &sizing };
    let written = args.write.then(|| write::edits(&source, &sizing.edits)).transpose()?;
    if context.options.json {
        let mut report = report.json();
        written.iter().for_each(|written| written.add_to(&mut report));
        output::json(&report)?;
    } else {
        output::text(&report.text())?;
        output::diagnostics(&sizing.warnings);
        written.iter().for_each(write::Written::tell);
    }
    Ok(Exit::Done)
}

fn read_plan(file: &Path, config: &Config, parallelism: Option<u32>, batch: bool) -> Result<Job> {
    let (name, source): (_, Box<dyn Read>) = match file.to_str() {
        Some("-") => ("stdin".into(), Box::new(io::stdin())),
        _ => (file.to_string_lossy(), Box::new(fs_err::File::open(file)?)),
    };
    let refusal = |reason: String| {
        Diagnostic::failed(Code::BadPlan, format!("{name} is not a job plan that can be counted"))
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
