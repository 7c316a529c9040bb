//! The options that a JVM will not start with, and what it says of them.

use super::JvmOption;
use crate::{
    base::secret,
    report::{Code, Diagnostic},
};

/// With it, the JVM passes over a flag that it does not know.
pub const IGNORE_UNKNOWN: &str = "-XX:+IgnoreUnrecognizedVMOptions";

/// Flags that old configurations often have, and the first Java that no longer knows them.
#[rustfmt::skip]
const REMOVED: [(u32, &[&str]); 2] = [
    (11, &[
        "PrintGCDateStamps", "PrintGCTimeStamps", "PrintGCApplicationStoppedTime", "PrintGCCause",
        "PrintHeapAtGC", "PrintTenuringDistribution", "PrintAdaptiveSizePolicy", "PrintReferenceGC",
        "UseGCLogFileRotation", "NumberOfGCLogFiles", "GCLogFileSize", "UseParNewGC",
    ]),
    (17, &[
        "UseConcMarkSweepGC", "CMSInitiatingOccupancyFraction", "UseCMSInitiatingOccupancyOnly",
        "CMSParallelRemarkEnabled", "CMSClassUnloadingEnabled", "PermSize", "MaxPermSize",
    ]),
];

/// The JVM acts on these as soon as it reads them, or they are none of its own.
const NEVER_TRIED: [&str; 14] = [
    "--",
    "-D",
    "-javaagent",
    "-agent",
    "-Xrun",
    "-Xlog",
    "-verbose",
    "-XX:Flags",
    "-XX:VMOptionsFile",
    "-XX:StartFlightRecording",
    "-XX:FlightRecorder",
    "-jar",
    "-cp",
    "-classpath",
];

const REFUSALS: [&str; 3] = [
    "Could not create the Java Virtual Machine",
    "Error occurred during initialization of",
    // An @file of options.
    "Error: could not open",
];

/// The same words tell of a machine that is short of something for now.
const SHORTAGES: [&str; 5] =
    ["reserve", "allocate", "insufficient memory", "native thread", "already in use"];

/// The JVM's own reasons, if `output` shows that it will refuse these options every time.
pub fn reasons(output: &str) -> Option<Vec<&str>> {
    let says_any = |phrases: &[&str]| phrases.iter().any(|phrase| output.contains(phrase));
    let is_routine = |line: &str| {
        line.trim().is_empty()
            || ["Picked up ", "NOTE: Picked up ", "Error: A fatal exception", "\tat "]
                .iter()
                .any(|start| line.starts_with(start))
    };
    let reasons = output.lines().filter(|line| !is_routine(line)).take(10);
    (says_any(&REFUSALS) && !says_any(&SHORTAGES)).then(|| reasons.collect())
}

/// What may stand for `option` on the command line of a JVM that only reads its options.
pub fn harmless_form(option: &str) -> Option<&str> {
    if option.starts_with("-Xlog:") {
        return Some("-Xlog:disable");
    }
    let is_harmless = option.starts_with('-')
        && !NEVER_TRIED.iter().any(|start| option.starts_with(start))
        && !option.contains(['$', '`'])
        && !secret::holds_secret(option);
    is_harmless.then_some(option)
}

/// What is known without asking a JVM.
pub fn known_fault(
    option: &JvmOption,
    java: Option<u32>,
    ignores_unknown: bool,
) -> Option<Diagnostic> {
    let size = ["-Xss", "-Xmn"].iter().find_map(|flag| option.text.strip_prefix(flag));
    if let Some(size) = size.filter(|size| !size.contains(['$', '`'])) {
        let number = size.strip_suffix(['k', 'K', 'm', 'M', 'g', 'G', 't', 'T']).unwrap_or(size);
        let is_read = number.parse::<u64>().is_ok() || number.starts_with("0x");
        return (!is_read)
            .then(|| fault(option, "its size must be a whole number, with k, m or g", true));
    }
    let flag =
        option.text.strip_prefix("-XX:")?.trim_start_matches(['+', '-']).split('=').next()?;
    let (since, _) =
        REMOVED.iter().find(|(since, flags)| java >= Some(*since) && flags.contains(&flag))?;
    Some(fault(option, &format!("Java {since} and later do not have it"), !ignores_unknown))
}

pub fn fault(option: &JvmOption, reason: &str, is_fatal: bool) -> Diagnostic {
    let shown = secret::mask_text(&option.text);
    let finding = if is_fatal {
        Diagnostic::config(Code::BadJvmOptions, format!("the JVM refuses {shown}"))
    } else {
        Diagnostic::warning(Code::IgnoredJvmOption, format!("the JVM ignores {shown}"))
    };
    finding.at_all(option.place()).note(reason).help("correct the option, or take it out")
}
