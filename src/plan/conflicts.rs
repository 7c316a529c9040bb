//! JVM options that fight the derived flags, or that the JVM would refuse.

use super::{
    options::{JvmOption, collector},
    words::takes_next_word,
};
use crate::{
    config::keys,
    diagnostic::{Diagnostic, Result},
    memory::Memory,
    role::Manager,
    units::{self, human_size},
};

/// Each flag's spellings. Of several, the JVM obeys the last.
pub const MAX_HEAP: &[&str] = &["-Xmx", "-XX:MaxHeapSize="];
pub const INITIAL_HEAP: &[&str] = &["-Xms", "-XX:InitialHeapSize="];
pub const DIRECT: &[&str] = &["-XX:MaxDirectMemorySize="];
pub const METASPACE: &[&str] = &["-XX:MaxMetaspaceSize="];

/// The option that sets a size, and its bytes.
pub fn size_in_effect<'a>(
    options: &'a [JvmOption],
    spellings: &[&str],
) -> Option<(&'a JvmOption, u64)> {
    options.iter().rev().find_map(|option| {
        let text = option.text.to_str()?;
        let size = spellings.iter().find_map(|flag| text.strip_prefix(flag))?;
        Some((option, units::parse_size(size)?))
    })
}

/// Warnings, or the error that the JVM would stop at.
pub fn check(options: &[JvmOption], memory: Option<&Memory>) -> Result<Vec<Diagnostic>> {
    readable_sizes(options)?;
    heap_bounds(options, memory)?;
    one_collector(options)?;
    let overrides = memory.into_iter().flat_map(|memory| overrides(options, memory));
    Ok(overrides.chain(stray_word(options)).collect())
}

fn at(diagnostic: Diagnostic, options: &[&JvmOption]) -> Diagnostic {
    options.iter().filter_map(|option| option.place()).fold(diagnostic, Diagnostic::at)
}

fn heap_advice(memory: &Memory) -> String {
    format!("delete the option, and size the heap with {}", keys::of(memory.manager()).process.name)
}

/// The JVM takes digits and at most one letter, where Flink also takes `4gb`.
fn readable_sizes(options: &[JvmOption]) -> Result<()> {
    for option in options {
        let text = option.text.to_string_lossy();
        let mut flags = [MAX_HEAP, INITIAL_HEAP, DIRECT, METASPACE].into_iter().flatten();
        let Some((flag, size)) = flags.find_map(|flag| Some((flag, text.strip_prefix(flag)?)))
        else {
            continue;
        };
        let digits = size.strip_suffix(['k', 'K', 'm', 'M', 'g', 'G', 't', 'T']).unwrap_or(size);
        // A size may also be hexadecimal, or come from a command at the launch.
        let is_computed = size.contains(['x', '$', '`']);
        // OpenJ9 has options such as -Xmso and -Xmxcl.
        let is_other_option = !flag.ends_with('=') && size.starts_with(char::is_alphabetic);
        if digits.parse::<u64>().is_err() && !is_computed && !is_other_option {
            let meant = units::parse_size_leniently(size).map_or("2g".into(), units::config_size);
            let error =
                Diagnostic::config("heap-flags-refused", format!("the JVM cannot read {text}"))
                    .help(format!(
                        "write a whole number and one of k, m or g, as in {flag}{meant}"
                    ));
            return Err(at(error, &[option]));
        }
    }
    Ok(())
}

fn heap_bounds(options: &[JvmOption], memory: Option<&Memory>) -> Result<()> {
    match (size_in_effect(options, INITIAL_HEAP), size_in_effect(options, MAX_HEAP)) {
        (Some((initial, initial_bytes)), Some((max, max_bytes))) if initial_bytes > max_bytes => {
            let describe = |option: &JvmOption, bytes| {
                let derived = if option.origin.is_none() { ", derived" } else { "" };
                format!("{} ({}{derived})", option.text.display(), human_size(bytes))
            };
            let sizes = [describe(initial, initial_bytes), describe(max, max_bytes)];
            let message = "the JVM would refuse an initial heap above its maximum";
            let error = Diagnostic::config("heap-flags-refused", message)
                .note(sizes.join(" > "))
                .help(memory.map_or("give -Xms and -Xmx the same size".into(), heap_advice));
            Err(at(error, &[initial, max]))
        }
        _ => Ok(()),
    }
}

fn one_collector(options: &[JvmOption]) -> Result<()> {
    let mut chosen: Vec<(&str, &JvmOption)> = Vec::new();
    for option in options {
        let text = option.text.to_str().unwrap_or_default();
        let turned_off = text.strip_prefix("-XX:-Use").and_then(|rest| rest.strip_suffix("GC"));
        chosen.retain(|(name, _)| ![turned_off, collector(text)].contains(&Some(name)));
        chosen.extend(collector(text).map(|name| (name, option)));
    }
    // From JDK 14 on, the flag of the removed CMS collector is ignored.
    chosen.retain(|(name, _)| *name != "ConcMarkSweep");
    let [(first, one), (second, other), ..] = chosen[..] else { return Ok(()) };
    let message = format!("the JVM would refuse two collectors, {first} and {second}");
    let error = Diagnostic::config("two-collectors", message)
        .help(format!("delete one, or put -XX:-Use{first}GC before {}", other.text.display()));
    Err(at(error, &[one, other]))
}

fn overrides(options: &[JvmOption], memory: &Memory) -> Vec<Diagnostic> {
    let off_heap = match memory.manager() {
        Manager::TaskManager => keys::TM_TASK_OFF_HEAP,
        Manager::JobManager => keys::JM_OFF_HEAP,
    };
    let instead = |key: &keys::Key| format!("delete the option, and set {} instead", key.name);
    let metaspace = memory.envelope().metaspace.bytes;
    let flags = [
        (MAX_HEAP, Some(memory.heap_bytes()), heap_advice(memory)),
        (INITIAL_HEAP, Some(memory.heap_bytes()), heap_advice(memory)),
        (DIRECT, memory.direct_bytes(), instead(off_heap)),
        (METASPACE, Some(metaspace), instead(keys::of(memory.manager()).metaspace)),
    ];
    let warn = |(spellings, derived, help): (&[&str], Option<u64>, String)| {
        let (derived, (option, bytes)) = (derived?, size_in_effect(options, spellings)?);
        let flag = format!("{}{derived} ({})", spellings[0], human_size(derived));
        let message = format!("{} replaces the derived {flag}", option.text.display());
        let warning = Diagnostic::warning("flag-overridden", message)
            .note("Flink still plans its memory with the derived size")
            .help(help);
        (bytes != derived).then(|| at(warning, &[option]))
    };
    flags.into_iter().filter_map(warn).collect()
}

fn stray_word(options: &[JvmOption]) -> Option<Diagnostic> {
    let mut is_value = false;
    let stray = options.iter().find(|option| {
        let bytes = option.text.as_encoded_bytes();
        let is_expected = is_value || matches!(bytes, [b'-' | b'@' | b'$' | b'`', ..]);
        is_value = takes_next_word(bytes);
        !is_expected
    })?;
    // The word is not shown: it may be the second half of a password.
    let place = crate::diagnostic::Place { origin: stray.origin.clone()?, text: String::new() };
    let warning =
        Diagnostic::warning("stray-jvm-word", "a word among the JVM options is no option")
            .note("the JVM will take it for the main class, and fail")
            .help("put quotes around a value with blanks, as in -Dname=\"two words\"");
    Some(warning.at(place))
}
