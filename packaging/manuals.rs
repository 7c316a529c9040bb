//! Writes the man pages and shell completions into a `share` folder. It is a Cargo example so
//! that none of this is in the launcher itself.

use std::{fs, io, path::PathBuf};

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use flink_launcher::app::cli::Cli;

fn main() -> io::Result<()> {
    let share = PathBuf::from(std::env::args_os().nth(1).expect("usage: manuals SHARE_FOLDER"));
    let folder = |name| fs::create_dir_all(share.join(name)).map(|()| share.join(name));
    clap_mangen::generate_to(Cli::command(), folder("man/man1")?)?;
    let completions = [
        (Shell::Bash, folder("bash-completion/completions")?.join("flink-launcher")),
        (Shell::Zsh, folder("zsh/site-functions")?.join("_flink-launcher")),
        (Shell::Fish, folder("fish/vendor_completions.d")?.join("flink-launcher.fish")),
    ];
    completions.into_iter().try_for_each(|(shell, path)| fs::write(path, completion(shell)))
}

fn completion(shell: Shell) -> String {
    // clap_complete would offer hidden commands too.
    let all = Cli::command();
    let mut visible = Command::new("flink-launcher")
        .version(env!("CARGO_PKG_VERSION"))
        .args(all.get_arguments())
        .subcommands(all.get_subcommands().filter(|command| !command.is_hide_set()));
    // Its bash script completes nothing after a subcommand if the program's name has a hyphen.
    let name = if shell == Shell::Bash { "flink_launcher" } else { "flink-launcher" };
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut visible, name, &mut script);
    String::from_utf8_lossy(&script).replace(" flink_launcher\n", " flink-launcher\n")
}
