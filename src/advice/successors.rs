//! What takes the place of an old setting and keeps its meaning. `check` and `migrate` share this.

use crate::{
    base::units::config_size,
    config::{Config, Entry, Format},
    flink::{
        Feature, Manager, Mode,
        catalogue::{Catalogue, Standing, Verdict},
        keys,
    },
    memory,
    report::Edit,
    workload::Backend,
};

const LOAD_BALANCE: &str = "taskmanager.load-balance.mode";
const SERIALIZATION: &str = "pipeline.serialization-config";
const DEFAULT_KRYO: &str = "pipeline.default-kryo-serializers";
/// The keys that `SERIALIZATION` replaces, and its word for their classes.
const REGISTRATIONS: [(&str, &str); 3] = [
    (DEFAULT_KRYO, "kryo"),
    ("pipeline.registered-kryo-types", "kryo"),
    ("pipeline.registered-pojo-types", "pojo"),
];

/// Each has a factory of its name.
const REPORTERS: [&str; 8] = [
    "datadog.DatadogHttpReporter",
    "graphite.GraphiteReporter",
    "influxdb.InfluxdbReporter",
    "jmx.JMXReporter",
    "prometheus.PrometheusPushGatewayReporter",
    "prometheus.PrometheusReporter",
    "slf4j.Slf4jReporter",
    "statsd.StatsDReporter",
];

/// The key that takes the same value in this release.
pub fn new_name(config: &Config, mode: Mode, key: &str) -> Option<&'static str> {
    match Catalogue::of(config.release).verdict(key) {
        Verdict::Read(Standing::Renamed(name)) => Some(name),
        Verdict::Read(Standing::Deprecated) => heir_of_old_heap(mode, key),
        Verdict::Removed { successor, .. } => successor.or(heir_of_old_heap(mode, key)),
        _ => None,
    }
}

/// The newest of its names that this release has.
pub fn name_in(config: &Config, key: &keys::Key) -> &'static str {
    let is_read =
        |name: &&str| matches!(Catalogue::of(config.release).verdict(name), Verdict::Read(_));
    key.names().find(is_read).unwrap_or(key.name)
}

fn heir_of_old_heap(mode: Mode, key: &str) -> Option<&'static str> {
    let is_its = |own: &keys::ProcessKeys| [own.old_heap.name, own.old_heap_mb.name].contains(&key);
    let manager = Manager::BOTH.into_iter().find(|manager| is_its(keys::of(*manager)))?;
    Some(keys::heir_of_old_heap(manager, mode).name)
}

/// The edits that move the value of `entry` to the key `name`.
pub fn renamed(config: &Config, entry: &Entry, name: &str) -> Vec<Edit> {
    let counts_mebibytes = entry.key.ends_with(".mb") || entry.key.ends_with("cutoff-min");
    let unit = if counts_mebibytes && entry.text().parse::<u32>().is_ok() { "m" } else { "" };
    let value = format!("{}{unit}", entry.text());
    vec![config.removal(&entry.key), config.setting_beside(entry, name, value)]
}

/// For a key whose successors take another value. Those that are set already keep theirs.
pub fn translated(config: &Config, entry: &Entry) -> Option<Vec<Edit>> {
    let verdict = |key: &str| Catalogue::of(config.release).verdict(key);
    let pair = |key: &str, value: &str| (key.to_string(), value.to_string());
    let mut edits = vec![config.removal(&entry.key)];
    let settings = match entry.key.as_str() {
        key if key == keys::TM_NETWORK_BUFFERS.name => network_bounds(config, entry)?,
        key if key.starts_with("metrics.reporter.") => vec![reporter_factory(config, entry)?],
        "cluster.evenly-spread-out-slots" if matches!(verdict(LOAD_BALANCE), Verdict::Read(_)) => {
            vec![pair(LOAD_BALANCE, if entry.boolean().ok()? { "SLOTS" } else { "NONE" })]
        }
        key if !matches!(verdict(key), Verdict::Removed { .. }) => return None,
        "security.ssl.enabled" => {
            let switches = ["security.ssl.internal.enabled", keys::REST_TLS.name];
            switches.map(|key| pair(key, &entry.text())).into()
        }
        "taskmanager.network.batch-shuffle.compression.enabled" if !entry.boolean().ok()? => {
            vec![pair("taskmanager.network.compression.codec", "NONE")]
        }
        key if REGISTRATIONS.iter().any(|(old, _)| *old == key) => {
            let all = REGISTRATIONS.iter().filter_map(|(old, _)| config.by_name(old));
            edits = all.map(|old| config.removal(&old.key)).collect();
            // Two lists cannot be merged without a choice.
            let merged = registrations(config).filter(|_| config.by_name(SERIALIZATION).is_none());
            vec![(SERIALIZATION.into(), merged?)]
        }
        _ => return None,
    };
    let unset = settings.into_iter().filter(|(key, _)| config.by_name(key).is_none());
    edits.extend(unset.map(|(key, value)| config.setting_beside(entry, &key, value)));
    Some(edits)
}

/// Flink read the count only where none of the newer keys was set.
fn network_bounds(config: &Config, entry: &Entry) -> Option<Vec<(String, String)>> {
    let newer = [keys::TM_NETWORK_MIN, keys::TM_NETWORK_MAX, keys::TM_NETWORK_FRACTION];
    if newer.iter().any(|key| config.get(key).is_some()) {
        return None;
    }
    let segments = u64::from(entry.integer().ok()?.unsigned_abs());
    let size = config_size(segments * memory::segment_size(config).ok()?);
    Some(newer[..2].iter().map(|key| (key.name.into(), size.clone())).collect())
}

fn reporter_factory(config: &Config, entry: &Entry) -> Option<(String, String)> {
    let (reporter, text) = (reporter_of_class_key(&entry.key)?, entry.text());
    let class = text.strip_suffix("Factory").unwrap_or(&text);
    let is_flinks = REPORTERS.contains(&class.strip_prefix("org.apache.flink.metrics.")?);
    (is_flinks && !config.release.has(Feature::ReporterClassKey))
        .then(|| (format!("metrics.reporter.{reporter}.factory.class"), format!("{class}Factory")))
}

/// The `X` of `metrics.reporter.X.class`.
pub fn reporter_of_class_key(key: &str) -> Option<&str> {
    key.strip_prefix("metrics.reporter.")?.strip_suffix(".class").filter(|name| !name.contains('.'))
}

/// Flink refuses a class that is named twice, so the first counts.
fn registrations(config: &Config) -> Option<String> {
    let mut classes: Vec<(String, String)> = Vec::new();
    for (key, kind) in REGISTRATIONS {
        let items =
            config.by_name(key).map_or(Ok(Vec::new()), |old| old.checked_list(Format::Standard));
        for item in items.ok()? {
            let (class, details) = if key == DEFAULT_KRYO {
                let [class, serializer] = ["class", "serializer"].map(|name| field(&item, name));
                (class?, format!(", kryo-type: default, class: {}", serializer?))
            } else {
                (item.as_str(), String::new())
            };
            if classes.iter().all(|(known, _)| known != class) {
                classes.push((class.into(), format!("{class}: {{type: {kind}{details}}}")));
            }
        }
    }
    Some(format!("[{}]", Vec::from_iter(classes.into_iter().map(|(_, item)| item)).join(", ")))
}

/// Of `class:A,serializer:B`, or of the same as a YAML map.
fn field<'a>(item: &'a str, name: &str) -> Option<&'a str> {
    let bare = |text: &'a str| text.trim_matches([' ', '{', '}', '"', '\'']);
    let mut pairs = item.split(',').filter_map(|pair| pair.split_once(':'));
    pairs.find(|(key, _)| bare(key) == name).map(|(_, value)| bare(value))
}

/// For a state backend from before 1.13, which also told where checkpoints go.
pub fn of_backend(config: &Config) -> Option<Vec<Edit>> {
    Backend::check_exists(config).filter(|_| !config.release.has(Feature::OldStateBackends))?;
    let entry = Backend::setting(config)?;
    let mut edits = vec![entry.set_to(Backend::configured(config)?.name_in(config))];
    let text = entry.text().to_ascii_lowercase();
    // With a folder and no word on the storage, checkpoints go to that folder.
    if (text == "jobmanager" || text.contains("memorystate"))
        && config.get(keys::CHECKPOINTS_DIR).is_some()
        && config.get(keys::CHECKPOINT_STORAGE).is_none()
    {
        edits.push(config.setting_beside(entry, keys::CHECKPOINT_STORAGE.name, "jobmanager"));
    }
    Some(edits)
}
