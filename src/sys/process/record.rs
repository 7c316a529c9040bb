//! Gives a JVM the record of its settings to keep: a file in memory, which goes with the process,
//! and which only those can read who could read the JVM's own memory.

use std::{fs::File, io::Write};

use nix::sys::memfd::{MFdFlags, memfd_create};

use crate::{launch::Plan, sys::host::flink_process::RECORD_NAME};

/// Every program that is run while the file is open inherits it. Without one, as before Linux 3.17,
/// `status` goes by the log.
pub fn inheritable(plan: &Plan) -> Option<File> {
    let mut file = File::from(memfd_create(RECORD_NAME, MFdFlags::empty()).ok()?);
    file.write_all(&plan.record).ok().map(|()| file)
}
