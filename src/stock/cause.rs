//! The rows of `docs/differences.md` that can show in a command.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    BlankInOption,
    ShellOperator,
    Pattern,
    Expansion,
    UnexpandedText,
    OuterQuotes,
    BlockOrList,
    SecondCollector,
    CommandLineSetting,
    JavaHome,
    CarriageReturn,
    ByteOrderMark,
    QuotedValue,
    ClearedKey,
    ManyKeys,
    EmptyClassPathEntry,
    BlankInPath,
    SecurityManager,
    AddedOptions,
}

impl Cause {
    pub fn reason(self) -> &'static str {
        match self {
            Cause::BlankInOption => "the script splits a JVM option at its blanks",
            Cause::ShellOperator => "the script's shell takes a sign in a JVM option for its own",
            Cause::Pattern => "the script's shell expands a pattern in a JVM option",
            Cause::Expansion => "bash expands this at a launch, and a comparison does not",
            Cause::UnexpandedText => "the script passes quotes and variables on as text here",
            Cause::OuterQuotes => "the script strips a quote that it needed, and loses the options",
            Cause::BlockOrList => "the script cannot read JVM options in a block or a list",
            Cause::SecondCollector => "the script adds G1 beside the collector that you chose",
            Cause::CommandLineSetting => "the script ignores this setting when it is given with -D",
            Cause::JavaHome => "the script overlooks this way of writing env.java.home",
            Cause::CarriageReturn => "the script keeps the CR at the end of a line",
            Cause::ByteOrderMark => "the script misses the setting behind a byte order mark",
            Cause::QuotedValue => "the script takes quotes for a part of the value",
            Cause::ClearedKey => "the script takes a repeated key without a value for an empty one",
            Cause::ManyKeys => "the script loses settings past 1,000 keys",
            Cause::EmptyClassPathEntry => {
                "an empty class path entry would add the working directory"
            }
            Cause::BlankInPath => {
                "the script cannot handle a blank in a path, or a lib/ that is a link"
            }
            Cause::SecurityManager => "JDK 24 and later refuse the security manager flag",
            Cause::AddedOptions => "the launcher adds options for Netty and for the start-up cache",
        }
    }
}
