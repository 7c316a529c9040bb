//! The NUMA nodes that each get a TaskManager.

use std::path::PathBuf;

use crate::{
    base::Environment,
    config::Config,
    flink::{Role, keys},
    report::Result,
};

#[derive(Clone)]
pub struct NumaNode {
    pub numactl: PathBuf,
    pub id: String,
}

/// One entry for each JVM that a `start` or a `stop` is about: a node, or none for no binding.
pub fn placements(role: Role, config: &Config, env: &Environment) -> Result<Vec<Option<NumaNode>>> {
    let wanted = config.script_value(env, "FLINK_TM_COMPUTE_NUMA", keys::TM_NUMA);
    let is_wanted =
        role == Role::TaskManager && wanted.is_some_and(|v| !v.eq_ignore_ascii_case("false"));
    let Some(numactl) = is_wanted.then(|| super::find_program(env, "numactl")).flatten() else {
        return Ok(vec![None]);
    };
    let shown = duct::cmd!(&numactl, "--show").unchecked().read()?;
    let ids = shown.lines().find_map(|line| line.strip_prefix("nodebind: ")).unwrap_or_default();
    let node = |id: &str| Some(NumaNode { numactl: numactl.clone(), id: id.into() });
    let nodes: Vec<_> = ids.split_whitespace().map(node).collect();
    Ok(if nodes.is_empty() { vec![None] } else { nodes })
}
