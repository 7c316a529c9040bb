//! The memory limit and CPU quota of this process, from the text of the kernel's cgroup files.

use std::path::{Component, Path, PathBuf};

use serde::Serialize;

use crate::base::units::KIB;

/// Cgroup v1 spells "no limit" as the largest multiple of the page size.
const UNLIMITED: u64 = 1 << 62;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Limits {
    pub memory: Option<MemoryLimit>,
    pub cpus: Option<f64>,
    /// A limit that cannot be reached, and so sizes nothing.
    pub above_machine: Option<MemoryLimit>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct MemoryLimit {
    pub bytes: u64,
    /// The file or option that sets it.
    pub source: String,
}

/// Finds the tightest limits on this process. `read` gives a file's text, if it can be read.
pub fn limits(read: impl Fn(&Path) -> Option<String>) -> Limits {
    let groups = read(Path::new("/proc/self/cgroup")).unwrap_or_default();
    let mounts = read(Path::new("/proc/self/mountinfo")).unwrap_or_default();
    let locate = |controller| Group::locate(&groups, &mounts, controller);
    let fits_machine = |limit: &MemoryLimit| {
        let meminfo = read(Path::new("/proc/meminfo")).unwrap_or_default();
        field(&meminfo, "MemTotal:").is_none_or(|total| limit.bytes / KIB <= total)
    };
    let cpus = locate("cpu").and_then(|group| group.cpus(&read));
    match locate("memory").and_then(|group| group.memory(&read)) {
        Some(limit) if !fits_machine(&limit) => {
            Limits { memory: None, cpus, above_machine: Some(limit) }
        }
        memory => Limits { memory, cpus, above_machine: None },
    }
}

/// The number after `name` in a file of `name number` lines.
fn field(text: &str, name: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok())
}

fn names(list: &str, controller: &str) -> bool {
    list.split(',').any(|name| name == controller)
}

/// A process's path for one controller in the text of `/proc/PID/cgroup`, and whether it is v1's.
pub fn membership<'a>(groups: &'a str, controller: &str) -> Option<(&'a str, bool)> {
    let mut all = groups.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
    // In a hybrid layout, a controller that v1 holds is absent from the unified tree.
    let v1 = all.clone().find(|(list, _)| names(list, controller));
    let (_, path) = v1.or_else(|| all.find(|(list, _)| list.is_empty()))?;
    Some((path, v1.is_some()))
}

/// This process's cgroup for one controller.
struct Group {
    is_v1: bool,
    in_kubernetes: bool,
    mount_point: PathBuf,
    below_mount: PathBuf,
}

impl Group {
    fn locate(groups: &str, mounts: &str, controller: &str) -> Option<Group> {
        let (path, is_v1) = membership(groups, controller)?;
        let candidates = mounts.lines().filter_map(|line| {
            let (place, file_system) = line.split_once(" - ")?;
            let mut file_system = file_system.split(' ');
            let serves = match file_system.next()? {
                "cgroup" => is_v1 && names(file_system.nth(1)?, controller),
                kind => !is_v1 && kind == "cgroup2",
            };
            if !serves {
                return None;
            }
            let mut place = place.split(' ').skip(3).map(unescape);
            let (root, mount_point) = (place.next()?, place.next()?);
            let below = Path::new(path).strip_prefix(root).ok()?;
            // A process outside its cgroup namespace sees a path with `..`, and no files of its own.
            let is_inside = below.components().all(|part| matches!(part, Component::Normal(_)));
            is_inside.then(|| (mount_point, below.to_owned()))
        });
        // The mount that shows the most ancestors.
        let (mount_point, below_mount) =
            candidates.max_by_key(|(_, below)| below.as_os_str().len())?;
        let in_kubernetes = path.contains("kubepods");
        Some(Group { is_v1, in_kubernetes, mount_point, below_mount })
    }

    /// Its folder and those of its visible ancestors. Kubernetes limits the folders above a pod to
    /// what the node has, which is no allowance for one container.
    fn folders(&self) -> impl Iterator<Item = PathBuf> {
        let holds_many_pods = |folder: &Path| {
            let name = folder.file_name().unwrap_or_default().to_string_lossy();
            name.split_once("kubepods").is_some_and(|(_, rest)| !rest.contains("-pod"))
        };
        let ancestors = self.below_mount.ancestors().take_while(move |at| !holds_many_pods(at));
        ancestors.map(|folder| self.mount_point.join(folder))
    }

    fn memory(&self, read: impl Fn(&Path) -> Option<String>) -> Option<MemoryLimit> {
        let name = if self.is_v1 { "memory.limit_in_bytes" } else { "memory.max" };
        let visible = self.folders().filter_map(|folder| {
            let file = folder.join(name);
            Some((read(&file)?.trim().parse().ok()?, file))
        });
        // Only v1 tells of ancestors above the mount, such as an ECS task around its containers.
        let hidden = (self.is_v1 && !self.in_kubernetes).then(|| {
            let file = self.mount_point.join(&self.below_mount).join("memory.stat");
            Some((field(&read(&file)?, "hierarchical_memory_limit ")?, file))
        });
        let (bytes, file) = visible.chain(hidden.flatten()).min_by_key(|(bytes, _)| *bytes)?;
        (bytes < UNLIMITED).then(|| MemoryLimit { bytes, source: file.display().to_string() })
    }

    fn cpus(&self, read: impl Fn(&Path) -> Option<String>) -> Option<f64> {
        let positive = |text: &str| text.trim().parse::<u64>().ok().filter(|number| *number > 0);
        let quotas = self.folders().filter_map(|folder| {
            let (quota, period) = if self.is_v1 {
                let number = |name| positive(&read(&folder.join(name))?);
                (number("cpu.cfs_quota_us")?, number("cpu.cfs_period_us")?)
            } else {
                let text = read(&folder.join("cpu.max"))?;
                let (quota, period) = text.split_once(' ')?;
                (positive(quota)?, positive(period)?)
            };
            Some(quota as f64 / period as f64)
        });
        quotas.min_by(f64::total_cmp)
    }
}

/// The kernel writes these four characters of a path in octal. systemd's unit names hold the last.
fn unescape(path: &str) -> PathBuf {
    let escapes = [("\\040", " "), ("\\011", "\t"), ("\\012", "\n"), ("\\134", "\\")];
    escapes.iter().fold(path.to_owned(), |path, (code, plain)| path.replace(code, plain)).into()
}
