//! How a process sits in its container.

use super::Subject;
use crate::{
    config::keys,
    container::{Container, settings, sizing},
    diagnostic::{Diagnostic, Severity},
    role::{Manager, Mode},
    units::MIB,
};

pub fn limit(manager: Manager, container: &Container) -> Diagnostic {
    let Some(fit) = &container.fit else {
        return Diagnostic::info("container-limit", "there is no memory limit to compare with")
            .help("name the container's limit with --memory-limit");
    };
    let finding = Diagnostic::info("container-limit", format!("the {} {fit}", manager.title()))
        .note(format!("the limit comes from {}", fit.limit.source));
    let follow = format!("`{}: fit` follows the limit", keys::CONTAINER_MEMORY.name);
    match fit.unused {
        _ if fit.process > fit.limit.bytes => finding.severity(Severity::Warning).help(follow),
        0..MIB => finding,
        _ => finding.help(follow),
    }
}

pub fn unwritable_value(subject: &Subject) -> Vec<Diagnostic> {
    let is_merged = subject.mode == Mode::Container && settings::has_variables(subject.env);
    Vec::from_iter(is_merged.then(|| subject.config.to_file_text().err()).flatten())
}

/// In container mode the launch itself refuses these.
pub fn bad_setting(subject: &Subject) -> Vec<Diagnostic> {
    let mut own = subject.config.only(|key| key.starts_with("launcher.container."));
    let error = sizing::fit(&mut own, Manager::TaskManager, None).err();
    let error = error.filter(|_| subject.mode != Mode::Container);
    Vec::from_iter(error.map(|error| error.severity(Severity::Warning)))
}
