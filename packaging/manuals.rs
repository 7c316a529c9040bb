//! Writes the man pages and shell completions into a `share` folder. It is a Cargo example so
//! that none of this is in the launcher itself.

use std::{fs, io, path::PathBuf};

use clap::CommandFactory;
use clap_complete::Shell;
use flink_launcher::cli::Cli;

fn main() -> io::Result<()> {
    let share = PathBuf::from(std::env::args_os().nth(1).expect("usage: manuals SHARE_FOLDER"));
    let folder = |name| fs::create_dir_all(share.join(name)).map(|()| share.join(name));
    clap_mangen::generate_to(Cli::command(), folder("man/man1")?)?;
    let completions = [
        (Shell::Bash, folder("bash-completion/completions")?.join("flink-launcher")),
        (Shell::Zsh, folder("zsh/site-functions")?.join("_flink-launcher")),
        (Shell::Fish, folder("fish/vendor_completions.d")?.join("flink-launcher.fish")),
    ];
    for (shell, path) in completions {
        let mut file = fs::File::create(path)?;
        clap_complete::generate(shell, &mut Cli::command(), "flink-launcher", &mut file);
    }
    Ok(())
}
