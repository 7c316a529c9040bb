//! Submit lines in every style and order, and the configuration folders that they meet.

use std::{
    fs,
    path::{Path, PathBuf},
};

use fastrand::Rng;
use flink_launcher::{
    config::Format,
    flink::{Feature, Release},
};

pub const SESSION_SCRIPT: &str = "yarn-session.sh";
const BY_KEY: &str = "-Dexecution.target=yarn-application";

/// One thing that a line asks for.
#[derive(Clone, Debug)]
pub struct Wish {
    pub words: Vec<String>,
    pub key: &'static str,
    /// As the oracle reports it.
    pub value: String,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub folder: Folder,
    /// The action or `SESSION_SCRIPT`, and all that follows it.
    pub words: Vec<String>,
    pub wishes: Vec<Wish>,
}

#[derive(Clone, Debug)]
pub struct Folder {
    pub path: PathBuf,
    pub format: Format,
    pub file: String,
    /// What `yarn-session.sh` has left there.
    pub session_note: Option<&'static str>,
}

const SESSION_NOTE: &str = "#Generated YARN properties file\napplicationID=application_9_0009\n\
    dynamicPropertiesString=pipeline.name\\=of the session@@custom.url\\=http\\://h/?a\\=b@@parallelism.default\\=7\n";

/// Each is in one file of so many.
const FILE_LINES: [(u32, &str); 14] = [
    (8, "execution.target: yarn-per-job"),
    (12, "execution.target: yarn-application"),
    (12, "yarn.application.id: application_8_0008"),
    (3, "yarn.application.queue: of-the-file"),
    (3, "taskmanager.numberOfTaskSlots: 2"),
    (3, "parallelism.default: 5"),
    (3, "env.java.opts.all: -Dall=file"),
    (8, "env.java.opts: -Dold=file"),
    (5, "env.java.opts.taskmanager: -Xss2m"),
    (3, "launcher.netty.allocator: unpooled"),
    (5, "state.backend: rocksdb"),
    (8, "restart-strategy: fixed-delay"),
    (5, "restart-strategy.fixed-delay.attempts: 9"),
    (8, "execution.savepoint.path: hdfs:///of/the/file"),
];

/// A key, its values, and its short and long option without their `y` and `yarn`.
type Subject = (&'static str, &'static [&'static str], Option<[&'static str; 2]>);

#[rustfmt::skip]
const OF_YARN: [Subject; 20] = [
    ("jobmanager.memory.process.size", &["1024m", "2048m"], Some(["jm", "jobManagerMemory"])),
    ("taskmanager.memory.process.size", &["2048m", "4096m", "16384m"], Some(["tm", "taskManagerMemory"])),
    ("taskmanager.numberOfTaskSlots", &["3", "6", "8"], Some(["s", "slots"])),
    ("yarn.application.name", &["orders", "my job", "it's: é", "a=b"], Some(["nm", "name"])),
    ("yarn.application.queue", &["etl", "root.a"], Some(["qu", "queue"])),
    ("yarn.application.type", &["Mine"], Some(["at", "applicationType"])),
    ("yarn.application.node-label", &["ssd"], Some(["nl", "nodeLabel"])),
    ("high-availability.cluster-id", &["one", "two"], Some(["z", "zookeeperNamespace"])),
    ("env.java.opts", &["-Da=1", "-Db=2 -Dc=3"], None),
    ("env.java.opts.taskmanager", &["-Dd=4", "-XX:+UseG1GC"], None),
    ("state.backend", &["rocksdb"], None),
    ("state.backend.incremental", &["true"], None),
    ("restart-strategy", &["fixed-delay"], None),
    ("restart-strategy.fixed-delay.attempts", &["3", "4"], None),
    ("high-availability", &["zookeeper"], None),
    ("high-availability.zookeeper.quorum", &["a:2181,b:2181"], None),
    ("pipeline.name", &["x y", "[1]", "a#b", "yes"], None),
    ("custom.url", &["jdbc:x://h/?a=1&b=2", "*"], None),
    ("containerized.master.env.TZ", &["UTC", "Asia/Shanghai"], None),
    ("taskmanager.memory.managed.fraction", &["0.1", "0.25"], None),
];

#[rustfmt::skip]
const OF_RUN: [Subject; 2] = [
    ("parallelism.default", &["1", "4", "12"], Some(["p", "parallelism"])),
    ("execution.savepoint.path", &["hdfs:///sp/1", "s3://b/2"], Some(["s", "fromSavepoint"])),
];

/// A key, its value, and the flags that stand for it.
const FLAGS: [(&str, &str, &[&str]); 3] = [
    ("execution.attached", "false", &["-d", "--detached", "--detach", "-yd"]),
    ("execution.shutdown-on-attached-exit", "true", &["-sae", "--shutdownOnAttachedExit"]),
    ("execution.savepoint.ignore-unclaimed-state", "true", &["-n", "--allowNonRestoredState"]),
];

const JOB_WORDS: [&str; 10] =
    ["--input", "a b", "-p", "3", "x;y", "it's", "--color=#fff", "-Dk=v", "[1, 2]", "é"];

pub struct Generator<'a> {
    random: Rng,
    release: Release,
    root: &'a Path,
    jar: &'a str,
}

pub fn lines(release: Release, root: &Path, jar: &str, seed: u64, count: usize) -> Vec<Line> {
    let mut generator = Generator { random: Rng::with_seed(seed), release, root, jar };
    let folders = Vec::from_iter((0..count.div_ceil(25)).map(|index| generator.folder(index)));
    folders.iter().cycle().take(count).map(|folder| generator.line(folder)).collect()
}

impl Generator<'_> {
    fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())]
    }

    fn ship_key(&self) -> &'static str {
        let has_files_key = self.release.has(Feature::YarnShipFilesKey);
        if has_files_key { "yarn.ship-files" } else { "yarn.ship-directories" }
    }

    fn shipped(&self, name: &str) -> String {
        let path = self.root.join("ship").join(name);
        fs::create_dir_all(&path).unwrap();
        path.display().to_string()
    }

    fn list(&mut self, format: Format, names: [&str; 2]) -> (String, String) {
        let [a, b] = names.map(|name| self.shipped(name));
        let as_yaml = format == Format::Standard && self.random.bool();
        (if as_yaml { format!("[{a}, {b}]") } else { format!("{a};{b}") }, format!("{a}\n{b}"))
    }

    fn folder(&mut self, index: usize) -> Folder {
        let mut formats = Vec::from_iter(Format::read_by(self.release));
        formats.push(Format::shipped_with(self.release));
        let (path, format) = (self.root.join(index.to_string()), self.pick(&formats));
        let mut file = format!(
            "jobmanager.memory.process.size: 1600m\ntaskmanager.memory.process.size: 1728m\n\
             yarn.properties-file.location: {}\n",
            path.display()
        );
        for (rarity, line) in FILE_LINES {
            if self.one_in(rarity) && !file.contains(&line[..=line.find(':').unwrap()]) {
                file += &format!("{line}\n");
            }
        }
        if self.one_in(4) {
            file += &format!("{}: {}\n", self.ship_key(), self.list(format, ["a", "b"]).0);
        }
        let session_note = self.random.bool().then_some(SESSION_NOTE);
        fs::create_dir(&path).unwrap();
        fs::write(path.join(format.file_name()), &file).unwrap();
        if let Some(note) = session_note {
            fs::write(path.join(".yarn-properties-tester"), note).unwrap();
        }
        Folder { path, format, file, session_note }
    }

    fn line(&mut self, folder: &Folder) -> Line {
        let application =
            if self.release.has(Feature::RunApplicationAction) { "run-application" } else { "run" };
        let mut ways = vec![
            (application, "-t yarn-application"),
            (application, "--target=yarn-application"),
            (application, BY_KEY),
            ("run", "-m yarn-cluster"),
            ("run", "-yid application_1_0001"),
            ("run", "-t yarn-session -Dyarn.application.id=application_1_0001"),
            ("run", ""),
            (SESSION_SCRIPT, ""),
            (SESSION_SCRIPT, ""),
        ];
        if self.release.has(Feature::YarnPerJob) {
            let per_job = ["-t yarn-per-job", "-e yarn-per-job", "--jobmanager yarn-cluster"];
            ways.extend(per_job.map(|target| ("run", target)));
        }
        let (action, target) = self.pick(&ways);
        let starts_session = action == SESSION_SCRIPT;
        let count = self.random.usize(..7);
        let mut wishes = Vec::from_iter((0..count).map(|_| self.wish(folder, starts_session)));
        let mut groups = Vec::from_iter(wishes.iter().map(|wish| wish.words.clone()));
        groups.push(target.split_whitespace().map(String::from).collect());
        if target == BY_KEY {
            let (key, value) = BY_KEY[2..].split_once('=').unwrap();
            wishes.push(Wish { words: vec![BY_KEY.into()], key, value: value.into() });
        }
        if self.one_in(8) {
            let of_run = ["-m yarn-cluster", "-t yarn-per-job", "-yid application_2_0002", "-yn 2"];
            let extra: &[&str] =
                if starts_session { &["-m yarn-cluster", "-n 2", "-st"] } else { &of_run };
            groups.push(self.pick(extra).split(' ').map(String::from).collect());
        }
        self.random.shuffle(&mut groups);
        let mut words = [vec![action.into()], groups.concat()].concat();
        if !starts_session {
            let count = self.random.usize(..4);
            let arguments = Vec::from_iter((0..count).map(|_| self.pick(&JOB_WORDS).to_string()));
            words.extend([self.jar.to_string()].into_iter().chain(arguments.clone()));
            let (key, value) = ("$internal.application.program-args", arguments.join("\n"));
            wishes.extend((count > 0).then_some(Wish { words: arguments, key, value }));
        }
        Line { folder: folder.clone(), words, wishes }
    }

    fn wish(&mut self, folder: &Folder, starts_session: bool) -> Wish {
        let prefixes = if starts_session { ["", ""] } else { ["y", "yarn"] };
        match self.random.u32(..20) {
            0..2 if starts_session => self.flag(FLAGS[0], true),
            0..3 if !starts_session => {
                let flag = self.pick(&FLAGS);
                self.flag(flag, false)
            }
            3..6 if !starts_session => {
                let subject = self.pick(&OF_RUN);
                self.setting(subject, ["", ""], false)
            }
            6 if !starts_session => {
                let (key, value) = self.pick(&[
                    ("$internal.application.main", "SubmitOracle$Other"),
                    ("pipeline.classpaths", "file:/a.jar"),
                ]);
                let names = if key.starts_with('$') { ["c", "class"] } else { ["C", "classpath"] };
                Wish { words: self.option(names, ["", ""], value), key, value: value.into() }
            }
            7 => {
                let name = self.pick(&["c", "d e"]);
                let value = self.shipped(name);
                let words = self.option(["t", "ship"], prefixes, &value);
                Wish { words, key: self.ship_key(), value }
            }
            8 => {
                let (key, (typed, value)) = (self.ship_key(), self.list(folder.format, ["f", "g"]));
                Wish { words: self.pair(key, &typed, starts_session), key, value }
            }
            _ => {
                let subject = self.pick(&OF_YARN);
                self.setting(subject, prefixes, starts_session)
            }
        }
    }

    fn flag(&mut self, flag: (&'static str, &str, &[&str]), starts_session: bool) -> Wish {
        let (key, value, spellings) = flag;
        let words = if self.one_in(4) {
            self.pair(key, value, starts_session)
        } else {
            vec![self.pick(spellings).into()]
        };
        Wish { words, key, value: value.into() }
    }

    fn setting(&mut self, subject: Subject, prefixes: [&str; 2], starts_session: bool) -> Wish {
        let (key, values, names) = subject;
        let value = self.pick(values);
        let words = match names {
            Some(names) if self.random.bool() => {
                let is_bare = key.ends_with(".size") && self.random.bool();
                self.option(names, prefixes, value.trim_end_matches(|c| is_bare && c == 'm'))
            }
            _ => self.pair(key, value, starts_session),
        };
        Wish { words, key, value: value.into() }
    }

    fn option(&mut self, names: [&str; 2], prefixes: [&str; 2], value: &str) -> Vec<String> {
        let short = format!("-{}{}", prefixes[0], names[0]);
        let long = format!("--{}{}", prefixes[1], names[1]);
        match self.random.u32(..12) {
            0 => vec![long, value.into()],
            1 => vec![format!("{long}={value}")],
            2 if long.len() > 8 => vec![long[..long.len() - 1].into(), value.into()],
            3 if short.len() == 2 => vec![format!("{short}{value}")],
            4 => vec![short, format!("\"{value}\"")],
            _ => vec![short, value.into()],
        }
    }

    fn pair(&mut self, key: &str, value: &str, starts_session: bool) -> Vec<String> {
        let is_classic = if starts_session { self.one_in(20) } else { self.random.bool() };
        let option = if is_classic { "-yD" } else { "-D" }.to_string();
        match self.random.u32(..12) {
            0 if !value.starts_with('-') && !value.contains('=') => {
                vec![option, key.into(), value.into()]
            }
            1..7 if !is_classic || self.one_in(20) => vec![format!("{option}{key}={value}")],
            _ => vec![option, format!("{key}={value}")],
        }
    }
}
