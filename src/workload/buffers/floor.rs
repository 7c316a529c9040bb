//! The fewest segments with which a TaskManager can start its share of a job.
//!
//! The need depends on which tasks share the TaskManager, because only a channel from another
//! TaskManager takes buffers of its own. Flink hands out slots in no fixed order, so the floor is
//! the need of the worst share that it can hand out.

use std::ops::RangeInclusive;

use super::{
    Settings,
    job::{Exchange, Groups, Job, Pattern},
};

/// How many exchanges the search may price before it settles for an upper bound.
const SEARCH_BUDGET: u64 = 2_000_000;

pub fn floor(job: &Job, slots: u32, settings: &Settings) -> u64 {
    if job.is_batch() {
        u64::from(slots.min(job.parallelism())) * largest_region(job, slots, settings)
    } else {
        Shares::new(job, slots, settings).worst()
    }
}

/// In batch mode a slot runs one pipelined region at a time, and its inputs may lie anywhere.
fn largest_region(job: &Job, slots: u32, settings: &Settings) -> u64 {
    let mut regions = Groups::new(job.vertices.len());
    for exchange in job.exchanges.iter().filter(|exchange| !exchange.blocking) {
        regions.join(exchange.producer, exchange.consumer);
    }
    let (region_of, count) = regions.numbered();
    let mut needs = vec![0; count];
    for exchange in &job.exchanges {
        let (subpartitions, channels) = job.widths(exchange);
        let remote = if job.parallelism() > slots { channels } else { 0 };
        let gate = settings.gate(channels, exchange.blocking);
        needs[region_of[exchange.producer]] += settings.output(subpartitions, exchange.blocking);
        needs[region_of[exchange.consumer]] += gate.shared + gate.per_remote_channel * remote;
    }
    needs.into_iter().max().unwrap_or(0)
}

/// The shares of a streaming job that one TaskManager can get.
///
/// Flink puts task `i` of every vertex in slot `i`, so vertices of one parallelism form a class
/// with the same number of tasks on a TaskManager, and a narrower class lies within a wider one.
/// A rescale or balanced scheduling breaks that order: then each narrow vertex is a class.
struct Shares<'a> {
    job: &'a Job,
    settings: &'a Settings,
    slots: u32,
    /// The parallelism of each class, widest first.
    classes: Vec<u32>,
    class_of: Vec<usize>,
    inputs: Vec<usize>,
    nested: bool,
}

impl<'a> Shares<'a> {
    fn new(job: &'a Job, slots: u32, settings: &'a Settings) -> Shares<'a> {
        let rescales = |exchange: &Exchange| {
            exchange.pattern == Pattern::Pointwise
                && job.vertices[exchange.producer] != job.vertices[exchange.consumer]
        };
        let nested = !settings.balanced_tasks && !job.exchanges.iter().any(rescales);
        let widest = job.parallelism();
        let mut order: Vec<usize> = (0..job.vertices.len()).collect();
        order.sort_by_key(|&vertex| widest - job.vertices[vertex]);
        let (mut classes, mut class_of) = (vec![widest], vec![0; order.len()]);
        for vertex in order {
            let parallelism = job.vertices[vertex];
            if parallelism != widest && !(nested && classes.last() == Some(&parallelism)) {
                classes.push(parallelism);
            }
            class_of[vertex] = classes.len() - 1;
        }
        let mut inputs = vec![0; job.vertices.len()];
        for exchange in &job.exchanges {
            inputs[exchange.consumer] += 1;
        }
        Shares { job, settings, slots, classes, class_of, inputs, nested }
    }

    fn worst(&self) -> u64 {
        let widest = self.classes[0];
        // The fullest TaskManager has all its slots in use, or fewer if Flink spreads the job.
        let used = widest.div_ceil(widest.div_ceil(self.slots))..=self.slots.min(widest);
        let choices = |&class: &u32| u64::from(class.min(self.slots)) + 1;
        let work = self.classes[1..]
            .iter()
            .map(choices)
            .fold((used.clone().count() * self.job.exchanges.len()) as u64, u64::saturating_mul);
        if work == 0 {
            return 0;
        }
        if work <= SEARCH_BUDGET {
            return used.map(|used| self.search(&mut vec![used])).max().unwrap_or(0);
        }
        let ends = |&class: &u32| {
            let fewest = *within(class, widest, *used.start()).start();
            (fewest, class.min(*used.end()))
        };
        let (fewest, most): (Vec<u32>, Vec<u32>) = self.classes.iter().map(ends).unzip();
        self.need(&fewest, &most)
    }

    /// The worst need, given the number of tasks that the first classes have here.
    fn search(&self, tasks: &mut Vec<u32>) -> u64 {
        let Some(&class) = self.classes.get(tasks.len()) else {
            return self.need(tasks, tasks);
        };
        let outer = if self.nested { tasks.len() - 1 } else { 0 };
        let mut worst = 0;
        for count in within(class, self.classes[outer], tasks[outer]) {
            tasks.push(count);
            worst = worst.max(self.search(tasks));
            tasks.pop();
        }
        worst
    }

    /// The most that a TaskManager with between `fewest` and `most` tasks of each class needs.
    fn need(&self, fewest: &[u32], most: &[u32]) -> u64 {
        let exchange_need = |exchange: &Exchange| {
            let (producer, consumer) = (exchange.producer, exchange.consumer);
            let producers = u64::from(most[self.class_of[producer]]);
            let consumers = u64::from(most[self.class_of[consumer]]);
            let local_producers = u64::from(fewest[self.class_of[producer]]);
            let (subpartitions, channels) = self.job.widths(exchange);
            let gate = self.settings.gate(channels, false);
            let remote = self.remote_channels(exchange, local_producers, consumers);
            producers * self.settings.output(subpartitions, false)
                + consumers * gate.shared
                + remote * gate.per_remote_channel
        };
        self.job.exchanges.iter().map(exchange_need).sum()
    }

    fn remote_channels(&self, exchange: &Exchange, producers: u64, consumers: u64) -> u64 {
        let from = self.job.vertices[exchange.producer];
        let to = self.job.vertices[exchange.consumer];
        let elsewhere = u64::from(from) - producers;
        if exchange.pattern == Pattern::AllToAll {
            return consumers * elsewhere;
        }
        let (subpartitions, channels) = self.job.widths(exchange);
        // A consumer is placed beside a producer of its first input, where that slot is free.
        let placed_by_it = self.inputs[exchange.consumer] == 1 && !self.settings.balanced_tasks;
        let local = match (self.nested || placed_by_it, from < to) {
            (false, _) => 0,
            (true, true) => producers.min(consumers),
            (true, false) => consumers,
        };
        (consumers * channels - local).min(elsewhere * subpartitions)
    }
}

/// How many of `inner` slots can be here, when they are among `outer` slots of which `here` are.
fn within(inner: u32, outer: u32, here: u32) -> RangeInclusive<u32> {
    here.saturating_sub(outer - inner)..=here.min(inner)
}
