//! What kind of thing a diagnostic reports. Users see and type a code as `dead-key`.

use std::fmt;

use serde::Serialize;

macro_rules! codes {
    (rules: $($rule:ident,)* ; failures: $($failure:ident,)* ; others: $($other:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum Code { $($rule,)* $($failure,)* $($other,)* }

        impl Code {
            /// Those that `check` can give. `docs/rules.md` lists them.
            pub const RULES: &[Code] = &[$(Code::$rule),*];
            /// Those that `diagnose` can give. `docs/diagnose.md` lists them.
            pub const FAILURES: &[Code] = &[$(Code::$failure),*];
        }
    };
}

codes! {
    rules:
        NoConfig, UnreadableConfig, BadEncoding, TooLarge, BadYaml, DuplicateKey, NoValue,
        DroppedLine, CutValue, IgnoredFile, OldRelease, NewRelease, AssumedRelease, UnknownKey,
        DeadKey, DeprecatedKey, OverriddenKey, RepeatedKey, BadValue, NoSize, NoRoom,
        SizesContradict, MinAboveMax, SizeOverflow, SizeWithoutUnit, LargerThanMachine, AboveLimit,
        ContainerLimit, SizeBy, TooFewBuffers, FewBuffers, DirectMemory, DirectMemoryGrowth,
        NoManagedMemory, UnboundedStateMemory, IdleManagedMemory, NoJava, OldJava, NewJava,
        MissingOpens, BadJvmOptions, StrayJvmWord, FlagOverridden, HeapFlagsRefused, TwoCollectors,
        NettyUnsupported, NettyOverridden, NettyNoReflection, BadProperties, UnsetVariable,
        UnusedLimit, UnwritableValue, YarnRounding, YarnMemoryLimit, YarnVcoresLimit, YarnSite,
        YarnTarget, YarnQuoting, TwoFlinks, UnknownRelease, YarnSecret, LimitAboveMachine, NewlyRead,
        YarnNestedKey, YarnVirtualMemory, StarvedHeap, IgnoredJvmOption, MissingFile, PortClash,
        IncompleteHa, NoCheckpointFolder, NoFileSystem, ReporterClass, Unreachable,
    ;
    failures:
        HeapExhausted, DirectMemoryExhausted, MetaspaceExhausted, NetworkBuffersExhausted,
        ManagedMemoryMissing, KilledForMemory, VirtualMemoryKill, HostMemoryExhausted,
        ThreadsExhausted, CallFiltered, Killed, NativeCrash, BadConfig, JvmRefused, ModuleNotOpen,
        ClassVersion, ClassMissing, HadoopMissing, FilesystemMissing, OptionTakenForJar, PortInUse,
        NoSlots, CannotRegister, YarnNoRoom, StateTooLarge, RpcMessageTooLarge, CancelStuck,
        TaskmanagerLost, Unknown,
    ;
    others:
        Usage, Io, NoFlink, NoJar, NoPlugin, NoHadoop, Sized, BadHost, BadPlan, TotalTooSmall,
        TightTotal, UnitSettings, UnitVariables, YarnLastSession, YarnSessionRunning,
        YarnObsoleteOption, YarnOptionAfterJar, YarnContradiction, CannotRun, Notify, PidFile,
        LogDir, RuntimeFolder, StartTimeout, StartFailed, StartUnconfirmed, StopFailed,
        NoJobmanager, OtherFlink, OtherPidFile, HiddenProcess, BinFolder, ModifiedScript, NoScripts,
        WouldDiffer, NoOriginal, CacheFolder, Interrupted, WarmFailed, MissingSetting, NoJob,
        UnitAccess, UnwritableFolder, RunByUnit, YarnJobUnknown, AssumedSize,
        CannotEdit, Migrated, NotMigrated, SizeChanges, MaskedSecret, PortTaken, NoRest, Stale, NoSuchProcess,
        WouldLoseJobs, RestartFailed, NoLogs, UnreadLog, Died,
}

impl fmt::Display for Code {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(out)
    }
}
