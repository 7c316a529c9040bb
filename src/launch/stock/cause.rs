//! The rows of `docs/differences.md` that can show in a command.

use serde::Serialize;

macro_rules! causes {
    ($($name:ident: $reason:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum Cause { $($name),* }

        impl Cause {
            pub const ALL: &[Cause] = &[$(Cause::$name),*];

            pub fn reason(self) -> &'static str {
                match self { $(Cause::$name => $reason),* }
            }
        }
    };
}

causes! {
    BlankInOption: "the script splits a JVM option at its blanks",
    ShellOperator: "the script's shell takes a sign in a JVM option for its own",
    Pattern: "the script's shell expands a pattern in a JVM option",
    Expansion: "bash expands this at a launch, and a comparison does not",
    UnexpandedText: "the script passes quotes and variables on as text here",
    OuterQuotes: "the script strips a quote that it needed, and loses the options",
    BlockOrList: "the script cannot read JVM options in a block or a list",
    SecondCollector: "the script adds G1 beside the collector that you chose",
    CommandLineSetting: "the script ignores this setting when it is given with -D",
    JavaHome: "the script overlooks this way of writing env.java.home",
    CarriageReturn: "the script keeps the CR at the end of a line",
    ByteOrderMark: "the script misses the setting behind a byte order mark",
    QuotedValue: "the script takes quotes for a part of the value",
    NonAscii: "in this locale the script turns what is not ASCII into `?`",
    ClearedKey: "the script takes a repeated key without a value for an empty one",
    ManyKeys: "the script loses settings past 1,000 keys",
    EmptyClassPathEntry: "an empty class path entry would add the working directory",
    BlankInPath: "the script cannot handle a blank in a path, or a lib/ that is a link",
    SecurityManager: "JDK 24 and later refuse the security manager flag",
    AddedOptions: "the launcher adds options for Netty and for the start-up cache",
}
