//! The Java in use, and the packages that Flink needs opened in it.

use super::Subject;
use crate::{
    config::keys,
    diagnostic::{Diagnostic, Severity},
    plan::{self, outline::Outline},
    release::Feature,
    role::Mode,
};

/// From here on the JDK refuses reflection into its own packages.
const FIRST_CLOSED_JAVA: u32 = 16;

/// What Flink's shipped configuration opens and exports, by module.
#[rustfmt::skip]
const SHIPPED: [(&str, &str, &[&str]); 4] = [
    ("--add-opens", "java.base", &[
        "java.lang", "java.lang.reflect", "java.net", "java.io", "java.nio", "sun.nio.ch", "java.text",
        "java.time", "java.util", "java.util.concurrent", "java.util.concurrent.atomic",
        "java.util.concurrent.locks",
    ]),
    ("--add-exports", "java.rmi", &["sun.rmi.registry"]),
    ("--add-exports", "java.security.jgss", &["sun.security.krb5"]),
    ("--add-exports", "jdk.compiler", &[
        "com.sun.tools.javac.api", "com.sun.tools.javac.file", "com.sun.tools.javac.parser",
        "com.sun.tools.javac.tree", "com.sun.tools.javac.util",
    ]),
];
const IP_ADDRESSES: (&str, &str, &[&str]) = ("--add-exports", "java.base", &["sun.net.util"]);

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
    let is_open = major.is_some_and(|major| major < FIRST_CLOSED_JAVA) && subject.runs_here;
    if is_open || !subject.config.release.has(Feature::RunsOnJava17) {
        return Vec::new();
    }
    let major = major.filter(|major| *major >= FIRST_CLOSED_JAVA);
    let of_each = subject.outlines.iter().map(lacking).collect::<Vec<_>>();
    let lacked_by_any = |option: &String| of_each.iter().any(|lacked| lacked.contains(option));
    let missing: Vec<_> =
        shipped(subject.outlines.first()).into_iter().filter(lacked_by_any).collect();
    if missing.is_empty() {
        return Vec::new();
    }
    let java = major.map_or("Java 17 and later".into(), |major| format!("Java {major}"));
    let packages: Vec<_> =
        missing.iter().filter_map(|option| option.split(['/', '=']).nth(2)).collect();
    let message = format!(
        "the JVM options lack {} of the --add-opens and --add-exports that Flink needs on {java}",
        missing.len()
    );
    let finding = Diagnostic::warning("missing-opens", message)
        .severity(if major.is_some() { Severity::Warning } else { Severity::Note })
        .note(format!("closed to Flink: {}", packages.join(", ")))
        .note("a job that reaches into one, as Kryo does, fails with InaccessibleObjectException");
    vec![with_remedy(subject, finding, &missing.join(" "))]
}

fn shipped(outline: Option<&Outline>) -> Vec<String> {
    let parses_addresses =
        outline.is_some_and(|o| o.config.release.has(Feature::ExportsSunNetUtil));
    let groups = SHIPPED.iter().chain(parses_addresses.then_some(&IP_ADDRESSES));
    let options = groups.flat_map(|(flag, module, packages)| {
        packages.iter().map(move |package| format!("{flag}={module}/{package}=ALL-UNNAMED"))
    });
    options.collect()
}

fn lacking(outline: &Outline) -> Vec<String> {
    let jvm = outline.jvm();
    let words: Vec<_> = jvm.words().map(|(word, _)| word).collect();
    // An argument file or a command may well supply them.
    if words.iter().any(|word| word.starts_with(['@', '`']) || word.starts_with("$(")) {
        return Vec::new();
    }
    // The flag may stand as a word of its own, and to open a package also exports it.
    let joined = words
        .join(" ")
        .replace("--add-opens ", "--add-opens=")
        .replace("--add-exports ", "--add-exports=");
    let is_given = |option: &String| {
        joined.contains(option) || joined.contains(&option.replace("--add-exports", "--add-opens"))
    };
    shipped(Some(outline)).into_iter().filter(|option| !is_given(option)).collect()
}

fn with_remedy(subject: &Subject, finding: Diagnostic, options: &str) -> Diagnostic {
    const VARIABLE: &str = "FLINK_ENV_JAVA_OPTS";
    let config = subject.config;
    if subject.mode != Mode::Yarn && subject.env.get(VARIABLE).is_some() {
        return finding.help(format!("add to {VARIABLE}: {options}"));
    }
    let own = config.script_entry(keys::OPTS_ALL).or(config.script_entry(keys::OPTS));
    let finding = own.iter().fold(finding, |finding, entry| finding.at(entry.place()));
    let has_defaults = config.release.has(Feature::DefaultOptsKeys);
    match own {
        None => finding.fix(vec![config.setting(keys::OPTS_ALL.name, options)], ""),
        Some(_) if has_defaults && config.get(keys::DEFAULT_OPTS_ALL).is_none() => {
            finding.fix(vec![config.setting(keys::DEFAULT_OPTS_ALL.name, options)], "")
        }
        Some(entry) => finding.help(format!("add to {}: {options}", entry.key)),
    }
}
