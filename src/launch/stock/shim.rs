//! The two lines that stand in for a script.

use std::{ffi::OsString, os::unix::ffi::OsStringExt, path::Path};

use crate::{
    base::{concat, shell},
    flink::Role,
};

/// The original stays in `bin/`, where it finds the scripts that it sources.
pub const ORIGINAL_SUFFIX: &str = ".stock";

const OPENING: &str = "#!/bin/sh\nset -- ";
const MARK: &str = "# Written by flink-launcher install";

/// Follows the mark, with the digests of the modified scripts that `--force` has accepted.
const ACCEPTS: &str = "; accepts:";

/// It names no Flink folder, so that the folder can be moved or copied, and it falls back to the
/// original, so that Flink still starts where the launcher is missing.
pub fn text(launcher: &Path, accepted: &[String]) -> Vec<u8> {
    let accepted: String = accepted.iter().map(|digest| format!(" {digest}")).collect();
    let launcher = shell::quote_os(launcher.as_ref());
    concat(&[&OPENING, &launcher, &closing(), &ACCEPTS, &accepted, &"\n"]).into_vec()
}

fn closing() -> String {
    format!(
        " shim \"$0\" \"$@\"; test -x \"$1\" && exec \"$@\"; shift 3; \
         exec bash \"$(readlink -f \"$0\"){ORIGINAL_SUFFIX}\" \"$@\" {MARK}"
    )
}

/// None for a shim of 0.1.0, which kept no record.
pub fn accepted(content: &[u8]) -> Option<Vec<String>> {
    let text = String::from_utf8_lossy(content);
    let (_, digests) = text.lines().find_map(|line| line.rsplit_once(ACCEPTS))?;
    Some(digests.split_whitespace().map(String::from).collect())
}

/// Whether it is a shim, edited or not.
pub fn is_shim(content: &[u8]) -> bool {
    String::from_utf8_lossy(content).contains(MARK)
}

pub fn is_as_written(content: &[u8]) -> bool {
    let text = String::from_utf8_lossy(content);
    let ending = text.rsplit_once(&closing()).map(|(_, ending)| ending);
    let is_record = |ending: &str| ending == "\n" || ending.starts_with(ACCEPTS);
    text.starts_with(OPENING) && ending.is_some_and(is_record) && text.lines().count() == 2
}

/// The launcher's arguments for a call of the script `name`.
pub fn translate(name: &str, arguments: &[OsString]) -> Option<Vec<OsString>> {
    let words = |words: &[&str]| Vec::from_iter(words.iter().map(OsString::from));
    if super::CLUSTER_SCRIPTS.contains(&name) {
        // The scripts ignore their arguments.
        return Some(words(&["cluster", name.strip_suffix("-cluster.sh")?]));
    }
    let role = super::ROLES.into_iter().find(|role| role.script() == name)?;
    // After `--`, an argument is Flink's or the job's even if the launcher has such an option.
    let own = match role {
        Role::SqlGateway if arguments.is_empty() => return Some(words(&[role.command(), "start"])),
        Role::SqlGateway
            if arguments.len() == 2
                && ["--help", "-h"].iter().any(|help| arguments[1] == *help) =>
        {
            return Some(words(&[role.command(), "start-foreground", "--", "--help"]));
        }
        Role::StandaloneJob => arguments.len().min(1),
        _ if Role::DAEMONS.contains(&role) => {
            return Some([&words(&[role.command()]), arguments].concat());
        }
        _ => 0,
    };
    Some(
        [&words(&[role.command()]), &arguments[..own], &words(&["--"]), &arguments[own..]].concat(),
    )
}
