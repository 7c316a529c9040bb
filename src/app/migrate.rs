//! `migrate`: the configuration file for a later release.

use serde_json::json;

use super::{
    Context, check,
    cli::MigrateArgs,
    setup::{Source, is_legacy_name},
};
use crate::{
    advice::migrate::{Migration, migrate},
    config::{ConfigFile, Format},
    flink::{Feature, Release},
    report::{Code, Diagnostic, Exit, Result, Severity},
    sys::{host, output, process},
};

pub fn run(context: &Context, args: &MigrateArgs) -> Result<Exit> {
    let (source, to) = (source(context)?, args.to);
    let old = source.file()?;
    let mut findings = Vec::from_iter(to.check_supported()?);
    if old.format == Format::Standard && !to.has(Feature::StandardConfigFile) {
        return Err(Diagnostic::usage(format!(
            "Flink {to} cannot read config.yaml, and `migrate` only goes forward"
        ))
        .help(format!("name {} or a later release", Feature::StandardConfigFile.first_release())));
    }
    let Migration { file: new, findings: changes } =
        migrate(old, source.release, to, context.mode())?;
    findings.extend(changes);
    let remaining = check::findings_elsewhere(context, Source::of_file(new.clone(), to))?;
    let is_news =
        |found: &Diagnostic| found.severity != Severity::Note && found.code != Code::IgnoredFile;
    findings.extend(remaining.into_iter().filter(is_news));

    let text = new.masked_lines(to)?.concat();
    let stored = host::config_file::read_bytes(&new.path).ok();
    let changed = args.write && stored.as_ref() != Some(&new.bytes);
    let previous = if changed { process::config_file::store(&new, old)? } else { None };
    if !args.write && text != String::from_utf8_lossy(&new.bytes) {
        let warning = Diagnostic::warning(
            Code::MaskedSecret,
            "secrets are masked, so this output is not the file",
        );
        findings.push(warning.help("store the whole file with --write"));
    }
    if context.options.json {
        let report = json!({
            "from": source.release, "to": to, "source": old.path, "file": new.path,
            "changed": changed, "previous_file": previous, "text": text, "findings": findings,
        });
        return output::json(&report).map(|()| Exit::Done);
    }
    if !args.write {
        output::bytes(text.as_bytes())?;
    }
    output::diagnostics(&findings);
    if args.write {
        output::progress(outcome(old, &new, to, changed));
        previous
            .iter()
            .for_each(|file| output::progress(format!("The previous one is {}.", file.display())));
    }
    Ok(Exit::Done)
}

/// A `flink-conf.yaml` is the one to carry over, even where the Flink at hand no longer reads it.
fn source(context: &Context) -> Result<Source> {
    let install = context.install_if_any()?;
    let folder =
        context.named_conf_dir().or(install.as_ref().map(|install| install.home.join("conf")));
    let in_folder =
        folder.map(|folder| folder.join(Format::Legacy.file_name())).filter(|file| file.exists());
    let legacy = match &context.options.config {
        Some(file) => is_legacy_name(file).then(|| file.clone()),
        None => in_folder,
    };
    let Some(path) = legacy else { return context.source_of(install) };
    let known = context.options.flink_version.or(install.map(|install| install.release));
    let release = known.filter(|release| release.has(Feature::LegacyConfigFile));
    let release = release.unwrap_or(Feature::LegacyConfigFile.last_release());
    Ok(Source::of_file(host::config_file::read(path, Format::Legacy)?, release))
}

fn outcome(old: &ConfigFile, new: &ConfigFile, to: Release, changed: bool) -> String {
    let (old_name, path) = (old.path.display(), new.path.display());
    let done = if changed {
        format!("Wrote {path} for Flink {to}.")
    } else {
        format!("{path} needs no change.")
    };
    if old.path == new.path {
        done
    } else if to.has(Feature::LegacyConfigFile) {
        format!("{done} Move {old_name} away when you switch: Flink {to} would read that first.")
    } else {
        format!("{done} Flink {to} does not read {old_name}, which is still there.")
    }
}
