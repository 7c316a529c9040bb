//! The Java in use, and the packages that Flink needs opened in it.

use super::Subject;
use crate::{
    diagnostic::Diagnostic,
    plan::{
        self, netty,
        opens::{self, FIRST_CLOSED_JAVA},
    },
    release::Feature,
};

pub fn unsuitable_java(subject: &Subject) -> Vec<Diagnostic> {
    let (Some(java), release) = (subject.java, subject.config.release) else { return Vec::new() };
    let too_old = plan::check_java(java, release).err();
    let is_too_new =
        |major: &u32| *major >= FIRST_CLOSED_JAVA && !release.has(Feature::RunsOnJava17);
    let too_new = java.major.filter(is_too_new).map(|major| {
        let since = Feature::RunsOnJava17.first_release();
        Diagnostic::warning("new-java", format!("Flink {release} is not made for Java {major}"))
            .note(format!("the launcher would run {}", java.path.display()))
            .help(format!(
                "set env.java.home or JAVA_HOME to a JDK 11, or upgrade to Flink {since}"
            ))
    });
    // The Java beside a mere file says nothing of the cluster's.
    too_old.into_iter().chain(too_new).filter(|_| subject.runs_here).collect()
}

pub fn missing_opens(subject: &Subject) -> Vec<Diagnostic> {
    let major = subject.java.and_then(|java| java.major);
    let is_open = subject.runs_here && major.is_some_and(|major| major < FIRST_CLOSED_JAVA);
    let outlines = subject.outlines.iter().filter(|_| !is_open);
    outlines.filter_map(|outline| opens::missing(&outline.config, outline.jvm())).collect()
}

pub fn missing_allocator(subject: &Subject) -> Vec<Diagnostic> {
    let release = subject.config.release;
    let set = subject.outlines.iter().filter_map(|o| o.jvm().property(netty::ALLOCATOR));
    set.filter(|own| own.value.trim().eq_ignore_ascii_case("adaptive"))
        .filter(|_| !release.has(Feature::Netty42))
        .map(|own| {
            let message = format!("Flink {release} has no adaptive allocator, and takes pooled");
            Diagnostic::warning("netty-unsupported", message)
                .at(own.place)
                .note(format!("it came with Flink {}", Feature::Netty42.first_release()))
                .help(format!("delete -D{} from the options", netty::ALLOCATOR))
        })
        .collect()
}
