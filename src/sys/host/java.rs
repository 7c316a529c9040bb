//! Finds the Java that Flink is to run on, and its version.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use crate::{
    base::Environment,
    config::{Config, unquote},
    flink::keys,
    jvm::{Java, Runtime, VARIABLES},
    report::{Code, Diagnostic, Exit, Origin, Place, Result},
};

/// `env.java.home`, else `JAVA_HOME`, else the `java` on `PATH`.
pub fn find(config: &Config, env: &Environment, warnings: &mut Vec<Diagnostic>) -> Result<Java> {
    let missing = |home: &Path| format!("there is no bin/java in {}", home.display());
    let advice = "name the folder of a JDK, the one that holds bin/java";
    if let Some(entry) = config.script_entry(keys::JAVA_HOME) {
        let home = PathBuf::from(unquote(entry.text().trim()));
        return in_home(&home).ok_or_else(|| {
            let error = Diagnostic::config(Code::NoJava, missing(&home)).at(entry);
            let mut near = home.ancestors().take(3);
            match near.find(|folder| home.exists() && folder.join("bin/java").is_file()) {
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
        let place = Place::from(Origin::Variable("JAVA_HOME"));
        if home.is_dir() {
            return Err(Diagnostic::error(Exit::NotFound, Code::NoJava, missing(&home))
                .at(place)
                .help(advice));
        }
        let message = format!("{} does not exist; looking for java on PATH", home.display());
        warnings.push(Diagnostic::warning(Code::NoJava, message).at(place).help(advice));
    }
    let path = super::find_program(env, "java").ok_or_else(|| {
        Diagnostic::error(Exit::NotFound, Code::NoJava, "cannot find Java")
            .help("set env.java.home or JAVA_HOME to the folder of a JDK, or put java on PATH")
    })?;
    Ok(identify(path, None))
}

fn in_home(home: &Path) -> Option<Java> {
    let path = PathBuf::from(crate::base::concat(&[&home, &"/bin/java"]));
    if !path.exists() {
        return None;
    }
    Some(identify(path, Some(home)))
}

fn identify(path: PathBuf, home: Option<&Path>) -> Java {
    let jdk = own_jdk(&path);
    let stated = match (&jdk, home) {
        // JDK 8 keeps its runtime one level down.
        (Some(jdk), _) if jdk.ends_with("jre") => jdk.parent().and_then(from_release_file),
        (Some(jdk), _) => from_release_file(jdk),
        // In a folder made for a wrapper, the file can only be about that wrapper.
        (None, Some(home)) if !has_class_library(home) => from_release_file(home),
        (None, _) => None,
    };
    let major = stated.or_else(|| major_of(ask_version(&path)?.split_once(" version ")?.1));
    let runtime = match jdk {
        Some(jdk) if jdk.join("lib/j9vm").exists() => Runtime::OtherJvm,
        Some(jdk) => Runtime::HotSpot(jdk),
        None => Runtime::Wrapper,
    };
    Java { path, home: home.map(PathBuf::from), major, runtime }
}

/// The JDK whose own program this is, through any links. None for a wrapper.
fn own_jdk(java: &Path) -> Option<PathBuf> {
    let real = java.canonicalize().ok()?;
    let jdk = real.parent()?.parent()?;
    let mut magic = [0; 4];
    File::open(&real).ok()?.read_exact(&mut magic).ok()?;
    let is_own = real.ends_with("bin/java") && magic == *b"\x7fELF" && has_class_library(jdk);
    is_own.then(|| jdk.into())
}

fn has_class_library(folder: &Path) -> bool {
    ["lib/modules", "lib/rt.jar", "jre/lib/rt.jar"].iter().any(|file| folder.join(file).exists())
}

/// For the JVMs whose files look like HotSpot's. It takes too long for a launch.
pub fn confirm_hotspot(java: &mut Java) {
    if matches!(java.runtime, Runtime::HotSpot(_))
        && ask_version(&java.path).is_some_and(|answer| !answer.contains(" Server VM"))
    {
        java.runtime = Runtime::OtherJvm;
    }
}

fn from_release_file(home: &Path) -> Option<u32> {
    let text = std::fs::read_to_string(home.join("release")).ok()?;
    major_of(text.lines().find_map(|line| line.strip_prefix("JAVA_VERSION="))?)
}

fn ask_version(java: &Path) -> Option<String> {
    // These could load agents, which bind ports or wait for a debugger.
    let command = VARIABLES
        .iter()
        .fold(duct::cmd!(java, "-version"), |command, name| command.env_remove(name));
    command.stdin_null().stderr_to_stdout().read().ok()
}

/// Of `"1.8.0_412"` or `"21.0.3"`.
fn major_of(version: &str) -> Option<u32> {
    let version = version.trim_start_matches('"');
    let version = version.strip_prefix("1.").unwrap_or(version);
    version.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
