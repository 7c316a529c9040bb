//! Whole configurations as people write them. Each knows which listed differences it may show.

use fastrand::Rng;
use flink_launcher::config::Format;

/// JVM options as written, as meant where a shell reads them, and the rows that they may cause.
type Piece = (&'static str, &'static [&'static str], &'static [&'static str]);

const UNEXPANDED: &[&str] = &["unexpanded-text"];
const BLANK: &[&str] = &["blank-in-option", "unexpanded-text", "outer-quotes"];
const OPERATOR: &[&str] = &["shell-operator"];
const EXPANSION: &[&str] = &["expansion", "unexpanded-text"];

const PLAIN: &[Piece] = &[
    ("-XX:+HeapDumpOnOutOfMemoryError", &["-XX:+HeapDumpOnOutOfMemoryError"], &[]),
    ("-Xss2m", &["-Xss2m"], &[]),
    ("-XX:+UseG1GC", &["-XX:+UseG1GC"], &[]),
    ("-Dfile.encoding=UTF-8", &["-Dfile.encoding=UTF-8"], &[]),
    ("-Durl=http://h:1/a,b", &["-Durl=http://h:1/a,b"], &[]),
    ("-Dcity=Zürich", &["-Dcity=Zürich"], &["non-ascii"]),
    ("-XX:ErrorFile=hs_%p.log", &["-XX:ErrorFile=hs_%p.log"], &[]),
    ("-Dhome=~/x!", &["-Dhome=~/x!"], &[]),
    ("--add-opens java.base/java.io=ALL-UNNAMED", &["java.base/java.io=ALL-UNNAMED"], &[]),
];

const WITH_VARIABLES: &[Piece] = &[
    ("-Dh=$HOME/x", &["-Dh=[ROOT]/x"], UNEXPANDED),
    ("-Dagent=$bin/../agent.jar", &["-Dagent=[ROOT]/flink/bin/../agent.jar"], UNEXPANDED),
    ("-Dgc=${FLINK_LOG_PREFIX}.gc", &[], UNEXPANDED),
    ("-Dp=$pid", &[], UNEXPANDED),
    ("-Dd=$DEFAULT_FLINK_LOG_DIR/d", &["-Dd=[ROOT]/flink/log/d"], UNEXPANDED),
    ("-Dc=${FLINK_CONF_DIR}/jaas", &["-Dc=[ROOT]/flink/conf/jaas"], UNEXPANDED),
    ("-Dwho=$DAEMON$SERVICE.$id", &[], UNEXPANDED),
    ("-Du=${UNSET:-none}", &["-Du=none"], UNEXPANDED),
    ("-De=a${UNSET}b", &["-De=ab"], UNEXPANDED),
    ("$EXTRA", &["-Dextra=1", "-Dextra=2"], UNEXPANDED),
    ("-Dcut=${USER%er}", &["-Dcut=test"], EXPANSION),
    ("-Drun=$(echo x)", &["-Drun=x"], EXPANSION),
    ("-Dtick=`echo x`", &["-Dtick=x"], EXPANSION),
];

const WITH_SIGNS: &[Piece] = &[
    ("-Dq=\"x\"", &["-Dq=x"], &["outer-quotes", "quoted-value", "unexpanded-text"]),
    ("-Ds='x'", &["-Ds=x"], &["quoted-value", "unexpanded-text"]),
    ("-Dk='$HOME'", &["-Dk=$HOME"], &["quoted-value", "unexpanded-text"]),
    ("-Dw=\"x -Dy\"", &["-Dw=x -Dy"], BLANK),
    ("-XX:OnOutOfMemoryError=\"kill -9 %p\"", &["-XX:OnOutOfMemoryError=kill -9 %p"], BLANK),
    ("-Dt='x y'", &["-Dt=x y"], BLANK),
    ("-Dhosts=a\\|b", &["-Dhosts=a|b"], UNEXPANDED),
    ("-Dproxy=a|*.b", &["-Dproxy=a|*.b"], OPERATOR),
    ("-Dparen=(x)", &["-Dparen=(x)"], OPERATOR),
    ("-Dlist=x;y", &["-Dlist=x;y"], OPERATOR),
    ("-Dquery=a?b=c&d=e", &["-Dquery=a?b=c&d=e"], OPERATOR),
    ("-Dlog=gc*", &["-Dlog=gc*"], &[]),
    ("-Dset={a,b}", &["-Dset={a,b}"], &["pattern"]),
    ("-Dname=O'Brien", &[], &["unclosed-quote"]),
];

const REMARKS: [&str; 5] =
    ["", "# tuned for the night", "#env.java.opts: -Dold=1", "  # it's \"off\" $HOME", "# größer"];

pub struct Case {
    pub format: Format,
    pub text: String,
    pub script: &'static str,
    pub arguments: &'static [&'static str],
    /// Some of the options that the JVM must get, where a shell reads them.
    pub meant: Vec<&'static str>,
    pub rows: Vec<&'static str>,
    rng: Rng,
    lines: Vec<String>,
}

impl Case {
    pub fn new(seed: u64, release: &str) -> Case {
        let mut rng = Rng::with_seed(seed);
        let is_standard = release == "2.3" || release == "1.20" && rng.bool();
        let (script, arguments, role): (_, &[_], _) = match rng.u8(..6) {
            0 | 1 => ("taskmanager.sh", &["start-foreground"], "taskmanager"),
            2 | 3 => ("taskmanager.sh", &["start"], "taskmanager"),
            4 => ("jobmanager.sh", &["start-foreground"], "jobmanager"),
            _ => ("flink", &["list"], "client"),
        };
        let format = if is_standard { Format::Standard } else { Format::Legacy };
        let (text, meant, rows, lines) = Default::default();
        let mut case = Case { format, text, script, arguments, meant, rows, rng, lines };
        case.setting("taskmanager.memory.process.size", "1728m");
        case.setting("jobmanager.memory.process.size", "1600m");
        let shared = if release != "1.13" && case.rng.bool() {
            "env.java.opts.all"
        } else {
            "env.java.opts"
        };
        let has_defaults = ["1.20", "2.3"].contains(&release);
        for (key, percent) in [
            (shared, 80),
            (&format!("env.java.opts.{role}"), 50),
            ("env.java.default-opts.all", if has_defaults { 15 } else { 0 }),
        ] {
            if case.chance(percent) {
                case.options(key);
            }
        }
        case.other_settings();
        case.finish();
        case
    }

    fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn setting(&mut self, key: &str, value: &str) {
        let colon = self.pick(&[": ", ": ", ": ", ": ", ":   ", " : "]);
        let is_one_line = !value.contains('\n');
        let ending = if is_one_line { self.pick(&["", "", "", "", "  ", " # why"]) } else { "" };
        self.lines.push(format!("{key}{colon}{value}{ending}"));
    }

    fn options(&mut self, key: &str) {
        let mut pieces = Vec::new();
        for _ in 0..self.rng.usize(1..5) {
            let kind = self.pick(&[
                PLAIN,
                PLAIN,
                PLAIN,
                PLAIN,
                WITH_VARIABLES,
                WITH_VARIABLES,
                WITH_SIGNS,
            ]);
            let (written, meant, rows) = self.pick(kind);
            pieces.push(written);
            self.meant.extend(meant);
            self.rows.extend(rows);
        }
        let (line, is_standard) = (pieces.join(" "), self.format == Format::Standard);
        let in_double_quotes = |text: &str| {
            let escaped = text.replace('\\', "\\\\").replace('"', "\\\"");
            format!("\"{}\"", if is_standard { &escaped } else { text })
        };
        let (value, rows): (_, &[_]) = match self.rng.u8(..20) {
            0..4 => (in_double_quotes(&line), &["outer-quotes", "unexpanded-text", "quoted-value"]),
            4 => (
                in_double_quotes(&format!("{line} #-Doff=1")),
                &["outer-quotes", "unexpanded-text", "quoted-value"],
            ),
            5 if is_standard => (format!("'{}'", line.replace('\'', "''")), &[]),
            5 if !line.contains('\'') => {
                (format!("'{line}'"), &["unexpanded-text", "quoted-value", "blank-in-option"])
            }
            6 => (format!("{line} #-Doff=1"), &[]),
            7 => (format!(">-\n  {}", pieces.join("\n  ")), &["block-or-list"]),
            8 => (format!("|\n  {}", pieces.join("\n  ")), &["block-or-list"]),
            9 => (pieces.join("\n    "), &["block-or-list"]),
            10 => {
                (pieces.iter().map(|piece| format!("\n  - {piece}")).collect(), &["block-or-list"])
            }
            _ => (line, &[]),
        };
        self.rows.extend(rows);
        if is_standard
            && key.starts_with("env.java.opts.")
            && !self.lines.concat().contains("env:")
            && self.chance(40)
        {
            let (last, value) = (&key["env.java.opts.".len()..], value.replace('\n', "\n      "));
            self.lines.push(format!("env:\n  java:\n    opts:\n      {last}: {value}"));
        } else {
            self.setting(key, &value);
        }
    }

    fn other_settings(&mut self) {
        let settings = [
            ("env.log.dir", "[ROOT]/tmp"),
            ("env.log.max", "3"),
            ("env.log.level", "WARN"),
            ("env.hadoop.conf.dir", "/etc/site"),
            ("env.java.home", "[ROOT]/jdk"),
        ];
        for (key, value) in settings {
            if self.chance(12) {
                self.setting(key, value);
            } else if self.chance(3) {
                self.setting(key, &format!("\"{value}\""));
                self.rows.extend(["quoted-value", "java-home"]);
            }
        }
        if self.format == Format::Legacy && self.chance(8) {
            self.lines.push("taskmanager.numberOfTaskSlots:4".into());
            self.rows.push("dropped-line");
        } else if self.chance(50) {
            self.setting("taskmanager.numberOfTaskSlots", "4");
        }
        for _ in 0..self.rng.u8(..4) {
            let remark = self.pick(&REMARKS);
            self.lines.push(remark.trim_start().into());
        }
    }

    fn finish(&mut self) {
        self.rng.shuffle(&mut self.lines);
        self.text = self.lines.join("\n") + self.pick(&["\n", "\n", "\n", ""]);
        let carriage_return = ["carriage-return", "java-home"];
        match self.rng.u8(..20) {
            0 | 1 => self.text = self.text.replace('\n', "\r\n"),
            2 => self.text = self.text.replacen('\n', "\r\n", 1),
            _ => {}
        }
        if self.text.contains('\r') {
            self.rows.extend(carriage_return);
        }
        if self.chance(4) {
            self.text.insert(0, '\u{feff}');
            self.rows.push("byte-order-mark");
        }
    }
}
