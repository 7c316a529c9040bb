//! `yarn args` and `yarn submit`: targets, formats, and lines as people write them.

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
};

use flink_launcher::{
    config::{Config, Format},
    flink::{Mode, Release},
    launch::yarn::{Lookups, Submission, Submitter, TypedLine},
};

use crate::support::{RELEASES, Sandbox, assumed_site, snapshot};

fn words(line: &str) -> Vec<String> {
    shlex::split(line).unwrap()
}

/// The launcher's whole answer to each line, under the line.
pub fn transcripts(sandbox: &Sandbox, lines: &[&str]) -> String {
    let answer = |line: &&str| {
        let output = sandbox.launcher(&[]).args(words(line)).output().unwrap();
        format!("$ {line}\n{}\n", sandbox.transcript(&output))
    };
    lines.iter().map(answer).collect()
}

/// What `yarn args` prints for the words of `line`.
#[track_caller]
pub fn arguments(sandbox: &Sandbox, line: &str) -> Vec<String> {
    let mut command = sandbox.launcher(&["yarn", "args", "--format", "null"]);
    let printed = sandbox.succeed(command.args(words(line)));
    printed.split_terminator('\0').map(String::from).collect()
}

/// The main class and the arguments of the client that `yarn submit` starts.
#[track_caller]
fn submitted(sandbox: &Sandbox, line: &str) -> Vec<String> {
    let recorded = sandbox.record(sandbox.launcher(&["yarn", "submit"]).args(words(line)));
    recorded.args.into_iter().skip_while(|word| !word.starts_with("org.apache.flink")).collect()
}

#[test]
fn every_target_on_every_release() {
    for target in ["application", "session", "per-job", "yarn-cluster"] {
        // Releases with the same arguments share a section.
        let mut sections: Vec<(String, String)> = Vec::new();
        for version in RELEASES {
            let sandbox = Sandbox::fake(version);
            sandbox.add_config(
                "taskmanager.numberOfTaskSlots: 2\ntaskmanager.memory.managed.fraction: 0.2\n\
                 env.java.opts.taskmanager: -Downed=1\nlauncher.netty.allocator: unpooled\n\
                 s3.secret-key: hush",
            );
            let line = ["yarn", "args", "--format=lines", "--target", target, "-p4", "-yt", "etc"];
            let output = sandbox.launcher(&line).output().unwrap();
            let shown = match output.status.success() {
                true => String::from_utf8(output.stdout).unwrap().replace("-yD\n", "-yD "),
                false => sandbox.transcript(&output).replace(version, "[VERSION]"),
            };
            match sections.last_mut() {
                Some((versions, last)) if *last == shown => *versions += &format!(" {version}"),
                _ => sections.push((version.into(), shown)),
            }
        }
        let sections = sections.iter().map(|(versions, shown)| format!("=== {versions}\n{shown}"));
        snapshot!(format!("yarn-target-{target}"), Vec::from_iter(sections).join("\n"));
    }
}

#[test]
fn lines_as_people_write_them() {
    let sandbox = Sandbox::fake("1.20.5");
    sandbox.add_config("env.java.opts.all: -Dshipped=1");
    let lines = [
        "-t yarn-per-job -ys 3 -ytm 4G job.jar",
        "./bin/flink run -m yarn-cluster -yjm 1024 -ytm=2048m -ynm 'my job' -yqu etl -yd -p 8 \
         -Dstate.backend=rocksdb -yD a=b -c a.Main job.jar --input 'x y' -p 3",
        "run-application -yDa=1 -D b=2 -ytm 4096 -D taskmanager.memory.process.size=4g job.jar",
        "-m yarn-cluster -yD security.kerberos.login.principal=me -yn 4 -yt a -yt 'b;c' job.jar",
        "-yD env.java.opts=-Dmine=1 -Dexecution.attached=false -Dexecution.savepoint.path=s3://p \
         -Dexecution.savepoint.ignore-unclaimed-state=true job.jar",
        "-py job.py -ynm ours --name theirs --format csv",
        "yarn-session.sh -jm 1g -tm 2g -s 4 -nm shared -qu etl -d",
        "-m yarn-cluster -yid application_1_0001 -p 2 job.jar",
    ];
    let shown = lines.map(|line| {
        let words = submitted(&sandbox, line);
        format!("$ {line}\n{}\n", words.join("\n").replace("-yD\n", "-yD "))
    });
    snapshot!("yarn-translated", shown.join("\n"));
}

#[test]
fn lines_that_cannot_work_start_nothing() {
    let sandbox = Sandbox::fake("1.20.5");
    sandbox.add_config(&format!("yarn.properties-file.location: {}", sandbox.root.display()));
    let lines = [
        "yarn submit flink run-application -t yarn-per-job job.jar",
        "yarn submit flink list",
        "yarn submit flink stop -p s3://savepoints 0123",
        "yarn submit bin/sql-client.sh -f query.sql",
        "yarn submit -ytm 2g ' #' the TaskManagers",
        "yarn submit -ynm my job job.jar",
        "yarn submit yarn-session.sh -d job.jar",
        "yarn submit yarn-session.sh -id application_1_0001",
        "yarn submit -t kubernetes-application job.jar",
        "yarn submit -m host:8081 job.jar",
        "yarn submit -ymt 2g job.jar",
        "yarn submit –ytm 2g job.jar",
        "yarn submit -ytm 2g ' ' job.jar",
        "yarn submit -ytm -ys 2 job.jar",
        "yarn submit -ytm 1.5g job.jar",
        "yarn submit -p 0 job.jar",
        "yarn submit -yD a = b job.jar",
        "yarn submit -m yarn-cluster -yD a=b@@c job.jar",
        "yarn submit -ytm 2g",
        "yarn submit --target session job.jar",
        "yarn submit --target session -q",
        "yarn submit --target session -c a.Main",
        "yarn submit -yD 'env.java.opts.taskmanager=-Da=\"x' job.jar",
        "yarn args -yD s3.secret-key=hush",
        "yarn args -ytm 2g --format yaml",
        "yarn args -ytm 2g --flink-version new",
    ];
    snapshot!("yarn-refused-lines", transcripts(&sandbox, &lines));
    assert!(!sandbox.root.join("jdk/bin/java.args").exists());
}

/// The warnings of `yarn args`, and what it prints but for the settings that it always adds.
fn outcome(sandbox: &Sandbox, line: &str) -> String {
    let said = transcripts(sandbox, &[&format!("yarn args --format lines {line}")]);
    let said = said.split("YARN containers").next().unwrap().replace("-yD\n", "-yD ");
    let is_routine = |line: &&str| {
        ["containerized.", "size=1728m", "size=1600m", "Slots=1"].iter().any(|s| line.contains(s))
    };
    String::from_iter(said.lines().filter(|line| !is_routine(line)).map(|line| format!("{line}\n")))
}

#[test]
fn of_two_rivals_flinks_choice_holds_and_the_loser_is_named() {
    let sandbox = Sandbox::fake("1.20.5");
    sandbox.add_config("yarn.ship-files: [/a, /b]");
    let lines = [
        "-t yarn-application -Dyarn.application.name=a -ynm b job.jar",
        "-m yarn-cluster -ys 3 -yD taskmanager.numberOfTaskSlots=4 job.jar",
        "-m yarn-cluster -yD env.java.opts=-Da=1 -yD env.java.opts=-Db=2 -yD a b job.jar",
        "-Dparallelism.default=2 -p 4 -d -Dexecution.attached=true job.jar",
        "-m yarn-cluster -t yarn-per-job -yid application_1_0001 job.jar",
        "-yt /c -n -Dpipeline.jars=file:/other.jar job.jar",
        "flink-yarn-session -n 2 -t /c -s 2 -d",
    ];
    snapshot!("yarn-rivals", lines.map(|line| outcome(&sandbox, line)).join("\n"));
    let said =
        sandbox.run(&["yarn", "submit", "-yDa.password=hush", "-Da.password=hush2", "a.jar"]);
    assert!(said.contains("has no effect") && !said.contains("hush"), "{said}");
}

#[test]
fn a_key_that_begins_another_is_renamed_or_refused() {
    let sandbox = Sandbox::fake("1.20.5");
    sandbox.add_config("launcher.netty.allocator: unpooled\nenv.java.opts: -Dmine=1");
    let on_the_line = "-Dstate.backend=rocksdb -Dstate.backend.incremental=true \
        -Dhigh-availability=zookeeper -Dhigh-availability.zookeeper.quorum=a:2181 job.jar";
    let mut shown = vec![outcome(&sandbox, on_the_line)];
    assert!(arguments(&sandbox, "").iter().any(|word| word.contains("JAVA_TOOL_OPTIONS=-Dorg")));
    sandbox.add_config("restart-strategy: fixed-delay");
    let attempts = "-Drestart-strategy.fixed-delay.attempts=3";
    shown.push(outcome(&sandbox, &format!("{attempts} job.jar")));
    snapshot!("yarn-nested-keys", shown.join("\n"));
    let checked = sandbox.run(&["check", "--mode", "yarn", attempts]);
    assert!(checked.starts_with("exit 78") && checked.contains("[yarn-nested-key]"), "{checked}");
    // A job for a session is not written as YAML.
    arguments(&sandbox, &format!("-yid application_1_0001 {attempts} job.jar"));
    sandbox.config(sandbox.read("flink/conf/config.yaml").replace("strategy:", "strategy.type:"));
    arguments(&sandbox, attempts);
}

#[test]
fn a_job_argument_that_flink_would_cut_is_refused() {
    let line = "job.jar --color '#fff' --later";
    assert!(arguments(&Sandbox::fake("1.20.5"), line).contains(&"#fff".into()));
    let sandbox = Sandbox::fake("1.18.1");
    snapshot!("yarn-cut-argument", outcome(&sandbox, line));
    arguments(&sandbox, &format!("--target per-job {line}"));
}

#[test]
fn without_a_flink_the_shipped_size_is_assumed_and_not_passed() {
    let sandbox = Sandbox::fake("2.3.0");
    let mut command = sandbox.launcher(&["--json", "yarn", "args", "-ytm", "4g"]);
    let report = sandbox.succeed(command.env_remove("FLINK_HOME"));
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    assert_eq!(report["containers"]["jobmanager"]["requested_mib"], 1600);
    assert_eq!(report["warnings"][0]["code"], "assumed-size");
    let passed = report["arguments"].to_string();
    assert!(passed.contains("process.size=4g"), "{passed}");
    assert!(!passed.contains("jobmanager.memory") && !passed.contains("Slots"), "{passed}");
}

#[test]
fn a_submit_in_json_keeps_the_clients_output_on_stderr() {
    let sandbox = Sandbox::fake("1.20.5");
    let client = sandbox.program(
        "client",
        "#!/bin/sh\necho \"Found Web Interface node:4711 of application 'application_1_0002'.\"\n\
         echo 'Job has been submitted with JobID 0123'\necho 'it failed' >&2\nexit 7\n",
    );
    let sandbox = sandbox.with_java(&client);
    let line = ["--json", "yarn", "submit", "-t", "yarn-per-job", "-yn", "2", "job.jar"];
    let output = sandbox.launcher(&line).output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &report["exit_code"]), (Some(7), &7.into()));
    assert_eq!(report["application_id"], "application_1_0002");
    assert_eq!(
        (&report["job_id"], &report["web_url"]),
        (&"0123".into(), &"http://node:4711".into())
    );
    assert_eq!(report["warnings"][0]["code"], "yarn-obsolete-option");
    assert!(String::from_utf8_lossy(&output.stderr).contains("JobID 0123\nit failed"));
}

#[test]
fn what_flink_would_pass_over_in_silence_is_said() {
    let sandbox = Sandbox::fake("1.18.1");
    let lines = [
        "yarn args -yid application_1_0001 -ytm 4g --fill job.jar -ys 2",
        "yarn args -p -1 -yn 3 -Dmetrics.scope.jm=a#b",
        "yarn args -yD taskmanager.memory.proces.size=4g -yD containerized.heap-cutoff-ratio=0.2",
    ];
    snapshot!("yarn-warnings", transcripts(&sandbox, &lines));
}

#[test]
fn the_configured_target_is_the_default_and_defeats_the_classic_form() {
    let sandbox = Sandbox::fake("1.20.5");
    sandbox.add_config("execution.target: yarn-per-job");
    assert_eq!(arguments(&sandbox, "")[..3], ["run", "-t", "yarn-per-job"]);
    assert_eq!(arguments(&sandbox, "--target application")[0], "run-application");
    let lines = ["yarn args --target yarn-cluster", "yarn args --flink-version 2.3"];
    snapshot!("yarn-configured-target", transcripts(&sandbox, &lines));
}

#[test]
fn a_job_goes_to_the_last_session() {
    let sandbox = Sandbox::fake("2.3.0");
    sandbox.add_config(&format!("yarn.properties-file.location: {}", sandbox.root.display()));
    let user = nix::unistd::User::from_uid(nix::unistd::getuid()).unwrap().unwrap().name;
    sandbox.write(&format!(".yarn-properties-{user}"), "#x\napplicationID=application_1_0007\n");
    assert_eq!(
        submitted(&sandbox, "--target session job.jar")[1..],
        ["run", "-t", "yarn-session", "-Dyarn.application.id=application_1_0007", "job.jar"]
    );
    assert!(submitted(&sandbox, "--target session")[0].ends_with("FlinkYarnSessionCli"));

    let note = |pairs| format!("applicationID=application_1_0007\ndynamicPropertiesString={pairs}");
    sandbox.write(&format!(".yarn-properties-{user}"), note(r"a\=x\:y@@b\=1"));
    assert_eq!(submitted(&sandbox, "flink run -Db=2 job.jar")[4..6], ["-Db=2", "-Da=x:y"]);
    // Its secrets never become arguments: Flink fetches them itself, or a warning tells.
    sandbox.write(&format!(".yarn-properties-{user}"), note(r"a\=1@@s3.secret-key\=hush"));
    assert_eq!(
        submitted(&sandbox, "--target session -p 2 job.jar")[1..],
        ["run", "-p", "2", "job.jar"]
    );
    let said = outcome(&sandbox, "--target session -Db=2 job.jar");
    assert!(said.contains("the session's s3.secret-key") && !said.contains("hush"), "{said}");
}

#[test]
fn every_format_delivers_any_value_as_the_docs_use_it() {
    let sandbox = Sandbox::fake("2.3.0");
    let value = r#"-Dpipeline.name= it's "$HOME" `id` * \ é "#;
    let expected = arguments(&sandbox, &shlex::try_quote(value).unwrap());
    assert!(expected.iter().any(|word| word == value));
    let uses = [
        r#"a=$("$0" yarn args "$1") && eval "printf '%s\0' $a""#,
        r#"l=$("$0" yarn args --format lines "$1") && mapfile -t a <<<"$l" && printf '%s\0' "${a[@]}""#,
        r#""$0" yarn args --format null "$1" | xargs -0r printf '%s\0'"#,
    ];
    for script in uses {
        let launcher = sandbox.launcher(&[]);
        let mut shell = sandbox.command("bash");
        let printed =
            sandbox.succeed(shell.args(["-c", script]).arg(launcher.get_program()).arg(value));
        assert_eq!(Vec::from_iter(printed.split_terminator('\0')), expected, "{script}");
    }
    assert_eq!(sandbox.json(&["yarn", "args", value])["arguments"], serde_json::json!(expected));
    let two_lines = sandbox.run(&["yarn", "args", "--format", "lines", "-Da=b\nc"]);
    assert!(two_lines.starts_with("exit 2") && !two_lines.contains("stdout"), "{two_lines}");
}

#[test]
fn a_jobs_arguments_need_not_be_text() {
    let sandbox = Sandbox::fake("2.3.0");
    let mut command = sandbox.launcher(&["yarn", "args", "--format=null", "job.jar"]);
    let output = command.arg(OsStr::from_bytes(b"caf\xe9")).output().unwrap();
    assert!(output.stdout.ends_with(b"job.jar\0caf\xe9\0"));
}

#[test]
fn args_need_neither_flink_nor_java_and_take_options_in_any_order() {
    let sandbox = Sandbox::fake("2.3.0");
    sandbox.write("a.yaml", "jobmanager.memory.heap.size: 1g\ntaskmanager.memory.flink.size: 2 gb");
    let line = "yarn args -Da=b --config a.yaml -ys 2 --flink-version=1.20 --json -p 3";
    let mut command = sandbox.launcher(&[]);
    command.args(words(line)).env_remove("FLINK_HOME").env_remove("JAVA_HOME");
    snapshot!("yarn-json", sandbox.filtered(&sandbox.succeed(&mut command)));
}

#[test]
fn secrets_stay_in_the_file() {
    let sandbox = Sandbox::fake("1.20.5");
    sandbox.add_config(
        "launcher.netty.allocator: unpooled\ns3.secret-key: hush\n\
         env.java.opts.taskmanager: -Djavax.net.ssl.keyStorePassword=hush -Da=\"x y\"",
    );
    let shown = transcripts(&sandbox, &["yarn args --format lines"]);
    assert!(!shown.contains("hush") && !submitted(&sandbox, "job.jar").concat().contains("hush"));
    snapshot!("yarn-secrets", shown);
    let switch = "-Dsecurity.delegation.tokens.enabled=false";
    assert!(arguments(&sandbox, switch).iter().any(|word| word == switch));
    assert!(
        submitted(&sandbox, "-yD a.password=typed job.jar").contains(&"-Da.password=typed".into())
    );
}

#[test]
fn the_users_malloc_settings_win() {
    let sandbox = Sandbox::fake("2.3.0");
    sandbox.add_config(
        "containerized.master.env.LD_PRELOAD: /lib/libjemalloc.so\n\
         containerized.taskmanager.env.MALLOC_ARENA_MAX: 2",
    );
    let mut variables = arguments(&sandbox, "");
    variables.retain(|word| word.contains("containerized"));
    assert_eq!(
        variables,
        ["-Dcontainerized.taskmanager.env.GLIBC_TUNABLES=glibc.malloc.arena_max=2"]
    );
}

#[test]
fn a_translated_line_translates_to_itself() {
    let vocabulary = words(
        "-m yarn-cluster -t yarn-per-job -ytm 2g -yjm 1024 -ys 2 -p 3 -yD a=b -D c=d -De='x y' -d \
         -yt one -c a.B -s path -n -yid application_1_1 -yqu q -py a.py -a job.jar -- = é",
    );
    let release = Release::parse("1.20").unwrap();
    let sizes = b"jobmanager.memory.process.size: 1g\ntaskmanager.memory.process.size: 2g";
    let config = Config::parse(release, Format::Standard, "config.yaml", sizes).unwrap();
    let translate = |words: &[OsString]| {
        let site = &assumed_site(Mode::Yarn);
        let submitter = Submitter { file: &config, site, last_session: &|| None, has_flink: true };
        let line = TypedLine::parse(words, Lookups { is_file: |_| true, ..Lookups::default() })?;
        Submission::new(&line, &submitter).map(|done| done.arguments)
    };
    let sorted = |mut words: Vec<OsString>| {
        words.sort();
        words
    };
    let mut random = fastrand::Rng::with_seed(5);
    let mut translated = 0;
    for _ in 0..3000 {
        // Neighbours are picked together, so that most options get their values.
        let picks = random.choose_multiple(vocabulary.windows(2), 3);
        let line: Vec<OsString> = picks.concat().into_iter().map(OsString::from).collect();
        let Ok(once) = translate(&line) else { continue };
        assert_eq!(sorted(translate(&once).unwrap()), sorted(once), "{line:?}");
        translated += 1;
    }
    assert!(translated > 500, "only {translated} lines were valid");
}

#[test]
fn a_size_on_the_line_takes_effect_or_gets_a_warning() {
    let sandbox = Sandbox::fake("1.20.5");
    let passed = arguments(&sandbox, "-yD taskmanager.heap.size=4g -yD jobmanager.heap.mb=2048");
    for size in ["-Dtaskmanager.memory.process.size=4g", "-Djobmanager.memory.process.size=2g"] {
        assert!(passed.contains(&size.into()), "{passed:?}");
    }
    sandbox.add_config("taskmanager.memory.managed.size: 64m");
    for line in
        ["-ytm 2g -yD taskmanager.heap.size=4g", "-Dtaskmanager.memory.managed.fraction=0.1"]
    {
        let said = transcripts(&sandbox, &[&format!("yarn args {line}")]);
        assert!(said.contains("has no effect beside"), "{said}");
    }
}

#[test]
fn options_that_displace_the_files_opens_get_one_warning() {
    let sandbox = Sandbox::fake("1.20.5");
    sandbox.add_config("env.java.opts.all: --add-opens=java.base/java.lang=ALL-UNNAMED");
    let warnings = |key| {
        let said = transcripts(&sandbox, &[&format!("yarn args -yD {key}=-Dfile.encoding=UTF-8")]);
        said.matches("warning: the JVM options lack").count()
    };
    assert_eq!([warnings("env.java.opts.all"), warnings("env.java.opts")], [1, 0]);
}

#[test]
fn the_client_gets_only_options_that_it_has() {
    let cases = [
        ("-cm", "execution.state-recovery.claim-mode", "1.19.3", "1.20.5"),
        ("-rm", "execution.savepoint-restore-mode", "1.14.6", "1.15.4"),
    ];
    for (option, key, without, with) in cases {
        for (version, has) in [(without, false), (with, true)] {
            let sandbox = Sandbox::fake(version);
            let passed = arguments(&sandbox, &format!("-D {key}=CLAIM job.jar"));
            assert_eq!(passed.contains(&option.into()), has, "{version}");
            let said = transcripts(&sandbox, &[&format!("yarn args {option} CLAIM job.jar")]);
            assert_eq!(said.contains(&format!("has no option {option}")), !has, "{said}");
        }
    }
}

#[test]
fn a_fix_is_spelled_as_the_line_is() {
    let sandbox = Sandbox::fake("1.20.5");
    let cases = [
        ("-ytm 16g", "-ytm 8g"),
        ("-ytm 1.5g", "-ytm 1536m"),
        ("-ys 16", "-D yarn.containers.vcores=4"),
        ("-yD jobmanager.memory.process.size=9g", "-yD jobmanager.memory.process.size=8g"),
    ];
    for (typed, fix) in cases {
        let said = transcripts(&sandbox, &[&format!("yarn args {typed} job.jar")]);
        let said = said.replace('\'', "");
        assert!(
            said.contains(&format!("| {typed}\n")) && said.contains(&format!("help: {fix}")),
            "{said}"
        );
    }
}
