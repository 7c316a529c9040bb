//! `yarn-site.xml`, rounding, limits and `--fill`.

use flink_launcher::{
    advice,
    base::units::MIB,
    config::{Config, Format},
    deploy::{
        Deployment, Site, evaluate,
        yarn::{Scheduler, SiteFiles},
    },
    flink::{Manager, Release, keys},
    memory::Memory,
};

use crate::{
    support::{Sandbox, site_xml, snapshot},
    yarn_args::{arguments, transcripts},
};

const MINIMUM: &str = "yarn.scheduler.minimum-allocation-mb";
const MAXIMUM: &str = "yarn.scheduler.maximum-allocation-mb";
const FAIR: (&str, &str) = (
    "yarn.resourcemanager.scheduler.class",
    "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler",
);

fn with_site(properties: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::fake("1.20.5");
    sandbox.write("hadoop/yarn-site.xml", site_xml(properties));
    sandbox.add_config("env.hadoop.conf.dir: hadoop");
    sandbox
}

fn scheduler(xml: &str) -> Scheduler {
    let config = Config::empty(Release::NEWEST, Format::Standard);
    let files = SiteFiles::read(&["site".into()], &Default::default(), &|_| Ok(xml.into()));
    Scheduler::read(&files.unwrap(), &config).unwrap()
}

#[test]
fn each_scheduler_rounds_its_own_way() {
    let old_increment = ("yarn.scheduler.increment-allocation-mb", "512");
    let increment = ("yarn.resource-types.memory-mb.increment-allocation", "128Mi");
    let cases: [(&[_], _); 6] = [
        (&[], [1024, 2048, 3072]),
        (&[(MINIMUM, "512"), increment], [1024, 1536, 2560]),
        (&[(MAXIMUM, "2500")], [1024, 2048, 2500]),
        (&[FAIR, (MINIMUM, "256")], [1024, 2048, 3072]),
        (&[FAIR, old_increment], [1024, 1536, 2560]),
        (&[FAIR, old_increment, increment, (MINIMUM, "1000")], [1024, 1152, 2176]),
    ];
    for (properties, granted) in cases {
        let scheduler = scheduler(&site_xml(properties));
        assert_eq!(
            [600, 1100, 2049].map(|mib| scheduler.grant_mib(mib)),
            granted,
            "{properties:?}"
        );
    }
}

#[test]
fn the_site_file_is_read_as_hadoop_reads_it() {
    let scheduler = scheduler(&format!(
        "\u{feff}<?xml version=\"1.0\"?>\r\n<?xml-stylesheet href=\"a.xsl\"?>\r\n<configuration>\r\n\
         <!-- <property><name>{MINIMUM}</name><value>1</value></property> -->\r\n\
         <property><name> {MINIMUM} </name><value>\r\n${{step}} </value><final>true</final></property>\
         <property><name>{MINIMUM}</name><value>2</value></property>\
         <property><name>step</name><value><![CDATA[256]]></value></property>\
         <property name=\"{MAXIMUM}\" value=\"3\"/><property name=\"{MAXIMUM}\" value=\"4096\"/>\
         </configuration>"
    ));
    assert_eq!((scheduler.minimum_mib.value, scheduler.maximum_mib.value), (256, 4096));
    assert_eq!(scheduler.minimum_mib.set_by.unwrap().origin.to_string(), "site:5");
}

#[test]
fn the_site_file_is_found_where_flinks_client_finds_it() {
    let sandbox = Sandbox::fake("2.3.0");
    let places = [
        ("YARN_CONF_DIR", "yarn", "yarn"),
        ("HADOOP_HOME", "home", "home/etc/hadoop"),
        ("HADOOP_CONF_DIR", "conf", "conf"),
        ("HADOOP_CLASSPATH", "jars/*:listed", "listed"),
    ];
    let mut command = sandbox.launcher(&["--json", "yarn", "args"]);
    command.env("HADOOP_CLASSPATH", "jars/*");
    for (variable, value, folder) in places {
        let file = format!("{folder}/yarn-site.xml");
        sandbox.write(&file, "<configuration/>");
        let report = sandbox.succeed(command.env(variable, value));
        assert!(report.contains(&format!("\"site_file\": \"{file}\"")), "{variable}: {report}");
    }
}

#[test]
fn waste_is_shown_and_can_be_filled() {
    let lines = ["yarn args -p 7 -ys 2", "yarn args -p 7 -ys 2 --fill"];
    snapshot!("yarn-rounding", transcripts(&with_site(&[]), &lines));
}

#[test]
fn a_request_above_the_maximum_is_not_submitted() {
    let sandbox = with_site(&[
        (MAXIMUM, "4096"),
        ("yarn.nodemanager.resource.memory-mb", "3000"),
        ("yarn.scheduler.maximum-allocation-vcores", "4"),
    ]);
    let lines = [
        "yarn submit -ytm 4097 job.jar",
        "yarn submit -yjm 8g job.jar",
        "yarn submit -ytm 6g -Dtaskmanager.memory.flink.size=5g job.jar",
        "yarn submit -ys 8 job.jar",
        "yarn submit -Dyarn.containers.vcores=2 -Dtaskmanager.cpu.cores=4.5 job.jar",
        "yarn submit -Dyarn.appmaster.vcores=5 job.jar",
        "yarn args -ytm 4096",
    ];
    snapshot!("yarn-limits", transcripts(&sandbox, &lines));
    assert!(!sandbox.root.join("jdk/bin/java.args").exists());
    arguments(&sandbox, "-ys 8 -Dyarn.containers.vcores=4");
    arguments(&sandbox, &format!("-ytm 5g -Dflink.{MAXIMUM}=5120"));
}

#[test]
fn only_a_maximum_that_was_read_refuses() {
    let sandbox = with_site(&[("yarn.resourcemanager.hostname", "master")]);
    let exit_of = |line: &str| sandbox.launcher(&["yarn", "args", line]).output().unwrap().status;
    assert!(exit_of("-ytm=16g").success() && exit_of("-ys=8").success());
    let stronger = "yarn.resource-types.memory-mb.maximum-allocation";
    sandbox.write("hadoop/yarn-site.xml", site_xml(&[(MAXIMUM, "4096")]));
    sandbox.write("hadoop/resource-types.xml", site_xml(&[(stronger, "20480")]));
    assert!(exit_of("-ytm=20g").success());
    let said = sandbox.run(&["yarn", "args", "-ytm=21g"]);
    assert!(said.starts_with("exit 78") && said.contains("resource-types.xml:2"), "{said}");
}

#[test]
fn variables_and_included_files_count() {
    let sandbox = with_site(&[]);
    let include =
        |file| format!("<xi:include xmlns:xi='http://www.w3.org/2001/XInclude' href='{file}'");
    sandbox.write("hadoop/core-site.xml", site_xml(&[("of.core", "5000")]));
    let maximum = |value: &str, variable: Option<&str>| {
        sandbox.write("hadoop/more/limits.xml", site_xml(&[(MAXIMUM, value)]));
        let site = format!(
            "<configuration>{}><xi:fallback/></xi:include>{}/></configuration>",
            include("gone.xml"),
            include("more/limits.xml")
        );
        sandbox.write("hadoop/yarn-site.xml", site);
        let mut command = sandbox.launcher(&["--json", "yarn", "args"]);
        let report = sandbox.succeed(command.envs(variable.map(|value| ("MOST", value))));
        let report: serde_json::Value = serde_json::from_str(&report).unwrap();
        report["containers"]["scheduler"]["maximum_mib"]["value"].as_u64().unwrap()
    };
    assert_eq!(maximum("${env.MOST}", Some("3000")), 3000);
    assert_eq!(maximum("${env.MOST:-4000}", Some("")), 4000);
    assert_eq!(maximum("${env.MOST-${of.core}}", None), 5000);
    // The ResourceManager may have the variable.
    assert_eq!(maximum("${env.MOST}", None), 8192);
    sandbox.write("hadoop/yarn-site.xml", format!("<a>{}/></a>", include("yarn-site.xml")));
    assert!(sandbox.run(&["yarn", "args"]).contains("over 100 included files"));
}

#[test]
fn a_kill_for_virtual_memory_is_foretold() {
    let warns = |sandbox: &Sandbox, line| transcripts(sandbox, &[line]).contains("virtual memory");
    let sandbox = with_site(&[]);
    assert!(!warns(&sandbox, "yarn args -yjm 1024"));
    sandbox.write("jdk/release", "JAVA_VERSION=\"1.8.0_412\"\n");
    snapshot!("yarn-virtual-memory", transcripts(&sandbox, &["yarn args -yjm 1024"]));
    assert!(!warns(&sandbox, "yarn args -yjm 2g"));
    for (release, is_checked) in [("3.2.4", true), ("3.3.0", false)] {
        sandbox.write(&format!("{release}/hadoop-common-{release}.jar"), "");
        let mut command = sandbox.launcher(&["--json", "yarn", "args", "-yjm=1024"]);
        let report = sandbox.succeed(command.env("HADOOP_CLASSPATH", format!("a:{release}/*")));
        assert_eq!(report.contains("yarn-virtual-memory"), is_checked);
    }
    sandbox.write(
        "hadoop/yarn-site.xml",
        site_xml(&[("yarn.nodemanager.vmem-check-enabled", "false")]),
    );
    assert!(!warns(&sandbox, "yarn args -yjm 1024"));
}

#[test]
fn a_missing_site_file_refuses_nothing_and_a_broken_one_is_named() {
    let sandbox = with_site(&[(MINIMUM, "1g")]);
    sandbox.write("cut/yarn-site.xml", "<configuration>\n<property>\n</configuration>");
    let lines = [
        "yarn args",
        "yarn args -Denv.hadoop.conf.dir=cut",
        "yarn args -Denv.hadoop.conf.dir=none -ytm 16g",
        "yarn args -Denv.hadoop.conf.dir=none --fill",
    ];
    snapshot!("yarn-site-problems", transcripts(&sandbox, &lines));
}

#[test]
fn filling_gives_flink_the_whole_container_however_it_is_sized() {
    let mut random = fastrand::Rng::with_seed(5);
    let sizes = [
        ("jobmanager.memory.process.size", 600..3000),
        ("jobmanager.memory.flink.size", 300..2000),
        ("jobmanager.memory.heap.size", 100..1500),
        ("taskmanager.memory.process.size", 1000..5000),
        ("taskmanager.memory.flink.size", 700..4000),
        ("taskmanager.memory.task.heap.size", 100..2000),
        ("taskmanager.memory.managed.size", 0..1000),
        ("taskmanager.memory.network.max", 64..400),
    ];
    let mut filled = 0;
    for _ in 0..5000 {
        let mut line = |(key, range): &(&str, std::ops::Range<u32>)| {
            random.bool().then(|| format!("{key}: {}m\n", random.u32(range.clone())))
        };
        let text: String = sizes.iter().filter_map(&mut line).collect();
        let config =
            Config::parse(Release::NEWEST, Format::Standard, "c", text.as_bytes()).unwrap();
        let step = random.choice(["100", "512", "1024", "4096"]).unwrap();
        let site = Site::new(Deployment::Yarn(scheduler(&site_xml(&[(MINIMUM, step)])).into()));
        let both = |config: &Config| -> Result<Vec<_>, _> {
            Manager::BOTH.into_iter().map(|manager| evaluate(config, manager, &site)).collect()
        };
        let Ok(before) = both(&config) else { continue };
        let after = both(&advice::filled(&config, &site, &before)).unwrap();
        for (before, after) in before.iter().zip(after) {
            let (granted, used) = (before.grant().unwrap(), after.grant().unwrap());
            assert_eq!((used.unused_mib, used.granted_mib), (0, granted.granted_mib), "{text}");
            let flink = |memory: &Memory| memory.envelope().flink.bytes;
            let gain = flink(&after.memory) - flink(&before.memory);
            assert!(gain >= granted.unused_mib.saturating_sub(1) * MIB * 8 / 10, "{text}");
            assert!(after.memory.heap_bytes() >= before.memory.heap_bytes(), "{text}");
            // Every submit states the totals, which must change nothing.
            let (manager, total) = (before.manager(), before.memory.process_bytes().to_string());
            let stated = config.edited(&[config.setting(keys::of(manager).process.name, total)]);
            let stated = evaluate(&stated, manager, &site).unwrap();
            assert_eq!(stated.memory.jvm_flags(), before.memory.jvm_flags(), "{text}");
        }
        filled += 1;
    }
    assert!(filled > 300, "only {filled} configurations were valid");
}

#[test]
fn explain_and_check_report_the_containers() {
    let increment = ("yarn.scheduler.increment-allocation-mb", "512");
    let sandbox = with_site(&[FAIR, increment, (MAXIMUM, "8192")]);
    sandbox.add_config(
        "parallelism.default: 5\ntaskmanager.numberOfTaskSlots: 2\n\
         env.java.opts.taskmanager: -XX:OnError=\"kill -9 %p\"\n\
         env.java.opts.jobmanager: -XX:OnError=\\\"kill -9 %p\\\"",
    );
    let explained = |line: &[&str]| {
        let text = sandbox.run(&[&["explain", "--mode", "yarn"], line].concat());
        text[text.find("YARN containers").unwrap()..].to_string()
    };
    let too_large = "-Dtaskmanager.memory.process.size=9g";
    let mut shown = [&[][..], &["--fill"], &[too_large]].map(explained).join("\n");
    let others = "missing-opens,idle-managed-memory";
    let checks = [
        &format!("check --mode yarn --allow {others}"),
        &format!("check --mode yarn --allow {others},yarn-quoting,yarn-rounding {too_large}"),
        "explain --fill",
    ];
    shown += &format!("\n{}", transcripts(&sandbox, &checks));
    snapshot!("yarn-explain-and-check", shown);
    let filled = sandbox.json(&["explain", "--mode", "yarn", "--fill"]);
    assert_eq!(filled["yarn"], sandbox.json(&["yarn", "args", "--fill"])["containers"]);
}
