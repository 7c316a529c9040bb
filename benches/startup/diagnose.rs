//! `diagnose` on a gigabyte of recorded logs, beside ripgrep.

use std::{fs::File, io::Write, process::Command};

use flate2::read::GzDecoder;
use flink_launcher::advice::diagnose::Scanner;

use crate::{
    Samples, launcher,
    support::{Sandbox, fetched, project},
    time,
};

pub fn run() {
    let sandbox = Sandbox::fake("2.3.0");
    sandbox
        .write("signatures", Vec::from_iter(Scanner::signatures().map(str::trim_end)).join("\n"));
    let mut ripgrep = sandbox.command(fetched("fetch-tool", &["rg"]));
    ripgrep.args(["--count", "--text", "--fixed-strings", "--file=signatures", "big.log"]);
    println!("| 1 GB of | ripgrep | `diagnose` | Ratio | Peak resident |\n|---|--:|--:|--:|--:|");
    for (name, folder) in [("healthy runs", "none"), ("every recorded run", "")] {
        let mut all = Vec::new();
        for entry in walkdir::WalkDir::new(project().join("tests/failures").join(folder))
            .into_iter()
            .flatten()
        {
            if entry.path().extension().is_some_and(|end| end == "gz") {
                std::io::copy(&mut GzDecoder::new(File::open(entry.path()).unwrap()), &mut all)
                    .unwrap();
            }
        }
        let mut big = File::create(sandbox.root.join("big.log")).unwrap();
        (0..1_000_000_000 / all.len()).for_each(|_| big.write_all(&all).unwrap());
        let mut diagnose = launcher(&sandbox, &["diagnose", "big.log"]);
        let [theirs, ours] = [&mut ripgrep, &mut diagnose].map(median);
        let peak = crate::exec::peak_mib(&sandbox, &diagnose);
        println!("| {name} | {theirs:.2} s | {ours:.2} s | {:.1} | {peak:.0} MiB |", ours / theirs);
    }
}

fn median(command: &mut Command) -> f64 {
    Samples((0..3).map(|_| time(command)).collect()).median().unwrap()
}
