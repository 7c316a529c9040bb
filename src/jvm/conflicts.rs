//! JVM options that fight the derived flags, or that the JVM would refuse.

use super::{EffectiveOptions, JvmOption, SizeFlag, collector::CMS};
use crate::{
    base::{
        shell::words::takes_next_word,
        units::{self, human_size},
    },
    flink::keys,
    memory::Memory,
    report::{Code, Diagnostic, Result},
};

/// Warnings, or the error that the JVM would stop at.
pub fn check(options: &EffectiveOptions, memory: Option<&Memory>) -> Result<Vec<Diagnostic>> {
    options.all.iter().try_for_each(check_size_is_readable)?;
    check_heap_bounds(options, memory)?;
    check_one_collector(options)?;
    let overrides = SizeFlag::ALL.into_iter().filter_map(|flag| replaced(flag, options, memory?));
    Ok(overrides.chain(stray_word(options)).collect())
}

fn heap_advice(memory: &Memory) -> String {
    format!("delete the option, and size the heap with {}", keys::of(memory.manager()).process.name)
}

/// The JVM takes digits and at most one letter, where Flink also takes `4gb`.
fn check_size_is_readable(option: &JvmOption) -> Result<()> {
    let mut flags = SizeFlag::ALL.into_iter().flat_map(SizeFlag::spellings);
    let Some((flag, size)) = flags.find_map(|flag| Some((flag, option.text.strip_prefix(flag)?)))
    else {
        return Ok(());
    };
    let digits = size.strip_suffix(['k', 'K', 'm', 'M', 'g', 'G', 't', 'T']).unwrap_or(size);
    // A size may also be hexadecimal, or come from a command at the launch.
    let is_computed = size.contains(['x', '$', '`']);
    // OpenJ9 has options such as -Xmso and -Xmxcl.
    let is_other_option = !flag.ends_with('=') && size.starts_with(char::is_alphabetic);
    if digits.parse::<u64>().is_ok() || is_computed || is_other_option {
        return Ok(());
    }
    let meant = units::parse_size_leniently(size).map_or("2g".into(), units::config_size);
    Err(Diagnostic::config(Code::HeapFlagsRefused, format!("the JVM cannot read {}", option.text))
        .at_all(option.place())
        .help(format!("write a whole number and one of k, m or g, as in {flag}{meant}")))
}

fn check_heap_bounds(options: &EffectiveOptions, memory: Option<&Memory>) -> Result<()> {
    let (Some(initial), Some(max)) =
        (options.size(SizeFlag::InitialHeap), options.size(SizeFlag::MaxHeap))
    else {
        return Ok(());
    };
    if initial.1 <= max.1 {
        return Ok(());
    }
    let describe = |(option, bytes): (&JvmOption, u64)| {
        let derived = if option.origin.is_none() { ", derived" } else { "" };
        format!("{} ({}{derived})", option.text, human_size(bytes))
    };
    let message = "the JVM would refuse an initial heap above its maximum";
    Err(Diagnostic::config(Code::HeapFlagsRefused, message)
        .at_all([initial, max].into_iter().filter_map(|(option, _)| option.place()))
        .note([initial, max].map(describe).join(" > "))
        .help(memory.map_or("give -Xms and -Xmx the same size".into(), heap_advice)))
}

fn check_one_collector(options: &EffectiveOptions) -> Result<()> {
    let mut on = options.collectors();
    // A Java that is not known may be one that ignores the flag.
    on.retain(|(name, _)| *name != CMS || options.java_major.is_some());
    let [(first, one), (second, other), ..] = on[..] else { return Ok(()) };
    let message = format!("the JVM would refuse two collectors, {first} and {second}");
    Err(Diagnostic::config(Code::TwoCollectors, message)
        .at_all([one, other].into_iter().filter_map(JvmOption::place))
        .help(format!("delete one, or put -XX:-Use{first}GC before {}", other.text)))
}

fn replaced(flag: SizeFlag, options: &EffectiveOptions, memory: &Memory) -> Option<Diagnostic> {
    let (option, bytes) = options.size(flag)?;
    let keys = keys::of(memory.manager());
    let (derived, instead) = match flag {
        SizeFlag::MaxHeap | SizeFlag::InitialHeap => (memory.heap_bytes(), None),
        SizeFlag::Direct => (memory.direct_bytes()?, Some(keys.off_heap)),
        SizeFlag::Metaspace => (memory.envelope().metaspace.bytes, Some(keys.metaspace)),
    };
    if bytes == derived {
        return None;
    }
    let help = match instead {
        Some(key) => format!("delete the option, and set {} instead", key.name),
        None => heap_advice(memory),
    };
    let (own, size) = (flag.with_size(derived), human_size(derived));
    let message = format!("{} replaces the derived {own} ({size})", option.text);
    let warning = Diagnostic::warning(Code::FlagOverridden, message).at_all(option.place());
    Some(warning.note("Flink still plans its memory with the derived size").help(help))
}

fn stray_word(options: &EffectiveOptions) -> Option<Diagnostic> {
    let mut is_value = false;
    let stray = options.all.iter().filter(|option| option.is_in_command()).find(|option| {
        let is_expected = is_value || option.text.starts_with(['-', '@', '$', '`']);
        is_value = takes_next_word(option.text.as_bytes());
        !is_expected
    })?;
    // The word is not shown: it may be the second half of a password.
    let warning =
        Diagnostic::warning(Code::StrayJvmWord, "a word among the JVM options is no option")
            .at(stray.origin.clone()?)
            .note("the JVM will take it for the main class, and fail")
            .help("put quotes around a value with blanks, as in -Dname=\"two words\"");
    Some(warning)
}
