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
    },
    report::{Code, Diagnostic, Severity},
};

pub fn unsuitable_java(subject: &Subject) -> Vec<Diagnostic> {
    let release = subject.config.release;
    // The Java beside a mere file says nothing of the cluster's.
    let (Some(java), true) = (&subject.site.java, subject.runs_here) else { return Vec::new() };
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
            .note(format!("the launcher would run {}", java.path.display()))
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

pub fn missing_opens(subject: &Subject) -> Vec<Diagnostic> {
    let Subject { config, site, .. } = *subject;
    if subject.runs_here && site.java_major().is_some_and(|major| major < FIRST_CLOSED_JAVA) {
        return Vec::new();
    }
    let missing = |process: &Process| opens::missing(config, &site.env, &process.options);
    subject.processes.iter().filter_map(missing).collect()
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
