//! Parts what jobs print from the log. Flink's web UI shows the `.out` file as "Stdout", while the
//! log belongs in the journal, and in the foreground both go to stdout.

/// The console appenders of a log4j 2 properties file, turned to stderr.
pub fn on_stderr(properties: &str) -> String {
    let joined = properties.replace("\r\n", "\n").replace("\\\n", "\\\0");
    let lines = Vec::from_iter(joined.lines().map(str::trim_start));
    let mut text = String::new();
    for id in lines.iter().filter_map(|line| console_appender(line)) {
        let prefix = format!("appender.{id}.");
        for line in lines.iter().filter(|line| line.starts_with(&prefix)) {
            text += &format!("{}\n", line.replace('\0', "\n"));
        }
        text += &format!("{prefix}target = SYSTEM_ERR\n");
    }
    text
}

/// The `ID` of `appender.ID.type = Console`.
fn console_appender(line: &str) -> Option<&str> {
    let (id, rest) = line.strip_prefix("appender.")?.split_once('.')?;
    let kind = rest.strip_prefix("type")?.trim_matches([' ', '\t', '=', ':']);
    kind.eq_ignore_ascii_case("console").then_some(id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_console_appenders_are_repeated() {
        let file = "appender.c.type:CONSOLE \r\n  appender.c.layout.pattern = %m \\\r\n  %n\r\n\
                    # appender.d.type = Console\nappender.cc.type = File\nrootLogger.level = INFO";
        let expected = "appender.c.type:CONSOLE \nappender.c.layout.pattern = %m \\\n  %n\n\
                        appender.c.target = SYSTEM_ERR\n";
        assert_eq!(on_stderr(file), expected);
    }
}
