//! What the user has already told the JVM.

use std::borrow::Cow;

use crate::{
    config::unquote,
    diagnostic::{Origin, Place},
    facts::Environment,
    plan::options::JvmOption,
    secret,
};

/// The JVM that Netty will run in.
#[derive(Clone, Copy)]
pub struct Jvm<'a> {
    /// None where the Java is not known, as on YARN.
    pub major: Option<u32>,
    pub options: &'a [JvmOption],
    /// The JVM's own environment.
    pub env: &'a Environment,
}

/// The value of an option, and where the user wrote it.
#[derive(Clone, Debug)]
pub struct Setting {
    pub value: String,
    pub place: Place,
}

impl Jvm<'_> {
    /// The user's options in the order in which the JVM reads them.
    pub fn words(&self) -> impl Iterator<Item = (Cow<'_, str>, Origin)> {
        let variable = |name: &'static str| {
            let text = self.env.get(name).and_then(|text| text.to_str()).unwrap_or_default();
            text.split_whitespace().map(move |word| (unquote(word).into(), Origin::Variable(name)))
        };
        let launcher_variable = variable("JDK_JAVA_OPTIONS").filter(|_| self.major != Some(8));
        let options = self.options.iter();
        let options = options.filter_map(|o| Some((o.text.to_string_lossy(), o.origin.clone()?)));
        variable("JAVA_TOOL_OPTIONS")
            .chain(launcher_variable)
            .chain(options)
            .chain(variable("_JAVA_OPTIONS"))
    }

    fn last(&self, value_of: impl Fn(&str) -> Option<&str>) -> Option<Setting> {
        let setting = |(word, origin): (Cow<str>, Origin)| {
            let value = value_of(&word)?.into();
            Some(Setting { value, place: Place { origin, text: secret::mask_text(&word) } })
        };
        self.words().filter_map(setting).last()
    }

    pub fn property(&self, name: &str) -> Option<Setting> {
        self.last(|word| match word.strip_prefix("-D")?.strip_prefix(name)? {
            "" => Some(""),
            rest => rest.strip_prefix('='),
        })
    }

    pub(super) fn has(&self, option: &str) -> bool {
        self.words().any(|(word, _)| word == option)
    }

    /// A limit of the user's that replaces the derived one by coming after it.
    pub(super) fn direct_limit(&self) -> Option<Setting> {
        const FLAG: &str = "-XX:MaxDirectMemorySize=";
        let is_limit =
            |option: &&JvmOption| option.text.as_encoded_bytes().starts_with(FLAG.as_bytes());
        let last = self.options.iter().rfind(is_limit)?;
        Some(Setting { place: last.place()?, value: last.text.to_str()?[FLAG.len()..].into() })
    }

    /// The module may follow `--add-opens` as a word of its own.
    pub(super) fn opens(&self, module: &str) -> bool {
        let mut follows_flag = false;
        self.words().any(|(word, _)| {
            let value = if follows_flag { Some(&*word) } else { word.strip_prefix("--add-opens=") };
            follows_flag = word == "--add-opens";
            value == Some(module)
        })
    }
}
