//! Sites for the tests that call the library.

use flink_launcher::{
    config::{Config, Format},
    deploy::{Deployment, Site, cgroup::Limits, yarn::Scheduler},
    flink::{Mode, Release},
};

/// One with no ceiling, no variables and no Java.
pub fn open_site(mode: Mode) -> Site {
    let scheduler = Scheduler::read(None, &Config::empty(Release::NEWEST, Format::Standard));
    let deployment = match mode {
        Mode::Standalone => Deployment::Standalone,
        Mode::Container => Deployment::Container(Limits::default()),
        Mode::Yarn => Deployment::Yarn(scheduler.unwrap().into()),
    };
    Site::new(deployment).without_ceiling()
}
