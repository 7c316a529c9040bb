//! What YARN makes of a process: the container that it grants, and the JVM in it.

mod address_space;
mod container_jvm;
pub mod container_shell;
mod grant;
pub mod nesting;
mod old_heap;
mod scheduler;
mod site_file;
mod target;

pub(super) use container_jvm::ContainerJvm;
pub use container_jvm::must_stay_in_file;
pub use grant::{Containers, Grant};
pub use old_heap::rename_old_heap_sizes;
pub use scheduler::{Limit, Scheduler, SchedulerKind};
pub use site_file::{SITE_FILE, SiteFiles};
pub use target::Target;
