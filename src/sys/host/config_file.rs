//! Finds and reads the configuration file.

use std::{
    io::Read,
    path::{Path, PathBuf},
};

use crate::{
    config::{ConfigFile, Format, MAX_FILE_BYTES},
    flink::{Feature, Release},
    report::{Code, Diagnostic, Result},
};

/// The file in `conf_dir` that this release reads.
pub fn find(conf_dir: &Path, release: Release) -> Result<(PathBuf, Format)> {
    let path = |format: Format| conf_dir.join(format.file_name());
    // A file that cannot even be looked at is reported when it is read.
    let is_there = |format: &Format| path(*format).try_exists().unwrap_or(true);
    if let Some(format) = Format::read_by(release).find(is_there) {
        return Ok((path(format), format));
    }
    let wanted = Format::shipped_with(release).file_name();
    let message = format!("there is no {wanted} in {}", conf_dir.display());
    let error = Diagnostic::config(Code::NoConfig, message);
    Err(match [Format::Legacy, Format::Standard].into_iter().find(is_there) {
        Some(Format::Legacy) => error
            .note(format!("Flink {release} no longer reads the flink-conf.yaml that is there"))
            .help(format!("convert it with `flink-launcher migrate --to {release} --write`")),
        Some(Format::Standard) => {
            let since = Feature::StandardConfigFile.first_release();
            error
                .note(format!("Flink reads the config.yaml that is there only from {since} on"))
                .help("write its settings into flink-conf.yaml, one `whole.key: value` a line")
        }
        None => error.help("name the folder that holds it with --conf-dir or FLINK_CONF_DIR"),
    })
}

/// Reads at most one byte more than a configuration may have.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(16 << 10);
    fs_err::File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| Diagnostic::config(Code::UnreadableConfig, error.to_string()))?;
    Ok(bytes)
}

pub fn read(path: PathBuf, format: Format) -> Result<ConfigFile> {
    Ok(ConfigFile { bytes: read_bytes(&path)?, path, format })
}
