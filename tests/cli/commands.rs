//! Pins the command line of every role on every release.

use flink_launcher::flink::{Release, Role};

use crate::support::{RELEASES, Recorded, Sandbox, snapshot};

fn show(recorded: &Recorded) -> String {
    let given = ["PATH", "USER", "HOSTNAME", "HOME", "TMPDIR", "FLINK_HOME", "FLINK_PID_DIR"];
    let exported = recorded.env.iter().filter(|(name, _)| !given.contains(&name.as_str()));
    let env: String = exported.map(|(name, value)| format!("{name}={value:?}\n")).collect();
    format!("{}\n\n{env}", recorded.args.join("\n").replace("-D\n", "-D "))
}

#[test]
fn every_role_on_every_release() {
    let calls: [(Role, &[&str]); 10] = [
        (Role::TaskManager, &["start-foreground", "-D", "a=b"]),
        (Role::JobManager, &["start-foreground", "master", "8082", "-D", "a=b"]),
        (Role::StandaloneJob, &["start-foreground", "--job-classname", "a.Job"]),
        (Role::HistoryServer, &["start-foreground"]),
        (Role::SqlGateway, &["start-foreground", "-Da=b"]),
        (Role::KubernetesTaskManager, &["-Da=b"]),
        (Role::KubernetesSession, &["kubernetes-session"]),
        (Role::Client, &["run", "-Da=b", "job.jar", "--help"]),
        (Role::SqlClient, &["embedded"]),
        (Role::YarnSession, &["-d"]),
    ];
    for (role, arguments) in calls {
        // Releases with the same command share a section.
        let mut sections: Vec<(String, String)> = Vec::new();
        for version in RELEASES {
            if role.needs().is_some_and(|feature| !Release::parse(version).unwrap().has(feature)) {
                continue;
            }
            let sandbox = Sandbox::fake(version);
            for jar in ["python", "sql-client", "sql-gateway"] {
                sandbox.write(&format!("flink/opt/flink-{jar}.jar"), "");
            }
            let recorded = sandbox.record(sandbox.launcher(&[role.command()]).args(arguments));
            let shown = show(&recorded).replace(version, "[VERSION]");
            match sections.last_mut() {
                Some((versions, last)) if *last == shown => *versions += &format!(" {version}"),
                _ => sections.push((version.into(), shown)),
            }
        }
        let sections = sections.iter().map(|(versions, shown)| format!("=== {versions}\n{shown}"));
        snapshot!(format!("command-{}", role.command()), Vec::from_iter(sections).join("\n"));
    }
}

#[test]
fn print_shows_what_a_start_would_run_and_writes_nothing() {
    let sandbox = Sandbox::fake("2.3.0");
    sandbox.add_config("env.java.opts.all: -Da=\"it's here\" -Xloggc:${FLINK_LOG_PREFIX}.gc");
    let printed = sandbox.stdout(&["taskmanager", "print", "-Dx=y z"]);
    assert_eq!(std::fs::read_dir(sandbox.root.join("pid")).unwrap().count(), 0);
    let through_shell = sandbox.record(sandbox.command("sh").args(["-c", &printed]));
    let started =
        sandbox.record(&mut sandbox.launcher(&["taskmanager", "start-foreground", "-Dx=y z"]));
    assert_eq!(through_shell.args, started.args);
    snapshot!("print", sandbox.filtered(&printed));
}
