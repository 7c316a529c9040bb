//! The kinds of Flink JVM, and the ways of deploying them.

use clap::ValueEnum;
use serde::Serialize;

use super::{Feature, Release};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Standalone,
    Container,
    Yarn,
}

impl Mode {
    pub fn title(self) -> &'static str {
        match self {
            Mode::Standalone => "standalone",
            Mode::Container => "in a container",
            Mode::Yarn => "on YARN",
        }
    }
}

/// The two processes that have a memory model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
#[value(rename_all = "lower")]
pub enum Manager {
    TaskManager,
    JobManager,
}

impl Manager {
    pub const BOTH: [Manager; 2] = [Manager::TaskManager, Manager::JobManager];

    /// The one that is named, or else both.
    pub fn chosen(named: Option<Manager>) -> Vec<Manager> {
        named.map_or(Manager::BOTH.into(), |manager| vec![manager])
    }

    /// Whether `key` is one of its own, such as `taskmanager.memory.flink.size`.
    pub fn owns(self, key: &str) -> bool {
        key.starts_with(self.role().command())
    }

    pub fn role(self) -> Role {
        match self {
            Manager::TaskManager => Role::TaskManager,
            Manager::JobManager => Role::JobManager,
        }
    }

    pub fn title(self) -> &'static str {
        self.role().title()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    TaskManager,
    JobManager,
    StandaloneJob,
    HistoryServer,
    SqlGateway,
    KubernetesTaskManager,
    KubernetesSession,
    KubernetesApplication,
    Client,
    SqlClient,
    YarnSession,
}

impl Role {
    /// The roles that can run as daemons.
    pub const DAEMONS: [Role; 5] = [
        Role::TaskManager,
        Role::JobManager,
        Role::StandaloneJob,
        Role::HistoryServer,
        Role::SqlGateway,
    ];

    #[rustfmt::skip]
    fn names(self) -> [&'static str; 4] {
        match self {
            Role::TaskManager => ["taskmanager", "taskmanager.sh", "taskexecutor", "runtime.taskexecutor.TaskManagerRunner"],
            Role::JobManager => ["jobmanager", "jobmanager.sh", "standalonesession", "runtime.entrypoint.StandaloneSessionClusterEntrypoint"],
            Role::StandaloneJob => ["standalone-job", "standalone-job.sh", "standalonejob", "container.entrypoint.StandaloneApplicationClusterEntryPoint"],
            Role::HistoryServer => ["history-server", "historyserver.sh", "historyserver", "runtime.webmonitor.history.HistoryServer"],
            Role::SqlGateway => ["sql-gateway", "sql-gateway.sh", "sql-gateway", "table.gateway.SqlGateway"],
            Role::KubernetesTaskManager => ["kubernetes-taskmanager", "kubernetes-taskmanager.sh", "kubernetes-taskmanager", "kubernetes.taskmanager.KubernetesTaskExecutorRunner"],
            Role::KubernetesSession => ["kubernetes-jobmanager", "kubernetes-jobmanager.sh", "kubernetes-session", "kubernetes.entrypoint.KubernetesSessionClusterEntrypoint"],
            Role::KubernetesApplication => ["kubernetes-jobmanager", "kubernetes-jobmanager.sh", "kubernetes-application", "kubernetes.entrypoint.KubernetesApplicationClusterEntrypoint"],
            Role::Client => ["flink", "flink", "client", "client.cli.CliFrontend"],
            Role::SqlClient => ["sql-client", "sql-client.sh", "sql-client", "table.client.SqlClient"],
            Role::YarnSession => ["yarn-session", "yarn-session.sh", "yarn-session", "yarn.cli.FlinkYarnSessionCli"],
        }
    }

    /// The launcher's command for it.
    pub fn command(self) -> &'static str {
        self.names()[0]
    }

    pub fn title(self) -> &'static str {
        match self {
            Role::TaskManager | Role::KubernetesTaskManager => "TaskManager",
            Role::JobManager | Role::KubernetesSession => "JobManager",
            Role::StandaloneJob | Role::KubernetesApplication => "application JobManager",
            Role::HistoryServer => "history server",
            Role::SqlGateway => "SQL gateway",
            Role::Client | Role::SqlClient | Role::YarnSession => "client",
        }
    }

    /// The stock script in `bin/` that starts it.
    pub fn script(self) -> &'static str {
        self.names()[1]
    }

    /// Its name in pid and log file names.
    pub fn service(self) -> &'static str {
        self.names()[2]
    }

    pub fn main_class(self) -> String {
        format!("org.apache.flink.{}", self.names()[3])
    }

    /// Whose JVM options it takes.
    pub fn manager(self) -> Option<Manager> {
        match self {
            Role::TaskManager | Role::KubernetesTaskManager => Some(Manager::TaskManager),
            Role::JobManager
            | Role::StandaloneJob
            | Role::KubernetesSession
            | Role::KubernetesApplication => Some(Manager::JobManager),
            _ => None,
        }
    }

    /// Whose memory model sizes it. Native Kubernetes hands a TaskManager its flags ready made.
    pub fn sized_as(self) -> Option<Manager> {
        if self == Role::KubernetesTaskManager { None } else { self.manager() }
    }

    /// What a release must have for the role to exist.
    pub fn needs(self) -> Option<Feature> {
        match self {
            Role::SqlGateway => Some(Feature::SqlGateway),
            Role::KubernetesTaskManager | Role::KubernetesSession | Role::KubernetesApplication => {
                Some(Feature::KubernetesScripts)
            }
            _ => None,
        }
    }

    /// Whether the release's script adds JVM options of the role's own.
    pub fn has_own_options(self, release: Release) -> bool {
        match self {
            Role::SqlGateway => release.has(Feature::SqlGatewayOptions),
            Role::SqlClient => release.has(Feature::SqlClientOptions),
            Role::YarnSession => release.has(Feature::YarnSessionOptions),
            _ => true,
        }
    }

    pub fn is_client(self) -> bool {
        matches!(self, Role::Client | Role::SqlClient | Role::YarnSession)
    }
}

/// How a JVM is attached to whoever started it. Clients always run in the foreground.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Foreground,
    Daemon,
}
