//! Finds the Java that Flink is to run on, and its version.

use std::path::{Path, PathBuf};

use crate::{
    config::{Config, keys, unquote},
    diagnostic::{Diagnostic, Exit, Origin, Place, Result},
    facts::{Environment, Java},
};

/// `env.java.home`, else `JAVA_HOME`, else the `java` on `PATH`.
pub fn find(config: &Config, env: &Environment, warnings: &mut Vec<Diagnostic>) -> Result<Java> {
    let missing = |home: &Path| format!("there is no bin/java in {}", home.display());
    let advice = "name the folder of a JDK, the one that holds bin/java";
    if let Some(entry) = config.script_entry(keys::JAVA_HOME) {
        let home = PathBuf::from(unquote(entry.text().trim()));
        return in_home(&home).ok_or_else(|| {
            let error = Diagnostic::config("no-java", missing(&home)).at(entry.place());
            match home
                .ancestors()
                .take(3)
                .find(|folder| home.exists() && folder.join("bin/java").is_file())
            {
                Some(meant) if meant.parent().is_some() => {
                    error.fix(vec![entry.set_to(meant.to_string_lossy())], "")
                }
                _ if entry.text().contains('$') => error
                    .note("Flink expands no variable here")
                    .help("write the path out, or delete the line to use JAVA_HOME"),
                _ => error.help(advice),
            }
        });
    }
    if let Some(home) = env.path("JAVA_HOME") {
        if let Some(java) = in_home(&home) {
            return Ok(java);
        }
        let place = Place { origin: Origin::Variable("JAVA_HOME"), text: String::new() };
        if home.is_dir() {
            return Err(Diagnostic::error(Exit::NotFound, "no-java", missing(&home))
                .at(place)
                .help(advice));
        }
        let message = format!("{} does not exist; looking for java on PATH", home.display());
        warnings.push(Diagnostic::warning("no-java", message).at(place).help(advice));
    }
    let path = super::find_program(env, "java").ok_or_else(|| {
        Diagnostic::error(Exit::NotFound, "no-java", "cannot find Java")
            .help("set env.java.home or JAVA_HOME to the folder of a JDK, or put java on PATH")
    })?;
    Ok(Java { major: major_version(&path), path, home: None })
}

fn in_home(home: &Path) -> Option<Java> {
    let path = PathBuf::from(crate::plan::concat(&[&home, &"/bin/java"]));
    if !path.exists() {
        return None;
    }
    let major = from_release_file(home).or_else(|| major_version(&path));
    Some(Java { path, home: Some(home.into()), major })
}

fn major_version(java: &Path) -> Option<u32> {
    let real = java.canonicalize().ok()?;
    let home = real.parent()?.parent()?;
    // JDK 8 keeps its runtime one level down.
    let home = if home.ends_with("jre") { home.parent()? } else { home };
    from_release_file(home).or_else(|| ask(java))
}

fn from_release_file(home: &Path) -> Option<u32> {
    let text = std::fs::read_to_string(home.join("release")).ok()?;
    major_of(text.lines().find_map(|line| line.strip_prefix("JAVA_VERSION="))?)
}

fn ask(java: &Path) -> Option<u32> {
    // These could load agents, which bind ports or wait for a debugger.
    let agents = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"];
    let command =
        agents.iter().fold(duct::cmd!(java, "-version"), |command, name| command.env_remove(name));
    let output = command.stdin_null().stderr_to_stdout().read().ok()?;
    major_of(output.split_once(" version ")?.1)
}

/// Of `"1.8.0_412"` or `"21.0.3"`.
fn major_of(version: &str) -> Option<u32> {
    let version = version.trim_start_matches('"');
    let version = version.strip_prefix("1.").unwrap_or(version);
    version.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
