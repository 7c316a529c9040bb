//! What a TaskManager offers beside memory. Flink derives and checks it in the same step.

use serde::Serialize;

use crate::{
    base::units,
    config::Config,
    flink::{Feature, keys},
    report::Result,
};

#[derive(Clone, Debug, Serialize)]
pub struct Resources {
    pub slots: i32,
    pub cores: f64,
    /// External resources such as GPUs, with their amounts.
    pub external: Vec<(String, i64)>,
}

pub fn amount_key(resource: &str) -> String {
    format!("external-resource.{resource}.amount")
}

impl Resources {
    pub fn read(config: &Config) -> Result<Resources> {
        let passes_slots = config.release.has(Feature::SlotAndResourcePairs);
        let cores = config.get(keys::TM_CORES);
        let slots = match (config.get(keys::TM_SLOTS), cores) {
            (None, _) => 1,
            (Some(slots), None) => {
                slots.read("a whole number above 0", |text| text.parse().ok().filter(|n| *n > 0))?
            }
            (Some(slots), Some(_)) if passes_slots => slots.integer()?,
            (Some(slots), Some(_)) => slots.integer().unwrap_or(1),
        };
        let positive = |text: &str| units::parse_decimal::<f64>(text).filter(|cores| *cores > 0.0);
        let mut cores =
            cores.map_or(Ok(slots.into()), |entry| entry.read("a number above 0", positive))?;
        if config.release.has(Feature::CoresCutToEightDecimals) {
            cores = cut_to_eight_decimals(cores);
        }
        let external = if passes_slots { external(config)? } else { Vec::new() };
        Ok(Resources { slots, cores, external })
    }
}

fn cut_to_eight_decimals(number: f64) -> f64 {
    let spelled = number.to_string();
    let end = spelled.find('.').map_or(spelled.len(), |point| spelled.len().min(point + 9));
    spelled[..end].parse().unwrap_or(number)
}

/// Flink passes over a listed resource that has no positive amount.
fn external(config: &Config) -> Result<Vec<(String, i64)>> {
    let listed = config.get(keys::EXTERNAL_RESOURCES).filter(|entry| entry.text() != "none");
    let mut seen = std::collections::HashSet::new();
    let mut resources = Vec::new();
    for name in listed.map_or(Ok(Vec::new()), |entry| entry.checked_list(config.format))? {
        let Some(entry) = config.by_name(&amount_key(&name)) else { continue };
        let amount = entry.read("a whole number", |text| text.parse().ok())?;
        if amount > 0 && seen.insert(name.clone()) {
            resources.push((name, amount));
        }
    }
    Ok(resources)
}
