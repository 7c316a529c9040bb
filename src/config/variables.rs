//! The variables that stand for settings.

use super::{Config, Entry, properties};
use crate::{
    base::Environment,
    flink::{Feature, Manager, keys},
    report::{Code, Diagnostic, Origin, PROPERTIES_VARIABLE, Result},
};

/// The official image's variables that stand for one key each.
const OF_IMAGE: [(&str, &str); 2] = [
    ("JOB_MANAGER_RPC_ADDRESS", keys::RPC_ADDRESS.name),
    ("TASK_MANAGER_NUMBER_OF_TASK_SLOTS", keys::TM_SLOTS.name),
];

/// Adds the variables that Flink itself reads as if they were keys.
pub fn add_old_heap_sizes(config: &mut Config, env: &Environment) {
    if !config.release.has(Feature::OldMemoryKeys) {
        return;
    }
    for keys in Manager::BOTH.map(keys::of) {
        if let Some(value) = env.get(keys.old_heap_variable) {
            let origin = Origin::Variable(keys.old_heap_variable);
            config.push(Entry::new(keys.old_heap.name, value.to_string_lossy(), origin));
        }
    }
}

/// Adds the official image's variables, and returns any warnings. `is_set_at_launch` tells the
/// variables that JVM options may use beside those of `env`.
pub fn add_image_settings(
    config: &mut Config,
    env: &Environment,
    is_set_at_launch: fn(&str) -> bool,
) -> Result<Vec<Diagnostic>> {
    for (variable, key) in OF_IMAGE {
        if let Some(value) = text(env, variable)? {
            config.push(Entry::new(key, value.trim(), Origin::Variable(variable)));
        }
    }
    let text = text(env, PROPERTIES_VARIABLE)?.unwrap_or_default();
    let mut properties = if config.release.has(Feature::ImageExpandsLineBreaks) {
        properties::parse(&text.replace("\\n", "\n"), env, is_set_at_launch)?
    } else {
        properties::parse(text, env, is_set_at_launch)?
    };
    let newly_read = properties.newly_read(config.release);
    properties.warnings.extend(newly_read);
    properties::keep_hidden_options(&mut properties.entries, config);
    config.extend(properties.entries);
    Ok(properties.warnings)
}

fn names_of_image() -> impl Iterator<Item = &'static str> {
    OF_IMAGE.iter().map(|(name, _)| *name).chain([PROPERTIES_VARIABLE])
}

pub fn is_of_image(variable: &str) -> bool {
    names_of_image().any(|name| name == variable)
}

/// Whether Flink, reading only its file, would miss a setting that a variable makes.
pub fn has_image_settings(env: &Environment) -> bool {
    names_of_image().any(|name| env.get(name).is_some())
}

pub fn text<'a>(env: &'a Environment, variable: &str) -> Result<Option<&'a str>> {
    let not_text = || {
        Diagnostic::config(Code::BadEncoding, format!("{variable} is not UTF-8 text"))
            .help("save the file that sets it as UTF-8")
    };
    env.get(variable).map(|value| value.to_str().ok_or_else(not_text)).transpose()
}
