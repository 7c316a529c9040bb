//! The JDK packages that Flink's shipped configuration opens, and that a user's options may lack.

use super::netty::Jvm;
use crate::{
    config::{Config, Entry, keys},
    diagnostic::{Diagnostic, Severity},
    release::{Feature, Release},
};

/// From here on the JDK refuses reflection into its own packages.
pub const FIRST_CLOSED_JAVA: u32 = 16;
const VARIABLE: &str = "FLINK_ENV_JAVA_OPTS";
const OPENS: &str = "--add-opens";
const EXPORTS: &str = "--add-exports";

#[rustfmt::skip]
const SHIPPED: [(&str, &str, &[&str]); 4] = [
    (OPENS, "java.base", &[
        "java.lang", "java.lang.reflect", "java.net", "java.io", "java.nio", "sun.nio.ch", "java.text",
        "java.time", "java.util", "java.util.concurrent", "java.util.concurrent.atomic",
        "java.util.concurrent.locks",
    ]),
    (EXPORTS, "java.rmi", &["sun.rmi.registry"]),
    (EXPORTS, "java.security.jgss", &["sun.security.krb5"]),
    (EXPORTS, "jdk.compiler", &[
        "com.sun.tools.javac.api", "com.sun.tools.javac.file", "com.sun.tools.javac.parser",
        "com.sun.tools.javac.tree", "com.sun.tools.javac.util",
    ]),
];
const IP_ADDRESSES: (&str, &str, &[&str]) = (EXPORTS, "java.base", &["sun.net.util"]);

/// For a launch: a warning where the user's own options took the place of the shipped ones.
pub fn replaced(config: &Config, jvm: Jvm) -> Option<Diagnostic> {
    let has_own = own_options(config).is_some() || jvm.env.get(VARIABLE).is_some();
    let finding = has_own.then(|| missing(config, jvm))??;
    (finding.severity == Severity::Warning).then_some(finding)
}

/// Only a note unless this Java is known to be closed, and a package that jobs reflect on with it.
pub fn missing(config: &Config, jvm: Jvm) -> Option<Diagnostic> {
    if !config.release.has(Feature::RunsOnJava17) {
        return None;
    }
    let lacked = lacked(config.release, jvm);
    let closed_java = jvm.major.filter(|major| *major >= FIRST_CLOSED_JAVA);
    let java = closed_java.map_or("Java 17 and later".into(), |major| format!("Java {major}"));
    let is_opens = lacked.first()?.starts_with(OPENS);
    let packages: Vec<_> = lacked.iter().filter_map(|o| o.split(['/', '=']).nth(2)).collect();
    let message = format!(
        "the JVM options lack {} of the {OPENS} and {EXPORTS} that Flink ships for {java}",
        lacked.len()
    );
    let severity =
        if is_opens && closed_java.is_some() { Severity::Warning } else { Severity::Note };
    let mut finding = Diagnostic::warning("missing-opens", message)
        .severity(severity)
        .note(format!("closed to Flink: {}", packages.join(", ")));
    let failure =
        "a job that reflects on one, as Kryo does, fails with InaccessibleObjectException";
    finding.notes.extend(is_opens.then(|| failure.into()));
    Some(with_remedy(config, jvm, finding, &lacked.join(" ")))
}

fn own_options(config: &Config) -> Option<&Entry> {
    config.script_entry(keys::OPTS_ALL).or(config.script_entry(keys::OPTS))
}

fn lacked(release: Release, jvm: Jvm) -> Vec<String> {
    let words: Vec<_> = jvm.words().map(|(word, _)| word).collect();
    // An argument file or a command may well supply them.
    if words.iter().any(|word| word.starts_with(['@', '`']) || word.starts_with("$(")) {
        return Vec::new();
    }
    // The flag may stand as a word of its own, and to open a package also exports it.
    let given = words.join("=");
    let is_given = |flag, target: &str| given.contains(&format!("{flag}={target}"));
    let groups =
        SHIPPED.iter().chain(release.has(Feature::ExportsSunNetUtil).then_some(&IP_ADDRESSES));
    let targets = groups.flat_map(|(flag, module, packages)| {
        packages.iter().map(move |package| (*flag, format!("{module}/{package}=ALL-UNNAMED")))
    });
    let lacked =
        targets.filter(|(flag, target)| !is_given(*flag, target) && !is_given(OPENS, target));
    lacked.map(|(flag, target)| format!("{flag}={target}")).collect()
}

fn with_remedy(config: &Config, jvm: Jvm, finding: Diagnostic, options: &str) -> Diagnostic {
    if jvm.env.get(VARIABLE).is_some() {
        return finding.help(format!("add to {VARIABLE}: {options}"));
    }
    let Some(own) = own_options(config) else {
        return finding.fix(vec![config.setting(keys::OPTS_ALL.name, options)], "");
    };
    let finding = finding.at(own.place());
    match config.release.has(Feature::DefaultOptsKeys)
        && config.get(keys::DEFAULT_OPTS_ALL).is_none()
    {
        true => finding.fix(vec![config.setting(keys::DEFAULT_OPTS_ALL.name, options)], ""),
        false => finding.help(format!("add to {}: {options}", own.key)),
    }
}
