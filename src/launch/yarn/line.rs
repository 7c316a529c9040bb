//! What a submit line asks for, whichever style it was written in.

use std::{collections::HashMap, ffi::OsString};

use super::{
    contest::{Parser, outranked},
    options::{self, Meaning},
    target,
    typed::{Action, TypedLine, TypedOption, submits_nothing},
};
use crate::{
    base::{shell::words::without_outer_quotes, units},
    config::{Config, Entry, Format, Typed},
    deploy::yarn::Target,
    flink::keys,
    report::{Code, Diagnostic, Origin, Result},
};

/// An option for Flink's client that is not a setting.
#[derive(Clone, Debug, PartialEq)]
pub struct ClientArgument {
    /// Without its dash.
    pub name: &'static str,
    pub value: Option<OsString>,
}

#[derive(Clone, Debug)]
pub struct SubmitLine {
    pub target: Option<Target>,
    pub parser: Parser,
    /// Each key once, in order of arrival.
    pub settings: Vec<Entry>,
    /// The paths of `-yt`.
    pub ship: Vec<String>,
    pub forwarded: Vec<ClientArgument>,
    pub warnings: Vec<Diagnostic>,
}

/// What one option asks for: a setting, an option of the client, or a setting that needs one.
struct Claim<'a> {
    typed: &'a TypedOption,
    strength: (bool, u8, usize),
    setting: Option<(&'a str, String)>,
    argument: Option<ClientArgument>,
    /// Two claims on one thing agree if these are equal.
    meaning: OsString,
}

impl SubmitLine {
    /// `config` is the file, which has a say in how Flink reads a line.
    pub fn new(typed: &TypedLine, config: &Config, finds_session: bool) -> Result<SubmitLine> {
        let (parser, mut warnings) = (Parser::of(typed, config), typed.warnings.clone());
        let target = target::choose(typed, parser, config, finds_session, &mut warnings)?;
        let (settings, ship, forwarded) = Default::default();
        let mut line = SubmitLine { target, parser, settings, ship, forwarded, warnings };
        let starts_session = target == Some(Target::Session) && !typed.has_program();
        // The claims on each key or option, in order of arrival.
        let (mut contests, mut places) = (Vec::<(String, Vec<Claim>)>::new(), HashMap::new());
        for (position, option) in typed.options.iter().enumerate() {
            let Some((subject, claim)) = line.claim(option, position, starts_session)? else {
                continue;
            };
            let place = *places.entry(subject.clone()).or_insert(contests.len());
            if place == contests.len() {
                contests.push((subject, Vec::new()));
            }
            contests[place].1.push(claim);
        }
        for (subject, claims) in contests {
            line.settle(&subject, claims);
        }
        if typed.action == Some(Action::StartSession) || target != Some(Target::Session) {
            line.settings.retain(|entry| entry.key != keys::YARN_APPLICATION_ID.name);
        }
        line.forward_class_paths(config.format)?;
        if !starts_session {
            line.complete_savepoint(config);
        }
        line.warnings.extend(line.overwritten_jars(typed));
        Ok(line)
    }

    /// With the key or the option that it is about. None for an option that has no rival.
    fn claim<'a>(
        &mut self,
        typed: &'a TypedOption,
        position: usize,
        starts_session: bool,
    ) -> Result<Option<(String, Claim<'a>)>> {
        let (name, strength) = (typed.option.names[0], self.parser.strength(typed, position));
        let claim = Claim { typed, strength, setting: None, argument: None, meaning: "".into() };
        // `--target session` leaves it open until the end whether these are `yarn-session.sh`'s.
        let is_slots = starts_session && name == "s" && typed.text()?.parse::<u32>().is_ok();
        Ok(Some(match typed.option.meaning {
            _ if is_slots => claim.on_key(keys::TM_SLOTS.name, typed.text()?),
            _ if starts_session && name == "q" => {
                return Err(submits_nothing("-q", options::TO_QUERY));
            }
            Meaning::Size(key) if typed.text()?.trim().parse::<u64>().is_ok() => {
                claim.on_key(key, &format!("{}m", typed.text()?.trim()))
            }
            Meaning::Key(key) | Meaning::Size(key) => claim.on_key(key, typed.text()?),
            Meaning::Pair if typed.key == keys::EXECUTION_TARGET.name => return Ok(None),
            Meaning::Pair
                if self.parser != Parser::Generic && self.parser.reads(typed, position) =>
            {
                claim.on_key(&typed.key, units::trim(typed.text()?))
            }
            Meaning::Pair => claim.on_key(&typed.key, typed.text()?),
            Meaning::FlinkJar => {
                let path = typed.text()?.trim_start_matches("file://");
                claim.on_key("yarn.flink-dist-jar", &format!("file://{path}"))
            }
            Meaning::Flag => claim.on_flag(name, true),
            Meaning::Valued | Meaning::Program => claim.on_option(name, typed.value.clone()),
            Meaning::Ship => {
                self.ship.push(typed.text()?.into());
                return Ok(None);
            }
            Meaning::Repeatable => {
                self.forwarded.push(ClientArgument { name, value: Some(typed.value.clone()) });
                return Ok(None);
            }
            _ => return Ok(None),
        }))
    }

    fn settle(&mut self, subject: &str, mut claims: Vec<Claim>) {
        claims.sort_by_key(|claim| claim.strength);
        let Some(mut winner) = claims.pop() else { return };
        let (agreeing, losers): (Vec<_>, Vec<_>) =
            claims.into_iter().partition(|claim| claim.meaning == winner.meaning);
        if let Some((_, options)) = &mut winner.setting
            && keys::holds_jvm_options(subject)
            && !losers.is_empty()
        {
            let texts = losers.iter().filter_map(|claim| Some(&claim.setting.as_ref()?.1));
            let bare = |text: &String| {
                String::from_utf8_lossy(without_outer_quotes(text.as_bytes())).into_owned()
            };
            *options = Vec::from_iter(texts.chain([&*options]).map(bare)).join(" ");
            self.warnings.push(joined(subject, losers.len() + 1));
        } else {
            let lost =
                |loser: &Claim| outranked(&loser.typed.written, &winner.typed.written, subject);
            self.warnings.extend(losers.iter().map(lost));
        }
        self.forwarded.extend(winner.argument.take());
        // An option of the client may agree with a setting, which is then passed too.
        let with_setting = agreeing.iter().chain([&winner]).rfind(|claim| claim.setting.is_some());
        self.settings.extend(with_setting.and_then(Claim::entry));
    }

    /// The client overwrites this key with its `-C` options, given or not.
    fn forward_class_paths(&mut self, format: Format) -> Result<()> {
        for entry in self.settings.extract_if(.., |entry| entry.key == keys::CLASSPATHS.name) {
            let urls = entry.checked_list(format)?.into_iter();
            self.forwarded
                .extend(urls.map(|url| ClientArgument { name: "C", value: Some(url.into()) }));
        }
        Ok(())
    }

    /// The client reads these options only beside `-s`.
    fn complete_savepoint(&mut self, config: &Config) {
        let has = |name: &&str| self.forwarded.iter().any(|option| option.name == *name);
        let needy = Vec::from_iter(["n", "rm", "cm"].into_iter().filter(has));
        if needy.is_empty() || has(&"s") {
            return;
        }
        let mut path_keys = options::OVERWRITTEN_KEYS.iter().filter(|(_, name, _)| *name == "s");
        if let Some(path) = path_keys.find_map(|(key, ..)| config.by_name(key)) {
            let value = Some(path.text().into_owned().into());
            return self.forwarded.push(ClientArgument { name: "s", value });
        }
        let message = format!("-{} has no effect without a savepoint", needy.join(" and -"));
        let warning = Diagnostic::warning(Code::YarnContradiction, message);
        self.warnings.push(warning.help("name one with -s, or leave it out"));
    }

    fn overwritten_jars(&self, typed: &TypedLine) -> Option<Diagnostic> {
        let jars = self.settings.iter().find(|entry| entry.key == "pipeline.jars")?;
        let is_python = self.forwarded.iter().any(|option| ["py", "pym"].contains(&option.name));
        (typed.has_program() && !is_python).then(|| {
            Diagnostic::warning(Code::YarnContradiction, "pipeline.jars has no effect beside a jar")
                .at(jars)
                .help("ship further jars with -yt, or put them into Flink's lib")
        })
    }
}

impl<'a> Claim<'a> {
    fn on_key(self, key: &'a str, value: &str) -> (String, Claim<'a>) {
        let claim = Claim { setting: Some((key, value.into())), ..self };
        match options::OVERWRITTEN_KEYS.iter().find(|(overwritten, ..)| *overwritten == key) {
            Some((_, name, Some(on))) => claim.on_flag(name, value.eq_ignore_ascii_case(on)),
            Some((_, name, None)) => claim.on_option(name, value.into()),
            None => {
                // `-ytm 4096` agrees with `4g`.
                let size = if key.contains(".memory.") { units::parse_size(value) } else { None };
                let meaning = size.map_or(value.into(), units::config_size).into();
                (key.into(), Claim { meaning, ..claim })
            }
        }
    }

    fn on_flag(self, name: &'static str, is_on: bool) -> (String, Claim<'a>) {
        let argument = is_on.then_some(ClientArgument { name, value: None });
        (format!("-{name}"), Claim { argument, meaning: is_on.to_string().into(), ..self })
    }

    fn on_option(self, name: &'static str, value: OsString) -> (String, Claim<'a>) {
        let argument = Some(ClientArgument { name, value: Some(value.clone()) });
        (format!("-{name}"), Claim { argument, meaning: value, ..self })
    }

    fn entry(&self) -> Option<Entry> {
        let (key, value) = self.setting.as_ref()?;
        let (option, shown) = (self.typed.spelled.as_str().into(), self.typed.written.clone());
        let typed = Some(Typed { option, shown, is_renamed: false });
        Some(Entry { typed, ..Entry::new(*key, value, Origin::CommandLine) })
    }
}

fn joined(key: &str, count: usize) -> Diagnostic {
    let message = format!("{key} is given {count} times, and all of its options are kept");
    Diagnostic::warning(Code::YarnContradiction, message)
        .note("Flink by itself would keep only one")
        .help("put the options into one value")
}
