//! `install` and `uninstall`.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use serde_json::json;

use super::{Context, cli::InstallArgs, compare, warm};
use crate::{
    flink::{Manager, Role},
    launch::stock::{self, shim},
    report::{Code, Diagnostic, Exit, Result, Severity},
    sys::{
        host, output,
        process::{
            bin_folder::{Script, State},
            cache_folder, interrupts,
        },
    },
};

struct Bin {
    path: PathBuf,
    scripts: Vec<Script>,
    /// Two runs at once could keep a shim as the original.
    _lock: fs_err::File,
}

impl Bin {
    fn open(context: &Context) -> Result<Bin> {
        let path = context.home()?.join("bin");
        let lock = fs_err::File::open(&path)?;
        lock.file().lock()?;
        let scripts = read(&path, stock::replaceable())?;
        Ok(Bin { path, scripts, _lock: lock })
    }

    fn unwritable(&self, error: std::io::Error) -> Diagnostic {
        Diagnostic::failed(Code::BinFolder, format!("cannot change {}", self.path.display()))
            .note(error.to_string())
            .help("run this as the user who owns Flink's folder, with free space on its disk")
    }
}

fn read(bin: &Path, names: impl Iterator<Item = &'static str>) -> Result<Vec<Script>> {
    let scripts: Vec<_> =
        names.map(|name| Script::read(bin, name)).collect::<std::io::Result<_>>()?;
    Ok(scripts.into_iter().filter(|script| script.state != State::Absent).collect())
}

pub fn install(context: &Context, args: &InstallArgs) -> Result<Exit> {
    let bin = Bin::open(context)?;
    let (mut chosen, mut left) = (Vec::new(), Vec::new());
    for script in &bin.scripts {
        let warning = why_left(script, &bin.scripts, args.force).map(|(why, help)| {
            let message = format!("bin/{} is left alone: {why}", script.name);
            Diagnostic::warning(Code::ModifiedScript, message).help(help)
        });
        output::diagnostics(&warning);
        if warning.is_some() { &mut left } else { &mut chosen }.push(script);
    }
    if !args.force {
        check_nothing_is_lost(context, &bin, &chosen)?;
    }
    if chosen.is_empty() {
        return Err(Diagnostic::failed(
            Code::NoScripts,
            format!("no script in {} can be replaced", bin.path.display()),
        ));
    }
    let launcher = std::env::current_exe()?;
    let stage = |script: &&Script| {
        let forced =
            if args.force { host::bypassed::modified(&bin.path, script.name) } else { Vec::new() };
        let accepted: Vec<_> = forced.into_iter().map(|modified| modified.digest).collect();
        script.stage(&shim::text(&launcher, &accepted))
    };
    if let Err(error) = chosen.iter().try_for_each(stage) {
        let _ = chosen.iter().try_for_each(|script| script.unstage());
        return Err(bin.unwritable(error));
    }
    chosen.iter().try_for_each(|script| script.commit()).map_err(|error| bin.unwritable(error))?;
    if !args.no_warm {
        // The scripts are in place by now, and work without a cache.
        match warm::warm(context) {
            Ok(statuses) => output::progress(warm::table(&statuses).trim_end()),
            Err(error) if interrupts::is_interrupted() => return Err(error),
            Err(error) => output::diagnostics([&error.severity(Severity::Warning)]),
        }
    }
    let stale =
        context.setup().ok().and_then(|setup| super::observe::stale_note(context, &setup.config));
    output::diagnostics(&stale);
    let summary = format!(
        "Replaced {} scripts in {}. The originals end in {}; `flink-launcher uninstall` puts them back.",
        chosen.len(),
        bin.path.display(),
        shim::ORIGINAL_SUFFIX
    );
    report(context, &summary, &chosen, &left)
}

/// The reason, and the way past it. Even `force` overwrites nothing that exists nowhere else.
fn why_left(script: &Script, all: &[Script], force: bool) -> Option<(String, &'static str)> {
    if script.state == State::EditedShim {
        return Some((
            "it is a shim that was edited".into(),
            "save your edit, then run `uninstall --force`",
        ));
    }
    if script.has_stray_original() {
        return Some((
            format!("{} is in the way", script.original().display()),
            "move that file elsewhere",
        ));
    }
    let is_manager =
        |other: &&Script| Manager::BOTH.iter().any(|manager| manager.role().script() == other.name);
    let is_changed = |other: &&Script| matches!(other.state, State::Modified | State::EditedShim);
    let calls_managers = stock::CLUSTER_SCRIPTS.contains(&script.name) && !script.is_shim();
    let why = match all.iter().filter(is_manager).find(is_changed) {
        _ if force => return None,
        _ if is_changed(&script) => {
            "it was modified, or is from a release that this launcher does not know".into()
        }
        Some(called) if calls_managers => format!("its shim would bypass bin/{}", called.name),
        _ => return None,
    };
    Some((why, "--force replaces it, and keeps the original beside it"))
}

fn check_nothing_is_lost(context: &Context, bin: &Bin, chosen: &[&Script]) -> Result<()> {
    output::progress("Comparing the launcher's commands with the scripts' ...");
    let is_chosen = |role: &Role| chosen.iter().any(|script| script.name == role.script());
    let roles: Vec<_> = stock::ROLES.into_iter().filter(is_chosen).collect();
    let reports = compare::compare(context, &roles)?;
    output::progress(compare::render(&reports).trim_end());
    let bypassed = roles.iter().flat_map(|role| host::bypassed::modified(&bin.path, role.script()));
    let modified: BTreeSet<_> = bypassed.map(|script| script.path).collect();
    let problem = if !reports.iter().all(compare::ScriptReport::is_as_listed) {
        "the launcher's command differs from a script's"
    } else if !modified.is_empty() {
        "the shims would bypass a modified script"
    } else {
        return Ok(());
    };
    let mut error =
        Diagnostic::failed(Code::WouldDiffer, format!("{problem}; nothing was changed"));
    for script in modified {
        let name = script.file_name().unwrap_or_default().display();
        error = error.note(format!("bin/{name} is not as Apache released it"));
    }
    Err(error.help("move the change into the configuration or the environment, or pass --force"))
}

pub fn uninstall(context: &Context, force: bool) -> Result<Exit> {
    let bin = Bin::open(context)?;
    let shims: Vec<_> = bin.scripts.iter().filter(|script| script.is_shim()).collect();
    for script in &shims {
        if !script.original().exists() {
            return Err(Diagnostic::failed(
                Code::NoOriginal,
                format!("{} is missing", script.original().display()),
            )
            .help(format!("copy bin/{} from Flink's release to that name", script.name)));
        }
        if script.state == State::EditedShim && !force {
            return Err(Diagnostic::failed(
                Code::ModifiedScript,
                format!("bin/{} was edited after the install", script.name),
            )
            .help("save what you need from it, then pass --force"));
        }
    }
    let undo = |script: &Script| {
        script.unstage().and_then(|()| if script.is_shim() { script.restore() } else { Ok(()) })
    };
    bin.scripts.iter().try_for_each(undo).map_err(|error| bin.unwritable(error))?;
    cache_folder::clear(&host::cache::folders(&context.home()?, &context.env)[0])?;
    report(
        context,
        &format!("Restored {} scripts in {}.", shims.len(), bin.path.display()),
        &shims,
        &[],
    )
}

fn report(context: &Context, summary: &str, changed: &[&Script], left: &[&Script]) -> Result<Exit> {
    let names = |scripts: &[&Script]| Vec::from_iter(scripts.iter().map(|script| script.name));
    let data = json!({ "changed": names(changed), "left_alone": names(left) });
    context.report(&data, || format!("{summary}\n"))?;
    Ok(Exit::Done)
}
