//! `launcher.netty.*`, turned into the system properties that Flink's Netty reads.

mod budget;

pub use budget::DirectBudget;
use serde::Serialize;

use super::{EffectiveOptions, JvmOption};
use crate::{
    base::{spelling, units::human_size},
    config::{Config, Entry},
    flink::{Feature, Release, keys},
    memory::TaskManagerMemory,
    report::{Code, Diagnostic, Origin, Result},
    workload::Workload,
};

/// Flink relocates Netty, and the names of its properties with it.
pub const ALLOCATOR: &str = "org.apache.flink.shaded.netty4.io.netty.allocator.type";
const REFLECTION: &str = "org.apache.flink.shaded.netty4.io.netty.tryReflectionSetAccessible";
const NO_UNSAFE: &str = "org.apache.flink.shaded.netty4.io.netty.noUnsafe";
/// Governs the RPC connections that a process accepts; `ALLOCATOR` governs those it makes.
const RPC_ALLOCATOR: &str = "pekko.remote.classic.netty.tcp.bytebuf-allocator-type";
const NIO: &str = "java.base/java.nio=ALL-UNNAMED";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Allocator {
    Pooled,
    Unpooled,
    Adaptive,
}

impl Allocator {
    const ALL: [Allocator; 3] = [Allocator::Pooled, Allocator::Unpooled, Allocator::Adaptive];

    pub fn name(self) -> &'static str {
        match self {
            Allocator::Pooled => "pooled",
            Allocator::Unpooled => "unpooled",
            Allocator::Adaptive => "adaptive",
        }
    }

    fn named(name: &str) -> Option<Allocator> {
        Allocator::ALL.into_iter().find(|allocator| name.eq_ignore_ascii_case(allocator.name()))
    }

    fn default_of(release: Release) -> Allocator {
        if release.has(Feature::Netty42) { Allocator::Adaptive } else { Allocator::Pooled }
    }

    fn is_in(self, release: Release) -> bool {
        self != Allocator::Adaptive || release.has(Feature::Netty42)
    }
}

/// How Netty will run in one process.
#[derive(Clone, Debug, Serialize)]
pub struct Netty {
    pub allocator: Allocator,
    /// Why it is that allocator, as a phrase.
    pub why: String,
    /// Whether Netty takes direct memory by reflection, which the JVM does not count.
    pub reflection: bool,
    /// None for a JobManager.
    pub budget: Option<DirectBudget>,
    /// The JVM options to add. None of them sets a property that the user has set.
    pub options: Vec<String>,
    pub warnings: Vec<Diagnostic>,
}

/// Without a `taskmanager`, `auto` leaves Flink's defaults alone.
pub fn decide(
    config: &Config,
    taskmanager: Option<(&TaskManagerMemory, Workload)>,
    jvm: &EffectiveOptions,
) -> Result<Netty> {
    let mut netty = Netty {
        allocator: Allocator::default_of(config.release),
        why: "Flink's default".into(),
        reflection: false,
        budget: None,
        options: Vec::new(),
        warnings: Vec::new(),
    };
    netty.choose_reflection(config, jvm)?;
    let is_counted = !netty.reflection && !uses_foreign_memory(config.release, jvm);
    netty.budget = taskmanager.map(|sized| DirectBudget::new(config, sized, jvm, is_counted));
    netty.choose_allocator(config, jvm)?;
    Ok(netty)
}

impl Netty {
    fn choose_allocator(&mut self, config: &Config, jvm: &EffectiveOptions) -> Result<()> {
        let release = config.release;
        let asked = asked_allocator(config)?;
        let wanted = match asked {
            Some((allocator, entry)) => {
                self.why = format!("set at {}", entry.origin);
                Some(allocator)
            }
            None => self.automatic(release),
        };
        self.allocator = wanted.unwrap_or(self.allocator);
        if let Some((own, value)) = jvm.property(ALLOCATOR) {
            // Netty takes any name that it does not know for pooled.
            let known = Allocator::named(value.trim()).filter(|own| own.is_in(release));
            self.allocator = known.unwrap_or(Allocator::Pooled);
            let origin = own.origin.as_ref().map(Origin::to_string).unwrap_or_default();
            self.why = format!("set by a JVM option at {origin}");
            if wanted != Some(self.allocator) {
                self.warnings.extend(asked.map(|(_, entry)| overridden(entry, own)));
                return Ok(());
            }
        }
        let Some(allocator) = wanted else { return Ok(()) };
        let properties = [Some(ALLOCATOR), release.has(Feature::Netty42).then_some(RPC_ALLOCATOR)];
        let unset = properties.into_iter().flatten().filter(|name| jvm.property(name).is_none());
        self.options.extend(unset.map(|name| format!("-D{name}={}", allocator.name())));
        Ok(())
    }

    /// Unpooled where RPC's pool would not fit; elsewhere nothing needs to be said.
    fn automatic(&mut self, release: Release) -> Option<Allocator> {
        let budget = self.budget.as_ref()?;
        if !release.has(Feature::RpcOnNetty4) {
            self.why = "Flink's default; this release's RPC runs on Netty 3, without a pool".into();
            return None;
        }
        let (pooled, left) = (budget.planned_for.pooled(), budget.available);
        let fits = pooled <= left;
        let (pooled, left) = (human_size(pooled), human_size(left));
        if fits {
            self.why = format!("Flink's default; it takes up to {pooled} of {left}");
            return None;
        }
        self.why = format!("pooling takes up to {pooled}, and only {left} is left");
        Some(Allocator::Unpooled)
    }

    fn choose_reflection(&mut self, config: &Config, jvm: &EffectiveOptions) -> Result<()> {
        let release = config.release;
        let asked = choice(config.get(keys::NETTY_REFLECTION), &["true", "false"], |text| {
            text.parse().ok()
        })?;
        let own = jvm.property(REFLECTION);
        let by_option = own.and_then(|(_, value)| netty_truth(value));
        let on = by_option.or(asked.map(|(on, _)| on)).unwrap_or(jvm.java_major == Some(8));
        let works = match jvm.java_major {
            _ if uses_foreign_memory(release, jvm) => false,
            Some(21..) => release.has(Feature::NettyReflectsOnJava21),
            _ => true,
        };
        // From JDK 16 on the package is closed, and before that opening it saves a warning.
        let takes_opens = jvm
            .java_major
            .map_or(release.has(Feature::IgnoreUnrecognizedOptions), |major| major > 8);
        let mut is_open = jvm.has_pair("--add-opens", NIO);
        match (asked, own) {
            (Some((wanted, entry)), Some((own, _))) if wanted != on => {
                self.warnings.push(overridden(entry, own));
            }
            (Some((wanted, entry)), own) => {
                if wanted && !works {
                    self.warnings.push(without_effect(entry, release, jvm));
                }
                if own.is_none() {
                    self.options.push(format!("-D{REFLECTION}={wanted}"));
                }
                if wanted && takes_opens && !is_open {
                    self.options.push(format!("--add-opens={NIO}"));
                    is_open = true;
                }
            }
            (None, _) => {}
        }
        self.reflection = on && works && (is_open || jvm.java_major.is_none_or(|major| major < 16));
        Ok(())
    }
}

/// From JDK 25 on Netty 4.2 does without `Unsafe` unless told otherwise. It then has no use for
/// reflection, and takes memory that the JVM does not count.
fn uses_foreign_memory(release: Release, jvm: &EffectiveOptions) -> bool {
    let keeps_unsafe = || {
        let refuses = jvm.property(NO_UNSAFE).and_then(|(_, value)| netty_truth(value));
        refuses.map_or_else(
            || jvm.has_pair("--sun-misc-unsafe-memory-access", "allow"),
            |refuses| !refuses,
        )
    };
    matches!(jvm.java_major, Some(25..)) && release.has(Feature::Netty42) && !keeps_unsafe()
}

fn asked_allocator(config: &Config) -> Result<Option<(Allocator, &Entry)>> {
    let names = Allocator::ALL.map(Allocator::name);
    match choice(config.get(keys::NETTY_ALLOCATOR), &names, Allocator::named)? {
        Some((allocator, entry)) if !allocator.is_in(config.release) => {
            let message = format!("Flink {} has no {} allocator", config.release, allocator.name());
            Err(Diagnostic::config(Code::NettyUnsupported, message)
                .at(entry)
                .note(format!("it came with Flink {}", Feature::Netty42.first_release()))
                .fix(vec![entry.set_to("auto")], ""))
        }
        asked => Ok(asked),
    }
}

/// None for `auto`. Only the launcher reads these keys, so quotes and capitals do no harm.
fn choice<'a, T>(
    entry: Option<&'a Entry>,
    names: &[&str],
    read: impl Fn(&str) -> Option<T>,
) -> Result<Option<(T, &'a Entry)>> {
    let Some(entry) = entry else { return Ok(None) };
    let text = crate::config::unquote(entry.text().trim()).to_ascii_lowercase();
    if text == "auto" {
        return Ok(None);
    }
    read(&text).map(|value| Some((value, entry))).ok_or_else(|| {
        let names = [&["auto"], names].concat();
        let (others, last) = names.split_at(names.len() - 1);
        let meant = spelling::closest(&text, names.iter().copied(), |_| 2).unwrap_or("auto");
        entry.invalid(&format!("{} or {}", others.join(", "), last[0]), Some(meant.into()))
    })
}

/// A flag as Netty reads it.
fn netty_truth(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "yes" | "1" => Some(true),
        "false" | "no" | "0" => Some(false),
        _ => None,
    }
}

fn overridden(entry: &Entry, own: &JvmOption) -> Diagnostic {
    let message = format!("{} has no effect, because a JVM option sets its property", entry.key);
    Diagnostic::warning(Code::NettyOverridden, message)
        .at(entry)
        .at_all(own.place())
        .fix(vec![entry.removal()], "")
}

/// Only a warning: one file may serve machines with different JDKs.
fn without_effect(entry: &Entry, release: Release, jvm: &EffectiveOptions) -> Diagnostic {
    let java = jvm.java_major.unwrap_or_default();
    let message = format!("the Netty of Flink {release} cannot use reflection on Java {java}");
    Diagnostic::warning(Code::NettyNoReflection, message)
        .at(entry)
        .fix(vec![entry.set_to("auto")], "")
}
