//! What changed in which Flink release. No other module compares versions.

use std::fmt;

use crate::report::{Code, Diagnostic, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Release {
    line: Line,
    /// Unknown means the latest of its line.
    patch: Option<u32>,
}

type Line = (u32, u32);

const OLDEST: Line = (1, 11);
const LAST_1_X: Line = (1, 20);
const NEWEST: Line = (2, 3);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    // Configuration
    LegacyConfigFile,
    StandardConfigFile,
    /// `taskmanager.heap.size`, `FLINK_TM_HEAP`, `numberOfBuffers` and their kin.
    OldMemoryKeys,
    UnlimitedNetworkMax,
    OptsAllKey,
    DefaultOptsKeys,
    HighAvailabilityTypeKey,
    /// `m` for minutes.
    ShortMinuteUnit,
    IsoDurations,
    /// The number in a duration may have over 63 bits.
    LongDurations,
    ExponentialRestarts,
    KubernetesHaName,
    /// `metrics.reporter.X.class`.
    ReporterClassKey,
    // The -D pairs that carry the memory model
    JobManagerPairs,
    JvmOverheadPairs,
    BlankAfterLastPair,
    SlotAndResourcePairs,
    QuotedResourceList,
    CoresCutToEightDecimals,
    // The server scripts
    ScriptRotatesLogs,
    HBaseConfLookup,
    MovableLibFolders,
    KubernetesScripts,
    ForegroundExpandsOptions,
    IgnoreUnrecognizedOptions,
    OutputRedirect,
    LogLevelKey,
    SecurityManagerFlag,
    ExportsJava,
    SharedResourceParser,
    UserArgumentsFirst,
    JobManagerPairsFirst,
    ExecutionModeArgument,
    // The SQL and YARN scripts
    SqlGateway,
    SqlGatewayPythonJar,
    SqlGatewayOptions,
    SqlClientGatewayJar,
    SqlClientOptions,
    SqlClientJarBeforeHadoop,
    SqlClientJarArgument,
    YarnSessionOptions,
    // The official image
    /// Its entry point expands variables in the configuration file.
    ImageExpandsConfig,
    /// It appends `FLINK_PROPERTIES` to the file, where Flink reads only `key: value`.
    ImageAppendsProperties,
    /// Its shell's `echo` turns a typed `\n` into a line break.
    ImageExpandsLineBreaks,
    ImageHasSlotForEachCpu,
    ShippedBindHost,
    // Submitting to YARN
    YarnPerJob,
    RunApplicationAction,
    YarnDetachedOption,
    YarnShipFilesKey,
    /// With `-t yarn-session`, every patch release takes the application's id for the cluster's.
    SessionGivesClusterId,
    RestoreModeOption,
    ClaimModeOption,
    PythonClientOption,
    PythonPathOption,
    // The runtime
    RunsOnJava8,
    RunsOnJava17,
    ExportsSunNetUtil,
    // The network stack
    /// `buffers-per-channel`, `num-arenas` and their kin.
    NetworkTuningKeys,
    SortShuffle,
    SortShuffleByDefault,
    CappedInputBuffers,
    RpcOnNetty4,
    /// Netty 4.1.93 learned the constructor that `DirectByteBuffer` has from JDK 21.
    NettyReflectsOnJava21,
    /// Brings the adaptive allocator, and comes with a Pekko that has its own allocator property.
    Netty42,
    // State backends
    HashMapBackend,
    /// `filesystem`, `jobmanager`, and the factories from before 1.13.
    OldStateBackends,
    StateBackendTypeKey,
    ForStBackend,
}

impl Feature {
    /// The first and the last line that have it.
    fn lines(self) -> (Line, Line) {
        use Feature::*;
        let since = |line| (line, NEWEST);
        let until = |line| (OLDEST, line);
        match self {
            ScriptRotatesLogs | UserArgumentsFirst | BlankAfterLastPair => until((1, 11)),
            ImageExpandsConfig | ImageAppendsProperties => until((1, 18)),
            ImageExpandsLineBreaks => until((1, 11)),
            ImageHasSlotForEachCpu => until((1, 12)),
            ShortMinuteUnit => since((1, 15)),
            LongDurations => since((2, 0)),
            IsoDurations => since((2, 1)),
            ExponentialRestarts => since((1, 13)),
            KubernetesHaName => since((1, 16)),
            ReporterClassKey => until((1, 16)),
            ShippedBindHost => since((1, 15)),
            LegacyConfigFile
            | OldMemoryKeys
            | ExecutionModeArgument
            | SqlClientJarArgument
            | RunsOnJava8 => until(LAST_1_X),
            YarnPerJob | RunApplicationAction | YarnDetachedOption => until(LAST_1_X),
            YarnShipFilesKey => since((1, 12)),
            SessionGivesClusterId => since((1, 13)),
            PythonClientOption => since((1, 14)),
            RestoreModeOption => since((1, 15)),
            PythonPathOption => since((1, 18)),
            ClaimModeOption => since((1, 20)),
            RunsOnJava17 => since((1, 18)),
            ExportsSunNetUtil => until((2, 0)),
            JobManagerPairs | JvmOverheadPairs | HBaseConfLookup => since((1, 12)),
            SlotAndResourcePairs | MovableLibFolders | KubernetesScripts | SharedResourceParser => {
                since((1, 13))
            }
            ForegroundExpandsOptions | CoresCutToEightDecimals => since((1, 14)),
            QuotedResourceList | JobManagerPairsFirst => since((1, 15)),
            SqlGateway => since((1, 16)),
            UnlimitedNetworkMax
            | OptsAllKey
            | HighAvailabilityTypeKey
            | SqlGatewayPythonJar
            | SqlClientGatewayJar => since((1, 17)),
            IgnoreUnrecognizedOptions | OutputRedirect | SqlClientOptions => since((1, 18)),
            StandardConfigFile
            | DefaultOptsKeys
            | LogLevelKey
            | SecurityManagerFlag
            | ExportsJava
            | SqlGatewayOptions
            | SqlClientJarBeforeHadoop
            | YarnSessionOptions => since((1, 19)),
            NetworkTuningKeys | OldStateBackends => until(LAST_1_X),
            SortShuffle => since((1, 12)),
            HashMapBackend => since((1, 13)),
            SortShuffleByDefault => since((1, 15)),
            CappedInputBuffers | StateBackendTypeKey => since((1, 17)),
            RpcOnNetty4 => since((1, 19)),
            NettyReflectsOnJava21 | ForStBackend => since((2, 0)),
            Netty42 => since((2, 3)),
        }
    }

    /// The first patch release of `line` that has it.
    fn first_patch(self, line: Line) -> u32 {
        match (self, line) {
            (Feature::JobManagerPairsFirst, (1, 15)) => 3,
            (Feature::RpcOnNetty4, (1, 19)) => 2,
            (Feature::RpcOnNetty4, (1, 20)) => 1,
            _ => 0,
        }
    }

    pub fn first_release(self) -> Release {
        Release { line: self.lines().0, patch: None }
    }

    pub fn last_release(self) -> Release {
        Release { line: self.lines().1, patch: None }
    }
}

impl Release {
    pub const OLDEST: Release = Release { line: OLDEST, patch: None };
    pub const NEWEST: Release = Release { line: NEWEST, patch: None };

    /// Reads the leading `X.Y[.Z]` of a version; vendors append their own parts.
    pub fn parse(version: &str) -> Option<Release> {
        let numeric = version.split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
        let mut numbers = numeric.split('.').map(|part| part.parse().ok());
        Some(Release {
            line: (numbers.next()??, numbers.next()??),
            patch: numbers.next().flatten(),
        })
    }

    /// The version in a name such as `flink-dist_2.12-1.14.0-csa1.7.0.0.jar`.
    pub fn from_jar_name(name: &str) -> Option<Release> {
        let (_scala_suffix, version) = name.strip_prefix("flink-dist")?.split_once('-')?;
        Release::parse(version)
    }

    /// Refuses a release that is too old, and has a note for one that is too new.
    pub fn check_supported(self) -> Result<Option<Diagnostic>> {
        if self.line < OLDEST {
            let oldest = Release::OLDEST;
            return Err(Diagnostic::config(
                Code::OldRelease,
                format!("Flink {self} is not supported"),
            )
            .note(format!("its memory model differs from that of {oldest} and later"))
            .help(format!("use its own scripts, or upgrade to Flink {oldest} or later")));
        }
        Ok((self.line > NEWEST).then(|| {
            let newest = Release::NEWEST;
            let message =
                format!("Flink {self} is newer than this launcher; treating it as {newest}");
            Diagnostic::info(Code::NewRelease, message)
        }))
    }

    pub fn has(self, feature: Feature) -> bool {
        let (first, last) = feature.lines();
        (first..=last).contains(&self.line.min(NEWEST))
            && self.patch.is_none_or(|patch| patch >= feature.first_patch(self.line))
    }

    /// Whether its line is one of those from `first` to `last`.
    pub fn is_within(self, first: Release, last: Release) -> bool {
        (first.line..=last.line).contains(&self.line.min(NEWEST))
    }

    pub fn oldest_java(self) -> u32 {
        if self.has(Feature::RunsOnJava8) { 8 } else { 11 }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{}", self.line.0, self.line.1)?;
        self.patch.map_or(Ok(()), |patch| write!(out, ".{patch}"))
    }
}

impl serde::Serialize for Release {
    fn serialize<S: serde::Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vendor_jar_names_give_the_apache_release() {
        let read = |name| Release::from_jar_name(name).map(|release| release.to_string());
        assert_eq!(read("flink-dist-1.20.1-amzn-0.jar").unwrap(), "1.20.1");
        assert_eq!(read("flink-dist_2.12-1.14.0-csa1.7.0.0.jar").unwrap(), "1.14.0");
        assert_eq!(read("flink-dist-2.1-SNAPSHOT.jar").unwrap(), "2.1");
        assert_eq!(read("flink-dist_2.12.jar"), None);
        assert_eq!(read("flink-dist.jar"), None);
    }
}
