//! Stands in for java, and ends at once. Helper calls, and the JVMs of `warm`, go to a real one.

use std::{env, os::unix::process::CommandExt, process::Command};

fn main() {
    let marks = ["BashJavaUtils", "-XshowSettings", "flink-launcher-warm"];
    let arguments = Vec::from_iter(env::args().skip(1));
    let is_marked = |argument: &String| marks.iter().any(|mark| argument.contains(mark));
    if arguments == ["-version"] || arguments.iter().any(is_marked) {
        let real = env::current_exe().unwrap().with_extension("real");
        panic!("{}", Command::new(real).args(arguments).exec());
    }
}
