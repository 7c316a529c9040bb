//! glibc's name service crashes a static program, so the launcher never calls it.

use crate::support::Sandbox;

#[test]
fn no_look_up_is_linked_in() {
    let sandbox = Sandbox::fake("2.3.0");
    let mut command = sandbox.launcher(&["--version"]);
    let output = command.env("LD_BIND_NOW", "1").env("LD_DEBUG", "bindings").output().unwrap();
    let report = String::from_utf8_lossy(&output.stderr);
    let own = report.lines().filter(|line| line.contains("flink-launcher [0] to "));
    let imported: Vec<_> = own.filter_map(|line| line.split(['`', '\'']).nth(1)).collect();
    assert!(imported.contains(&"getuid"), "{report}");
    let look_ups = "getpw getgrg getgrn getgrouplist initgroups getaddrinfo getnameinfo gethostby";
    for name in imported {
        assert!(!look_ups.split(' ').any(|start| name.starts_with(start)), "{name}");
    }
}

#[test]
fn the_last_session_is_that_of_the_user_whom_the_name_service_names() {
    let sandbox = Sandbox::fake("2.3.0");
    sandbox.add_config(&format!("yarn.properties-file.location: {}", sandbox.root.display()));
    // Java calls a user without an entry `?`.
    for (getent, user) in [("echo \"ldap-user:*:$2:1::/:\"", "ldap-user"), ("exit 2", "?")] {
        sandbox.program("tools/getent", &format!("#!/bin/sh\n{getent}\n"));
        sandbox.write(&format!(".yarn-properties-{user}"), format!("applicationID=of-{user}\n"));
        let mut command = sandbox.launcher(&["yarn", "args", "--target", "session", "a.jar"]);
        let printed = sandbox.succeed(command.env("PATH", sandbox.root.join("tools")));
        assert!(printed.contains(&format!("yarn.application.id=of-{user}")), "{printed}");
    }
}
