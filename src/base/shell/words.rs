//! Splits a string of JVM options into arguments.
//!
//! The scripts pass the string through `eval echo` and split the result on blanks. What survives
//! that is split the same way here. Beyond it, quotes group, and `|`, `;`, `(` and `*` are text.

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::{OsStrExt, OsStringExt},
};

use super::expansion::{Expansion, Unclosed};
use crate::base::{Environment, secret};

/// How much of the shell's language applies. It follows what the scripts do with the string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// Quotes, backslashes, comments, variables and commands.
    Shell,
    /// Quotes, and the variables that are set.
    Variables,
    Quotes,
}

#[derive(Debug, PartialEq)]
pub enum Error {
    Unclosed(&'static str),
    /// The shell failed to expand this.
    Expansion(String),
}

/// Gives the output for an expansion that only a shell can do, such as `$(date)`.
pub type Shell<'a> = &'a dyn Fn(&OsStr, &Environment) -> Option<OsString>;

#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub variables: &'a Environment,
    /// Without one, the words are for a report: such expansions stay as they were written, and
    /// a variable named like a secret gives the mask.
    pub shell: Option<Shell<'a>>,
}

const OPTION_PREFIXES: &[&str] = &[
    "-D",
    "-X",
    "-agent",
    "-javaagent",
    "-verbose",
    "-ea",
    "-da",
    "-esa",
    "-dsa",
    "-enable",
    "-disable",
    "-server",
    "-client",
    "-d64",
    "-showversion",
    "-cp",
    "-classpath",
    "--add-",
    "--enable-",
    "--illegal-",
    "--patch-",
    "--module-",
    "--upgrade-",
    "--limit-",
    "--sun-",
    "--class-path",
    "--finalization",
];

/// Bash sets these itself.
#[rustfmt::skip]
const BASH_VARIABLES: &[&str] = &[
    "UID", "EUID", "PPID", "BASHPID", "PWD", "RANDOM", "SRANDOM", "SECONDS", "EPOCHSECONDS",
    "EPOCHREALTIME", "OSTYPE", "HOSTTYPE", "MACHTYPE",
];

const TWO_WORD_OPTIONS: &[&str] = &[
    "--add-opens",
    "--add-exports",
    "--add-modules",
    "--add-reads",
    "--patch-module",
    "-p",
    "--module-path",
    "--upgrade-module-path",
    "--limit-modules",
    "--enable-native-access",
    "-cp",
    "-classpath",
    "--class-path",
];

/// Whether the next argument is this option's value.
pub fn takes_next_word(option: &[u8]) -> bool {
    TWO_WORD_OPTIONS.iter().any(|known| known.as_bytes() == option)
}

pub fn split(text: &OsStr, syntax: Syntax, scope: Scope) -> Result<Vec<OsString>, Error> {
    Splitter::new(syntax, scope, false).run(without_outer_quotes(text.as_bytes().trim_ascii()))
}

/// An item of a YAML list is one option, unless it plainly holds several.
pub fn split_item(item: &OsStr, syntax: Syntax, scope: Scope) -> Result<Vec<OsString>, Error> {
    Splitter::new(syntax, scope, true).run(item.as_bytes())
}

/// For a shell on another machine: each expansion stays as it was written, between two NULs.
pub fn split_deferring(text: &str, is_list_item: bool) -> Result<Vec<OsString>, Error> {
    let scope = Scope { variables: &Environment::default(), shell: None };
    let text = text.as_bytes();
    Splitter { defers: true, ..Splitter::new(Syntax::Shell, scope, is_list_item) }
        .run(if is_list_item { text } else { without_outer_quotes(text.trim_ascii()) })
}

/// `"-Da -Db"` is a quoted value, but `"-Da" "-Db"` is two quoted options.
pub fn without_outer_quotes(text: &[u8]) -> &[u8] {
    // A `#` cuts the closing quote off in flink-conf.yaml, and the scripts strip each end by itself.
    if let Some(unquoted) = text.strip_prefix(b"\"").or(text.strip_suffix(b"\""))
        && !text.ends_with(b"\\\"")
        && unquoted.iter().filter(|byte| **byte == b'"').count() % 2 == 0
        && !unquoted.windows(2).any(|pair| pair == b"\\\"")
    {
        return unquoted;
    }
    let [first @ (b'"' | b'\''), inner @ .., last] = text else { return text };
    let closes_first_word = |at: usize| {
        inner.get(at + 1).is_some_and(u8::is_ascii_whitespace) && !inner[..at].ends_with(b"\\")
    };
    let is_several = inner.iter().position(|byte| byte == first).is_some_and(closes_first_word);
    if first == last && !is_several { inner } else { text }
}

struct Splitter<'a> {
    syntax: Syntax,
    scope: Scope<'a>,
    is_list_item: bool,
    defers: bool,
    words: Vec<OsString>,
    word: Vec<u8>,
}

impl<'a> Splitter<'a> {
    fn new(syntax: Syntax, scope: Scope<'a>, is_list_item: bool) -> Self {
        Splitter { syntax, scope, is_list_item, defers: false, words: Vec::new(), word: Vec::new() }
    }

    fn run(mut self, mut rest: &[u8]) -> Result<Vec<OsString>, Error> {
        let is_shell = self.syntax == Syntax::Shell;
        let expands = self.syntax != Syntax::Quotes;
        let mut after_blank = true;
        while let [byte, tail @ ..] = rest {
            rest = match (byte, tail) {
                _ if byte.is_ascii_whitespace() && self.is_list_item => self.loose_blank(rest),
                _ if byte.is_ascii_whitespace() => {
                    self.end_word();
                    tail
                }
                (b'#', _) if after_blank && expands => {
                    &tail[tail.iter().position(|byte| *byte == b'\n').unwrap_or(tail.len())..]
                }
                (b'\\', [b'\n', tail @ ..]) => tail,
                (b'\\', [escaped, tail @ ..]) if is_shell => self.literal(*escaped, tail),
                (b'\\', [b'$', tail @ ..]) if expands => self.literal(b'$', tail),
                (b'"' | b'\'', _) if is_shell || self.groups(*byte, tail) => {
                    self.quoted(*byte, tail)?
                }
                (b'$' | b'`', _) => self.expansion(rest, true)?,
                _ => self.literal(*byte, tail),
            };
            after_blank = byte.is_ascii_whitespace();
        }
        self.end_word();
        Ok(self.words)
    }

    /// Where no shell reads the options, the scripts pass quotes on, as in `-Da={"b":1}`. They
    /// group only where that could not have worked: around an option, around a value with a blank,
    /// and where they keep a `$` from being expanded.
    fn groups(&self, quote: u8, tail: &[u8]) -> bool {
        let Some(end) = tail.iter().position(|byte| *byte == quote) else { return false };
        let Some(last) = self.word.last() else { return true };
        let inside = &tail[..end];
        let holds_blank = b"=:".contains(last) && inside.iter().any(u8::is_ascii_whitespace);
        let guards_dollar =
            self.syntax == Syntax::Variables && quote == b'\'' && inside.contains(&b'$');
        self.is_list_item || holds_blank || guards_dollar
    }

    fn end_word(&mut self) {
        if !self.word.is_empty() {
            self.words.push(OsString::from_vec(std::mem::take(&mut self.word)));
        }
    }

    fn literal<'t>(&mut self, byte: u8, tail: &'t [u8]) -> &'t [u8] {
        self.word.push(byte);
        tail
    }

    /// Blanks that part two options, but not the halves of a path or a command.
    fn loose_blank<'t>(&mut self, text: &'t [u8]) -> &'t [u8] {
        let next = text.trim_ascii_start();
        let starts_option =
            OPTION_PREFIXES.iter().any(|prefix| next.starts_with(prefix.as_bytes()));
        if starts_option || next.is_empty() || self.word.is_empty() || takes_next_word(&self.word) {
            self.end_word();
        } else {
            self.word.extend(&text[..text.len() - next.len()]);
        }
        next
    }

    fn quoted<'t>(&mut self, quote: u8, mut rest: &'t [u8]) -> Result<&'t [u8], Error> {
        // The scripts split `'-Da -Db'` in two, and people rely on it.
        let is_loose = self.word.is_empty();
        let has_escapes = quote == b'"' && self.syntax == Syntax::Shell;
        loop {
            rest = match rest {
                [] => return Err(Error::Unclosed(if quote == b'"' { "\"" } else { "'" })),
                [byte, tail @ ..] if *byte == quote => return Ok(tail),
                [b'\\', escaped @ (b'"' | b'\\' | b'$' | b'`'), tail @ ..] if has_escapes => {
                    self.literal(*escaped, tail)
                }
                [b'\\', b'$', tail @ ..] if quote == b'"' && self.syntax == Syntax::Variables => {
                    self.literal(b'$', tail)
                }
                [b'$' | b'`', ..] if quote == b'"' => self.expansion(rest, is_loose)?,
                [byte, ..] if is_loose && byte.is_ascii_whitespace() => self.loose_blank(rest),
                [byte, tail @ ..] => self.literal(*byte, tail),
            };
        }
    }

    fn expansion<'t>(&mut self, text: &'t [u8], may_split: bool) -> Result<&'t [u8], Error> {
        if self.syntax == Syntax::Quotes {
            return Ok(self.literal(text[0], &text[1..]));
        }
        let expansion = match Expansion::at_start_of(text) {
            Ok(expansion) => expansion,
            Err(Unclosed(opening)) if self.syntax == Syntax::Shell => {
                return Err(Error::Unclosed(opening));
            }
            // Nothing later can close either, and looking again would take quadratic time.
            Err(_) => {
                self.syntax = Syntax::Quotes;
                return Ok(text);
            }
        };
        let (written, tail) = text.split_at(expansion.written.len());
        if expansion.is_lone_dollar() {
            return Ok(self.literal(b'$', tail));
        }
        match self.value_of(expansion)? {
            _ if self.defers => self.word.extend([&[0], written, &[0]].concat()),
            None => self.word.extend(written),
            Some(value) if !may_split || value.as_bytes().starts_with(b"/") => {
                self.word.extend(value.as_bytes());
            }
            Some(value) => {
                let mut rest = value.as_bytes();
                while let [byte, tail @ ..] = rest {
                    let is_blank = byte.is_ascii_whitespace();
                    rest =
                        if is_blank { self.loose_blank(rest) } else { self.literal(*byte, tail) };
                }
            }
        }
        Ok(tail)
    }

    /// None leaves the expansion as it was written.
    fn value_of(&self, expansion: Expansion) -> Result<Option<OsString>, Error> {
        let Expansion { written, name, operation } = expansion;
        let is_shell = self.syntax == Syntax::Shell;
        let is_hidden = self.scope.shell.is_none() && secret::is_sensitive(name);
        let value = self.scope.variables.get_even_if_empty(name);
        let value = value.map(|value| if is_hidden { secret::MASK.as_ref() } else { value });
        let is_bashs = value.is_none() && BASH_VARIABLES.contains(&name);
        let is_plain = |text: &[u8]| !text.iter().any(|byte| b"$`\"'\\".contains(byte));
        Ok(match (expansion.default(), self.scope.shell) {
            _ if operation.is_empty() && !is_bashs => {
                value.map(OsString::from).or(is_shell.then(OsString::new))
            }
            (Some(default), _) if is_plain(default) && !is_bashs => {
                Some(value.filter(|v| !v.is_empty()).unwrap_or(OsStr::from_bytes(default)).into())
            }
            (_, Some(shell)) if is_shell => {
                let output = shell(OsStr::from_bytes(written), self.scope.variables);
                Some(output.ok_or(Error::Expansion(String::from_utf8_lossy(written).into()))?)
            }
            _ => None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str, syntax: Syntax) -> Result<Vec<OsString>, Error> {
        let variables = [("DIR", "/my logs"), ("MORE", "-Da=1 --add-opens a/b=c"), ("EMPTY", "")];
        split(
            text.as_ref(),
            syntax,
            Scope { variables: &variables.into_iter().collect(), shell: None },
        )
    }

    #[test]
    fn options_are_split_as_their_author_meant() {
        let cases: &[(&str, &[&str])] = &[
            (r#"-XX:OnError="kill -9 %p" -Da='x y'"#, &["-XX:OnError=kill -9 %p", "-Da=x y"]),
            (r#""-Da=1 -Db="x y"""#, &["-Da=1", "-Db=x y"]),
            (r#""-Da=x y" "-Db=2""#, &["-Da=x y", "-Db=2"]),
            ("'-Da=1 -Db=2' -Dc=3", &["-Da=1", "-Db=2", "-Dc=3"]),
            ("-Da=x|*.y -Db=(x) -Dc=x;y *", &["-Da=x|*.y", "-Db=(x)", "-Dc=x;y", "*"]),
            (r"-Da=x\|y -Db=\$c -Dd=$", &["-Da=x|y", "-Db=$c", "-Dd=$"]),
            ("-Da=1#2 # -Db\n-Dc \\\n-Dd", &["-Da=1#2", "-Dc", "-Dd"]),
            ("-Xloggc:$DIR/gc $MORE", &["-Xloggc:/my logs/gc", "-Da=1", "--add-opens", "a/b=c"]),
            ("-Da=${EMPTY:-x} -Db=$UNSET. $EMPTY -Dc='$DIR'", &["-Da=x", "-Db=.", "-Dc=$DIR"]),
            ("-Da=$(date '+%H )') -Db=`id -u`", &["-Da=$(date '+%H )')", "-Db=`id -u`"]),
        ];
        for (text, expected) in cases {
            assert_eq!(words(text, Syntax::Shell).unwrap(), *expected, "{text}");
        }
    }

    #[test]
    fn what_the_scripts_pass_on_unread_stays_text() {
        let text = r"-Da=O'Brien -Db=x\y -Dc=$UNSET -Dd=$DIR";
        let kept = ["-Da=O'Brien", r"-Db=x\y", "-Dc=$UNSET"];
        assert_eq!(
            words(text, Syntax::Variables).unwrap(),
            [&kept[..], &["-Dd=/my logs"]].concat()
        );
        assert_eq!(words(text, Syntax::Quotes).unwrap(), [&kept[..], &["-Dd=$DIR"]].concat());
        assert_eq!(words(text, Syntax::Shell), Err(Error::Unclosed("'")));
        let quotes = words(r#"-Da={"b":"c"} -Dd=it's -De=it's -Df="g h""#, Syntax::Quotes).unwrap();
        assert_eq!(quotes, [r#"-Da={"b":"c"}"#, "-Dd=it's", "-De=it's", "-Df=g h"]);
    }
}
