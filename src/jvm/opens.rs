//! The JDK packages that Flink's shipped configuration opens, and that a user's options may lack.

use super::EffectiveOptions;
use crate::{
    base::Environment,
    config::{Config, Entry},
    flink::{Feature, Release, keys},
    report::{Code, Diagnostic, Origin, Severity},
};

/// From here on the JDK refuses reflection into its own packages.
pub const FIRST_CLOSED_JAVA: u32 = 16;
const VARIABLE: &str = "FLINK_ENV_JAVA_OPTS";
const OPENS: &str = "--add-opens";
const EXPORTS: &str = "--add-exports";

/// Flink also ships exports of `jdk.compiler`. A JRE has no such module, and warns of each.
#[rustfmt::skip]
const SHIPPED: [(&str, &str, &[&str]); 3] = [
    (OPENS, "java.base", &[
        "java.lang", "java.lang.reflect", "java.net", "java.io", "java.nio", "sun.nio.ch", "java.text",
        "java.time", "java.util", "java.util.concurrent", "java.util.concurrent.atomic",
        "java.util.concurrent.locks",
    ]),
    (EXPORTS, "java.rmi", &["sun.rmi.registry"]),
    (EXPORTS, "java.security.jgss", &["sun.security.krb5"]),
];
const IP_ADDRESSES: (&str, &str, &[&str]) = (EXPORTS, "java.base", &["sun.net.util"]);

/// For a launch: a warning where the user's own options took the place of the shipped ones.
pub fn replaced(config: &Config, env: &Environment, jvm: &EffectiveOptions) -> Option<Diagnostic> {
    if own_options(config).is_none() && env.get(VARIABLE).is_none() {
        return None;
    }
    missing(config, env, jvm).filter(|finding| finding.severity == Severity::Warning)
}

/// Only a note, unless a package that jobs reflect on is lacking, and that is known to matter.
pub fn missing(config: &Config, env: &Environment, jvm: &EffectiveOptions) -> Option<Diagnostic> {
    if !config.release.has(Feature::RunsOnJava17) {
        return None;
    }
    let lacked = lacked(config.release, jvm);
    let closed_java = jvm.java_major.filter(|major| *major >= FIRST_CLOSED_JAVA);
    let java = closed_java.map_or("Java 17 and later".into(), |major| format!("Java {major}"));
    let is_opens = lacked.first()?.flag == OPENS;
    let packages: Vec<_> = lacked.iter().map(|lacked| lacked.package).collect();
    let message = format!(
        "the JVM options lack {} of the {OPENS} and {EXPORTS} that Flink ships for {java}",
        lacked.len()
    );
    let matters = closed_java.is_some() || jvm.java_major.is_none() && displaces_opens(config);
    let mut finding = Diagnostic::warning(Code::MissingOpens, message)
        .severity(if is_opens && matters { Severity::Warning } else { Severity::Note })
        .note(format!("closed to Flink: {}", packages.join(", ")));
    if is_opens {
        finding = finding.note(
            "a job that reflects on one, as Kryo does, fails with InaccessibleObjectException",
        );
    }
    let options = lacked.iter().map(|lacked| format!("{}={}", lacked.flag, lacked.target()));
    Some(with_advice(config, env, finding, &Vec::from_iter(options).join(" ")))
}

/// Whether a `-D` has taken the place of options in the file that opened more.
fn displaces_opens(config: &Config) -> bool {
    let opened = |entry: &Entry| entry.text().matches(OPENS).count();
    let own = config.get(keys::OPTS_ALL).filter(|own| own.origin == Origin::CommandLine);
    own.is_some_and(|own| {
        config.entries().iter().any(|entry| entry.key == own.key && opened(entry) > opened(own))
    })
}

fn own_options(config: &Config) -> Option<&Entry> {
    config.script_entry(keys::OPTS_ALL).or(config.script_entry(keys::OPTS))
}

struct Access {
    flag: &'static str,
    module: &'static str,
    package: &'static str,
}

impl Access {
    fn target(&self) -> String {
        format!("{}/{}=ALL-UNNAMED", self.module, self.package)
    }
}

fn lacked(release: Release, jvm: &EffectiveOptions) -> Vec<Access> {
    // An argument file or a command may well supply them.
    if jvm.texts().any(|word| word.starts_with(['@', '`']) || word.starts_with("$(")) {
        return Vec::new();
    }
    // The flag may stand as a word of its own, and to open a package also exports it.
    let given = Vec::from_iter(jvm.texts()).join("=");
    let is_given = |flag, access: &Access| given.contains(&format!("{flag}={}", access.target()));
    let groups =
        SHIPPED.iter().chain(release.has(Feature::ExportsSunNetUtil).then_some(&IP_ADDRESSES));
    let shipped = groups.flat_map(|(flag, module, packages)| {
        packages.iter().map(|package| Access { flag, module, package })
    });
    shipped.filter(|access| !is_given(access.flag, access) && !is_given(OPENS, access)).collect()
}

fn with_advice(config: &Config, env: &Environment, finding: Diagnostic, add: &str) -> Diagnostic {
    if env.get(VARIABLE).is_some() {
        return finding.help(format!("add to {VARIABLE}: {add}"));
    }
    let Some(own) = own_options(config) else {
        return finding.fix(vec![config.setting(keys::OPTS_ALL.name, add)], "").sure();
    };
    if config.release.has(Feature::DefaultOptsKeys) && config.get(keys::DEFAULT_OPTS_ALL).is_none()
    {
        return finding
            .at(own)
            .fix(vec![config.setting(keys::DEFAULT_OPTS_ALL.name, add)], "")
            .sure();
    }
    finding.at(own).help(format!("add to {}: {add}", own.key))
}
