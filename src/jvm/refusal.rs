//! What a JVM says when it will not start with its options.

const REFUSALS: [&str; 3] = [
    "Could not create the Java Virtual Machine",
    "Error occurred during initialization of",
    // An @file of options.
    "Error: could not open",
];

/// The same words tell of a machine that is short of something for now.
const SHORTAGES: [&str; 5] =
    ["reserve", "allocate", "insufficient memory", "native thread", "already in use"];

/// The JVM's own reasons, if `output` shows that it will refuse these options every time.
pub fn reasons(output: &str) -> Option<Vec<&str>> {
    let says_any = |phrases: &[&str]| phrases.iter().any(|phrase| output.contains(phrase));
    let is_routine = |line: &str| {
        line.trim().is_empty()
            || ["Picked up ", "NOTE: Picked up ", "Error: A fatal exception", "\tat "]
                .iter()
                .any(|start| line.starts_with(start))
    };
    let reasons = output.lines().filter(|line| !is_routine(line)).take(10);
    (says_any(&REFUSALS) && !says_any(&SHORTAGES)).then(|| reasons.collect())
}
