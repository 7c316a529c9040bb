//! A job as the network stack sees it: tasks joined by exchanges, read from Flink's JSON plans.

use std::{collections::HashMap, fmt};

use serde::Deserialize;

/// Flink's own upper bound on parallelism.
pub const MAX_PARALLELISM: u32 = 1 << 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// Hash, rebalance, broadcast and the rest: a channel from every producer to every consumer.
    AllToAll,
    /// Forward and rescale: the tasks of the wider side are shared out among the other side's.
    Pointwise,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exchange {
    pub producer: usize,
    pub consumer: usize,
    pub pattern: Pattern,
    /// The producer finishes before the consumer starts, as in batch mode.
    pub blocking: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Job {
    /// The parallelism of each vertex, which is one chain of operators.
    pub vertices: Vec<u32>,
    pub exchanges: Vec<Exchange>,
    /// The plan listed operators, so their chains were inferred.
    pub chains_inferred: bool,
}

/// What the user said about the job beside its plan.
#[derive(Clone, Copy, Debug, Default)]
pub struct PlanOptions {
    /// Replaces the plan's highest parallelism.
    pub parallelism: Option<u32>,
    /// A plan of operators does not say how its exchanges run.
    pub batch: bool,
    pub chaining_disabled: bool,
}

#[derive(Debug)]
pub enum PlanError {
    NoJson,
    Json(serde_json::Error),
    NoNodes,
    NoParallelism(String),
    OpenParallelism(String),
    ParallelismTooHigh(String),
    RepeatedNode(String),
    UnknownNode { consumer: String, producer: String },
    Iteration,
}

impl fmt::Display for PlanError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        use PlanError::*;
        match self {
            NoJson => write!(out, "it holds no JSON object"),
            Json(error) => write!(out, "{error}"),
            NoNodes => write!(out, "it lists no nodes"),
            NoParallelism(node) => {
                write!(out, "node {node} states no parallelism, as in a plan from COMPILE PLAN")
            }
            OpenParallelism(node) => write!(
                out,
                "the parallelism of node {node} is decided at run time; give one with --parallelism"
            ),
            ParallelismTooHigh(node) => write!(
                out,
                "the parallelism of node {node} is above Flink's limit of {MAX_PARALLELISM}"
            ),
            RepeatedNode(node) => write!(out, "node {node} appears twice"),
            UnknownNode { consumer, producer } => {
                write!(out, "node {consumer} reads from node {producer}, which is not listed")
            }
            Iteration => {
                write!(out, "it has an iteration, whose exchanges only the REST API's plan lists")
            }
        }
    }
}

#[derive(Deserialize)]
struct Document {
    /// The REST API wraps its plan.
    plan: Option<Box<Document>>,
    #[serde(default)]
    nodes: Vec<Node>,
}

#[derive(Deserialize)]
struct Node {
    id: Scalar,
    parallelism: Option<Scalar>,
    /// Only the client's plan, whose nodes are operators, has this field.
    pact: Option<serde::de::IgnoredAny>,
    step_function: Option<serde::de::IgnoredAny>,
    #[serde(default, alias = "predecessors")]
    inputs: Vec<Input>,
}

#[derive(Deserialize)]
struct Input {
    id: Scalar,
    ship_strategy: Option<String>,
    exchange: Option<String>,
}

/// Ids and parallelism are numbers in some plans and strings in others.
#[derive(Deserialize, PartialEq, Eq, Hash)]
#[serde(untagged, expecting = "expected a whole number or a string")]
enum Scalar {
    Number(i64),
    Text(String),
}

impl Scalar {
    fn text(&self) -> String {
        match self {
            Scalar::Number(number) => number.to_string(),
            Scalar::Text(text) => text.escape_debug().to_string(),
        }
    }
}

impl Input {
    fn ships(&self, strategy: &str) -> bool {
        let own = self.ship_strategy.as_deref().unwrap_or("FORWARD");
        own.eq_ignore_ascii_case(strategy)
    }
}

impl Job {
    /// A line of `shuffles` all-to-all exchanges, for when there is no plan.
    pub fn pipeline(parallelism: u32, shuffles: u32, batch: bool) -> Job {
        let exchange = |producer| Exchange {
            producer,
            consumer: producer + 1,
            pattern: Pattern::AllToAll,
            blocking: batch,
        };
        Job {
            vertices: vec![parallelism; shuffles as usize + 1],
            exchanges: (0..shuffles as usize).map(exchange).collect(),
            chains_inferred: false,
        }
    }

    /// Reads the REST API's plan, or the client's with whatever was printed around it.
    pub fn from_plan(text: &str, options: PlanOptions) -> Result<Job, PlanError> {
        let nodes = parse_nodes(text)?;
        let vertices = parallelisms(&nodes, options.parallelism)?;
        let chains_inferred = nodes.iter().any(|node| node.pact.is_some());
        let mut positions = HashMap::new();
        for (position, node) in nodes.iter().enumerate() {
            if positions.insert(&node.id, position).is_some() {
                return Err(PlanError::RepeatedNode(node.id.text()));
            }
        }

        let mut chains = Groups::new(nodes.len());
        let mut exchanges = Vec::new();
        for (consumer, node) in nodes.iter().enumerate() {
            for input in &node.inputs {
                let unknown = || PlanError::UnknownNode {
                    consumer: node.id.text(),
                    producer: input.id.text(),
                };
                let producer = *positions.get(&input.id).ok_or_else(unknown)?;
                let forward = input.ships("FORWARD");
                let chainable = chains_inferred && !options.chaining_disabled;
                if chainable && forward && node.inputs.len() == 1 {
                    chains.join(producer, consumer);
                    continue;
                }
                let pointwise = forward || input.ships("RESCALE");
                exchanges.push(Exchange {
                    producer,
                    consumer,
                    pattern: if pointwise { Pattern::Pointwise } else { Pattern::AllToAll },
                    blocking: match &input.exchange {
                        Some(kind) => !kind.to_ascii_lowercase().starts_with("pipelined"),
                        None => options.batch,
                    },
                });
            }
        }

        let (chain_of, count) = chains.numbered();
        let mut chained = vec![1; count];
        for (operator, parallelism) in vertices.into_iter().enumerate() {
            chained[chain_of[operator]] = parallelism.max(chained[chain_of[operator]]);
        }
        for exchange in &mut exchanges {
            exchange.producer = chain_of[exchange.producer];
            exchange.consumer = chain_of[exchange.consumer];
        }
        Ok(Job { vertices: chained, exchanges, chains_inferred })
    }

    /// The slots the job takes when all its vertices share them.
    pub fn parallelism(&self) -> u32 {
        self.vertices.iter().copied().max().unwrap_or(1)
    }

    pub fn is_batch(&self) -> bool {
        self.exchanges.iter().any(|exchange| exchange.blocking)
    }
}

fn parse_nodes(text: &str) -> Result<Vec<Node>, PlanError> {
    // `flink info` and SQL's EXPLAIN print lines around the plan. Blank ones stand in for those
    // before it, so that a syntax error names the right line.
    let is_prose = |line: &&str| !line.trim_start().starts_with('{');
    let text = text.trim_start_matches('\u{feff}');
    let prose: Vec<&str> = text.split_inclusive('\n').take_while(is_prose).collect();
    let start: usize = prose.iter().map(|line| line.len()).sum();
    let json = "\n".repeat(prose.len()) + &text[start..];
    let mut values = serde_json::Deserializer::from_str(&json).into_iter::<Document>();
    let document = values.next().ok_or(PlanError::NoJson)?.map_err(PlanError::Json)?;
    let nodes = document.plan.map_or(document.nodes, |plan| plan.nodes);
    if nodes.is_empty() {
        Err(PlanError::NoNodes)
    } else if nodes.iter().any(|node| node.step_function.is_some()) {
        Err(PlanError::Iteration)
    } else {
        Ok(nodes)
    }
}

fn parallelisms(nodes: &[Node], wanted: Option<u32>) -> Result<Vec<u32>, PlanError> {
    let stated = |node: &Node| {
        let number = node.parallelism.as_ref().and_then(|value| value.text().parse::<i64>().ok());
        match number.ok_or_else(|| PlanError::NoParallelism(node.id.text()))? {
            ..=0 => wanted.map(|_| None).ok_or_else(|| PlanError::OpenParallelism(node.id.text())),
            number => u32::try_from(number)
                .ok()
                .filter(|number| *number <= MAX_PARALLELISM)
                .map(Some)
                .ok_or_else(|| PlanError::ParallelismTooHigh(node.id.text())),
        }
    };
    let stated: Vec<Option<u32>> = nodes.iter().map(stated).collect::<Result<_, _>>()?;
    let highest = stated.iter().flatten().copied().max();
    let top = wanted.or(highest).unwrap_or(1);
    // The widest nodes are taken to follow the job's parallelism, unless others are left open.
    let follows = if stated.contains(&None) { None } else { highest };
    let resolve = |own: Option<u32>| if own == follows { top } else { own.unwrap_or(top).min(top) };
    Ok(stated.into_iter().map(resolve).collect())
}

/// Disjoint sets of the numbers below a count.
pub(super) struct Groups(Vec<usize>);

impl Groups {
    pub fn new(count: usize) -> Groups {
        Groups((0..count).collect())
    }

    fn root(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    pub fn join(&mut self, one: usize, other: usize) {
        let (one, other) = (self.root(one), self.root(other));
        self.0[other] = one;
    }

    /// Each member's group, numbered from 0 in order of appearance, and the number of groups.
    pub fn numbered(mut self) -> (Vec<usize>, usize) {
        let mut numbers = HashMap::new();
        let groups = (0..self.0.len())
            .map(|member| {
                let next = numbers.len();
                *numbers.entry(self.root(member)).or_insert(next)
            })
            .collect();
        (groups, numbers.len())
    }
}
