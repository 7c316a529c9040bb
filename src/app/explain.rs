//! `explain`: where a process's memory goes, and why.

use super::{Context, cli::ExplainArgs, setup::Setup};
use crate::{
    advice::{self, rules},
    config::Config,
    deploy::{Process, Refusal, Site, evaluate, yarn::Containers},
    flink::Manager,
    render::explain::{self, ExplainReport, Explanation, Topic, topics},
    report::{self, Code, Diagnostic, Exit, Result},
    sys::{host, output},
};

pub fn run(context: &Context, args: &ExplainArgs) -> Result<Exit> {
    let (mut setup, managers) = (context.setup()?, Manager::chosen(args.role));
    let site = context.site_to_judge(&mut setup, &managers)?;
    if args.fill {
        let processes = on_yarn(&setup.config, &site);
        if processes.len() < Manager::BOTH.len() {
            return Err(Diagnostic::usage(
                "--fill needs --mode yarn, and a size for both processes",
            ));
        }
        setup.config = advice::filled(&setup.config, &site, &processes);
    }
    let (config, mut findings) = (&setup.config, setup.notes.clone());
    let mut explained = Vec::new();
    for manager in managers {
        let Some(process) = process_to_show(config, manager, &site, &mut findings) else {
            continue;
        };
        match topics_of(context, &setup, &site, &process) {
            Ok(topics) => explained.push(Explanation { process, topics }),
            Err(error) => findings.push(error),
        }
    }
    if !explained.is_empty() {
        // A file may well be for one of the two only.
        for finding in findings.iter_mut().filter(|finding| finding.code == Code::NoSize) {
            *finding = Diagnostic::info(Code::NoSize, &finding.message);
        }
        let yarn = site
            .scheduler()
            .and_then(|scheduler| Containers::of(scheduler, &on_yarn(config, &site)));
        let (release, file) = (config.release, setup.file.as_deref());
        let report =
            ExplainReport { release, mode: context.mode(), file, processes: explained, yarn };
        context.report(&explain::json(&report), || explain::text(&report))?;
    }
    if context.runs_here(&setup) && context.options.settings.is_empty() {
        findings.extend(super::observe::stale_note(context, config));
    }
    findings.sort_by_key(|finding| finding.code == Code::NoSize);
    let findings = report::distinct(findings);
    output::diagnostics(&findings);
    Ok(findings.iter().find(|finding| finding.is_error()).map_or(Exit::Done, |error| error.exit))
}

/// A process that YARN would refuse is shown all the same, with the containers that it asks for.
fn process_to_show(
    config: &Config,
    manager: Manager,
    site: &Site,
    findings: &mut Vec<Diagnostic>,
) -> Option<Process> {
    match evaluate(config, manager, site) {
        Ok(process) => {
            findings.extend(advice::warnings(config, site, &process));
            findings.extend(rules::limit_to_growth(config, site, &process));
            Some(process)
        }
        Err(refusal) => {
            findings.push(advice::explain_refusal(config, manager, site, &refusal));
            refusal.despite_ceiling().ok().filter(|process| process.grant().is_some())
        }
    }
}

/// Those of the two processes that can be laid out. None in the other modes.
fn on_yarn(config: &Config, site: &Site) -> Vec<Process> {
    let laid_out = |manager| evaluate(config, manager, site).or_else(Refusal::despite_ceiling).ok();
    Manager::BOTH
        .into_iter()
        .filter_map(laid_out)
        .filter(|process| process.grant().is_some())
        .collect()
}

/// What follows the tree, in order. A mode adds its own topic here.
fn topics_of(
    context: &Context,
    setup: &Setup,
    site: &Site,
    process: &Process,
) -> Result<Vec<Topic>> {
    let mut all = topics::of_memory(&setup.config, process)?;
    all.push(topics::netty(process));
    all.push(topics::java(site.java.as_ref(), site.mode()));
    all.push(topics::collector(process.options.collector(site.machine_of_jvm())));
    if let (Some(install), Some(java)) = (&setup.install, &site.java)
        && context.runs_here(setup)
    {
        let role = process.manager().role();
        let cache = host::cache::status(role, install, java, &process.options, &context.env);
        all.push(Topic::new("Cache", &cache, vec![cache.describe()]));
    }
    if let Some(limits) = site.limits() {
        let malloc = host::container::malloc(&context.env, limits);
        all.extend(explain::container::topics(limits, process.fit(), &malloc));
    }
    Ok(all)
}
