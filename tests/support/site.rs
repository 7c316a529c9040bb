//! Sites for the tests that call the library.

use flink_launcher::{
    config::{Config, Format},
    deploy::{
        Deployment, Site,
        cgroup::Limits,
        yarn::{Scheduler, SiteFiles},
    },
    flink::{Mode, Release},
};

/// One with no ceiling, no variables and no Java.
pub fn open_site(mode: Mode) -> Site {
    assumed_site(mode).without_ceiling()
}

/// The same, but a YARN has Hadoop's defaults.
pub fn assumed_site(mode: Mode) -> Site {
    let nothing = Config::empty(Release::NEWEST, Format::Standard);
    let scheduler = Scheduler::read(&SiteFiles::default(), &nothing);
    Site::new(match mode {
        Mode::Standalone => Deployment::Standalone,
        Mode::Container => Deployment::Container(Limits::default()),
        Mode::Yarn => Deployment::Yarn(scheduler.unwrap().into()),
    })
}
