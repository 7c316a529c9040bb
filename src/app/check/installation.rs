//! What `check` finds by looking at this machine: its plugins, its `workers`, its files and its Java.

use std::path::{Path, PathBuf};

use crate::{
    advice::rules::{self, Subject, installation},
    app::{Context, setup::Setup},
    deploy::Process,
    flink::{Install, Mode, Role, Style},
    jvm::{Java, JvmOption, refusal},
    launch::{cluster, entrypoint},
    report::Diagnostic,
    sys::{host, process::jvm_trial},
};

/// Each costs a run of the JVM, and only once it has refused them together.
const MAX_TRIED_ALONE: usize = 100;

pub fn findings(context: &Context, setup: &Setup, subject: &Subject) -> Vec<Diagnostic> {
    // Outside its container, a file tells nothing of what the image holds.
    let is_elsewhere =
        context.mode() == Mode::Container && !context.is_in_image && !context.as_entrypoint;
    let is_at_hand = context.options.config.is_none() && !is_elsewhere;
    let Some(install) = setup.install.as_ref().filter(|_| is_at_hand) else { return Vec::new() };
    let mut findings = Vec::new();
    if setup.config.by_name("yarn.provided.lib.dirs").is_none() {
        findings =
            installation::missing_file_systems(&setup.config, || file_systems(context, install));
    }
    if context.mode() == Mode::Standalone {
        let workers = context.conf_dir(&install.home).join("workers");
        findings.extend(installation::crowded_host(
            subject,
            &workers,
            local_workers(context, subject, &workers),
        ));
    }
    for process in subject.processes.iter().filter(|_| subject.runs_here) {
        findings.extend(missing_files(context, setup, process).unwrap_or_default());
        findings.extend(
            subject.site.java.iter().flat_map(|java| refused_options(subject, process, java)),
        );
    }
    findings
}

fn file_systems(context: &Context, install: &Install) -> Vec<String> {
    let folders = fs_err::read_dir(&install.plugins).into_iter().flatten().flatten();
    let plugins = folders.flat_map(|folder| {
        host::install::jars_in(&folder.path(), &context.env).unwrap_or_default()
    });
    let name = |jar: &PathBuf| jar.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let provides = |jar: &PathBuf| name(jar).contains("-fs-") || host::jar::has_file_system(jar);
    let mut names =
        Vec::from_iter(plugins.chain(install.jars.clone()).filter(provides).map(|jar| name(&jar)));
    let enabled = entrypoint::built_in_plugins(&context.env).unwrap_or_default();
    names.extend(enabled.into_iter().filter(|name| name.contains("-fs-")).map(String::from));
    names
}

fn local_workers(context: &Context, subject: &Subject, file: &Path) -> u64 {
    let members = host::config_file::read_bytes(file)
        .and_then(|bytes| cluster::parse(Role::TaskManager, "", &bytes));
    let own_name = host::hostname(&context.env);
    let is_local = |host: &str| subject.is_loopback(host) || own_name == host;
    members.unwrap_or_default().iter().filter(|member| is_local(&member.host)).count() as u64
}

/// Only a launch knows the values of the scripts' own variables, so the paths are taken from one.
fn missing_files(context: &Context, setup: &Setup, process: &Process) -> Option<Vec<Diagnostic>> {
    let names_file =
        |option: &&JvmOption| option.agent().is_some() || option.written_folder().is_some();
    let mut as_written = process.options.all.iter().filter(names_file).peekable();
    as_written.peek()?;
    let request = context.request(process.manager().role(), Style::Foreground, &[]);
    let plan = context
        .prepare_with(&request, setup.install.clone()?, setup.config.clone(), Vec::new())
        .ok()?
        .plan;
    let argv = plan.preview(0).ok()?.argv;
    let in_argv =
        argv.iter().map(|word| JvmOption { text: word.to_string_lossy().into(), origin: None });
    let mut in_argv = Vec::from_iter(in_argv.filter(|option| names_file(&option))).into_iter();
    // A launch makes its log folder.
    let exists = |path: &Path| path.exists() || plan.files.log_dir.starts_with(path);
    let finding = |option: &JvmOption| {
        let text = if option.is_in_command() { in_argv.next()?.text } else { option.text.clone() };
        installation::missing_file(&JvmOption { text, ..option.clone() }, plan.java.major, exists)
    };
    Some(as_written.filter_map(finding).collect())
}

fn refused_options(subject: &Subject, process: &Process, java: &Java) -> Vec<Diagnostic> {
    let ignores = rules::ignores_unknown_flags(subject, process);
    let is_open = |option: &&JvmOption| {
        option.origin.is_some()
            && option.text != refusal::IGNORE_UNKNOWN
            && refusal::known_fault(option, java.major, ignores).is_none()
    };
    let own = process.options.all.iter().filter(is_open);
    let own = Vec::from_iter(
        own.filter_map(|option| Some((option, refusal::harmless_form(&option.text)?))),
    );
    let texts = Vec::from_iter(own.iter().map(|(_, text)| *text));
    if own.is_empty() || jvm_trial::objection(java, &texts).is_none() {
        return Vec::new();
    }
    let finding = |(at, (option, text)): (usize, &(&JvmOption, &str))| {
        let unlocks =
            texts[..at].iter().copied().filter(|earlier| earlier.starts_with("-XX:+Unlock"));
        let alone = Vec::from_iter(unlocks.chain([*text]));
        let reason = jvm_trial::objection(java, &alone)?;
        let is_fatal = !ignores
            || jvm_trial::objection(java, &[&[refusal::IGNORE_UNKNOWN], &alone[..]].concat())
                .is_some();
        Some(refusal::fault(option, &reason.replace("-Xlog:disable", "-Xlog"), is_fatal))
    };
    own.iter().enumerate().take(MAX_TRIED_ALONE).filter_map(finding).collect()
}
