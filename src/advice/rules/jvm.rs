//! The Java in use, and the options that it gets.

use super::Subject;
use crate::{
    advice::assess,
    config::Entry,
    deploy::{Process, Site},
    flink::{Feature, Mode, Style},
    jvm::{
        netty,
        opens::{self, FIRST_CLOSED_JAVA},
        refusal,
    },
    report::{Code, Diagnostic, Severity},
};

pub fn unsuitable_java(subject: &Subject) -> Vec<Diagnostic> {
    let release = subject.config.release;
    let Some(java) = &subject.site.java else { return Vec::new() };
    let mut findings = Vec::from_iter(java.check_runs(release).err());
    if let Some(major @ FIRST_CLOSED_JAVA..) = java.major
        && !release.has(Feature::RunsOnJava17)
    {
        let since = Feature::RunsOnJava17.first_release();
        let help =
            format!("set env.java.home or JAVA_HOME to a JDK 11, or upgrade to Flink {since}");
        findings.push(
            Diagnostic::warning(
                Code::NewJava,
                format!("Flink {release} is not made for Java {major}"),
            )
            .notes(java.whereabouts())
            .help(help),
        );
    }
    findings
}

/// Up to 1.13, `start` and `start-foreground` read the options by different rules.
pub fn refused_in_other_style(subject: &Subject) -> Vec<Diagnostic> {
    let Subject { config, site, .. } = *subject;
    if site.mode() == Mode::Yarn || config.release.has(Feature::ForegroundExpandsOptions) {
        return Vec::new();
    }
    let (style, verb) = match site.style {
        Style::Daemon => (Style::Foreground, "start-foreground"),
        Style::Foreground => (Style::Daemon, "start"),
    };
    let other = Site { style, ..site.clone() };
    let refusal = |process: &Process| assess(config, process.manager(), &other).err();
    let warning = |error: Diagnostic| {
        error
            .severity(Severity::Warning)
            .note(format!("`{verb}` reads the options so, and would refuse"))
    };
    subject.processes.iter().filter_map(refusal).map(warning).collect()
}

/// One finding, unless the two processes lack different ones.
pub fn missing_opens(subject: &Subject) -> Vec<Diagnostic> {
    let Subject { config, site, processes, .. } = *subject;
    if site.java_major().is_some_and(|major| major < FIRST_CLOSED_JAVA) {
        return Vec::new();
    }
    let missing = |process: &Process| opens::missing(config, &site.env, &process.options);
    let findings = Vec::from_iter(processes.iter().map(missing));
    if findings.iter().all(|finding| *finding == findings[0]) {
        return findings.into_iter().flatten().take(1).collect();
    }
    let named = |(finding, process): (Option<Diagnostic>, &Process)| {
        let title = process.manager().title();
        finding.map(|found| Diagnostic {
            message: format!("for the {title}, {}", found.message),
            ..found
        })
    };
    findings.into_iter().zip(processes).filter_map(named).collect()
}

pub fn faulty_options(subject: &Subject) -> Vec<Diagnostic> {
    let faults_of = |process: &Process| {
        let (options, ignores) = (&process.options, ignores_unknown_flags(subject, process));
        let fault = |option| refusal::known_fault(option, options.java_major, ignores);
        Vec::from_iter(options.all.iter().filter_map(fault))
    };
    subject.processes.iter().flat_map(faults_of).collect()
}

/// On YARN it is Flink that adds the flag.
pub fn ignores_unknown_flags(subject: &Subject, process: &Process) -> bool {
    subject.config.release.has(Feature::IgnoreUnrecognizedOptions)
        || process.options.texts().any(|option| option == refusal::IGNORE_UNKNOWN)
}

pub fn missing_allocator(subject: &Subject) -> Vec<Diagnostic> {
    let release = subject.config.release;
    let finding = |process: &Process| {
        let (option, value) = process.options.property(netty::ALLOCATOR)?;
        if !value.trim().eq_ignore_ascii_case("adaptive") || release.has(Feature::Netty42) {
            return None;
        }
        let message = format!("Flink {release} has no adaptive allocator, and takes pooled");
        let finding = Diagnostic::warning(Code::NettyUnsupported, message)
            .at_all(option.place())
            .note(format!("it came with Flink {}", Feature::Netty42.first_release()));
        Some(finding.help(format!("delete -D{} from the options", netty::ALLOCATOR)))
    };
    subject.processes.iter().filter_map(finding).collect()
}

/// The options that only the launcher gets into a container whole.
pub fn unquoted_for_yarn(subject: &Subject) -> Vec<Diagnostic> {
    let finding = |entry: &Entry| {
        let message = format!("{} is not quoted for the shells that start a container", entry.key);
        Diagnostic::info(Code::YarnQuoting, message)
            .at(entry)
            .help("submit with `yarn submit` or `yarn args`, which quote it")
    };
    let grants = subject.processes.iter().filter_map(Process::grant);
    grants.flat_map(|grant| &grant.requoted).map(finding).collect()
}
