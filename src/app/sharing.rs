//! Several servers in one container of our image, as under `start-cluster.sh`.

use nix::unistd::Pid;

use super::Context;
use crate::{
    base::units::human_size,
    config::{Config, Format, Setting},
    deploy::{Deployment, Site, cgroup, container, evaluate},
    flink::{Release, Role},
    launch::Plan,
    report::Result,
    sys::host::{flink_process, procfs},
};

impl Context {
    /// The JobManagers and TaskManagers that run in this container, each with its process size.
    pub fn neighbours(&self, release: Release) -> Vec<(String, u64)> {
        // A limit that was typed is no cgroup's, so nothing tells who else is under it.
        let has_limit = self.limits.as_ref().is_some_and(|limits| limits.memory.is_some());
        if !self.is_in_image || !has_limit || self.options.memory_limit.is_some() {
            return Vec::new();
        }
        let (own, mut found) = (memory_group(Pid::this()), Vec::new());
        for (role, manager) in Role::DAEMONS.map(|role| (role, role.sized_as())) {
            let Some(manager) = manager else { continue };
            for process in flink_process::all(role) {
                // Its arguments spell out every region.
                let mut config = Config::empty(release, Format::Standard);
                config.extend(process.settings().iter().map(Setting::entry));
                let sized = evaluate(&config, manager, &Site::new(Deployment::Standalone));
                if let Some(sized) = sized.ok().filter(|_| memory_group(process.pid) == own) {
                    let name = format!("the {} of pid {}", role.title(), process.pid);
                    found.push((name, sized.memory.process_bytes()));
                }
            }
        }
        found
    }

    /// Refuses processes that fit the container one by one, but not together.
    pub fn check_room_for(&self, plans: &[&Plan], config: &Config) -> Result<()> {
        let allowance = if self.is_in_image { self.site(config)?.allowance(config)? } else { None };
        let Some(allowance) = allowance else { return Ok(()) };
        let sizes = plans.iter().filter_map(|plan| {
            Some((
                format!("a new {}", plan.role.title()),
                plan.jvm.memory.as_ref()?.process_bytes(),
            ))
        });
        let mut all = Vec::from_iter(sizes);
        if all.is_empty() {
            return Ok(());
        }
        all.extend(self.neighbours(config.release));
        let total = all.iter().map(|(_, bytes)| bytes).sum();
        let notes = all.iter().map(|(name, bytes)| format!("{name} takes {}", human_size(*bytes)));
        match container::excess_together(&allowance, total) {
            Some(error) if all.len() > 1 => Err(error.notes(notes)),
            _ => Ok(()),
        }
    }
}

fn memory_group(pid: Pid) -> Option<String> {
    cgroup::membership(&procfs::cgroups(pid), "memory").map(|(path, _)| path.into())
}
