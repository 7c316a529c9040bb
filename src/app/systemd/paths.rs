//! The paths that a unit names. They must outlast an upgrade, and be open to the unit's user.

use std::path::{Path, PathBuf, absolute};

use crate::{
    app::{Context, cli::UnitArgs},
    base::shell,
    config::Config,
    deploy::{Deployment, Site},
    flink::Role,
    jvm::sources::Sources,
    launch::service::folders,
    report::{Code, Diagnostic, Result},
    sys::{
        host::{
            self,
            access::{self, Account},
        },
        output,
    },
};

const SHARED_LAUNCHERS: [&str; 2] = ["/usr/local/bin/flink-launcher", "/usr/bin/flink-launcher"];

/// Links stay links: an upgrade may point /opt/flink at another release.
pub fn flink_home(context: &Context) -> Result<PathBuf> {
    let home = host::install::home_as_named(context.options.flink_home.as_deref(), &context.env);
    Ok(absolute(home)?)
}

/// This program, by the path that it was called by, if the unit's user can run it there.
pub fn launcher(context: &Context, args: &UnitArgs, account: &Account) -> Result<PathBuf> {
    if let Some(named) = &args.launcher {
        return Ok(absolute(named)?);
    }
    let running = std::env::current_exe()?;
    let called = std::env::args().next().and_then(|name| host::find_program(&context.env, &name));
    let called = called.filter(|path| path.canonicalize().is_ok_and(|real| real == running));
    let path = absolute(called.unwrap_or(running))?;
    let Some(barrier) = account.barrier_before(&path) else { return Ok(path) };
    let content = fs_err::read(&path)?;
    let is_copy = |shared: &&str| std::fs::read(shared).is_ok_and(|found| found == content);
    if let Some(copy) = SHARED_LAUNCHERS.into_iter().find(is_copy) {
        return Ok(copy.into());
    }
    let [shared, _] = SHARED_LAUNCHERS;
    let message = format!("the unit runs {shared}, where this program is not installed yet");
    let warning = Diagnostic::warning(Code::UnitAccess, message)
        .note(format!("{} is closed to the user {}", barrier.display(), args.user))
        .help(format!("run: sudo install {} {shared}", shell::quote_os(path.as_ref()).display()));
    output::diagnostics([&warning]);
    Ok(shared.into())
}

pub fn closed_folder(folder: &Path, user: &str, account: &Account) -> Option<Diagnostic> {
    let barrier = account.barrier_before(folder)?;
    let message = format!("the user {user} cannot open {}", folder.display());
    let warning = Diagnostic::warning(Code::UnitAccess, message)
        .note(format!("{} is closed to that user", barrier.display()));
    Some(warning.help("move it to a shared place such as /opt, or name its owner with --user"))
}

/// What the sandbox must leave open. It cannot open a folder that Flink has yet to create.
pub fn writable(config: &Config, role: Role, home: &Path) -> Result<Vec<PathBuf>> {
    let mut site = Site::new(Deployment::Standalone);
    site.env.set("FLINK_HOME", home);
    let options = Sources::of_script(config, site.call(role), None).in_effect(&site.env, None)?;
    let mut open = Vec::new();
    for (_, folder) in folders::written(config, &options) {
        let existing = access::nearest_existing(&folder);
        if !folders::is_protected(&folder) && !folders::is_protected(&existing.canonicalize()?) {
            continue;
        }
        let is_users = std::os::unix::fs::MetadataExt::uid(&existing.metadata()?) != 0;
        open.push(if is_users { existing.into() } else { folder });
    }
    open.sort();
    open.dedup();
    Ok(open)
}
