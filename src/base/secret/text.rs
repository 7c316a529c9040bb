//! Where a secret starts in free text. Every search takes linear time.

use super::names::is_sensitive;

/// With these, a lone word before the `@` names a user, a container or an actor system.
#[rustfmt::skip]
const SCHEMES_WITH_NAMES: &[&str] = &[
    "ssh", "sftp", "ftp", "hdfs", "abfs", "abfss", "wasb", "wasbs", "oci", "akka", "pekko", "tcp",
    "postgres", "postgresql", "mysql",
];
const KEY_FILE_ENDINGS: &[&str] = &[".pem", ".key", ".json", ".jks", ".p8", ".p12", ".pk8", ".der"];
/// What follows these is a secret under any name.
const LEAD_INS: [&str; 2] = ["PRIVATE KEY-----", "Bearer "];
/// `{"` in Base64, with which every JSON web token begins.
const WEB_TOKEN_START: &str = "eyJ";
const MIN_WEB_TOKEN_BYTES: usize = 30;
const QUOTES: [char; 3] = ['"', '\'', '\\'];

pub fn secret_start(text: &str) -> Option<usize> {
    let led_in = LEAD_INS.iter().filter_map(|lead_in| Some(text.find(lead_in)? + lead_in.len()));
    let others = [after_name(text), in_url(text), in_oracle_url(text)];
    others.into_iter().flatten().chain(led_in).min()
}

/// Whether `text` starts with a value that is no secret under any name: a switch, or the path of
/// a key file.
pub fn starts_harmless(text: &str) -> bool {
    let text = text.strip_prefix("file:").unwrap_or(text);
    let (value, after) = split_while(text, |c| is_in_name(c) || c == '/');
    let is_whole = after.is_empty() || after.starts_with([' ', '\n', ',', ';', '&']);
    let is_key_file =
        value.starts_with('/') && KEY_FILE_ENDINGS.iter().any(|ending| value.ends_with(ending));
    is_whole && (is_key_file || value == "true" || value == "false")
}

pub fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '.' | '-' | '_')
}

/// Whether `word` is the name of a secret, with or without the dashes or the `-D` of an option.
pub fn names_secret(word: &str) -> bool {
    is_sensitive(word.strip_prefix("-D").map_or(word, |key| if key == "PWD" { "pwd" } else { key }))
}

fn split_while(text: &str, belongs: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !belongs(c)).unwrap_or(text.len()))
}

fn after_name(text: &str) -> Option<usize> {
    let mut start = 0;
    loop {
        start += text[start..].find(is_in_name)?;
        let (name, after) = split_while(&text[start..], is_in_name);
        if name.starts_with(WEB_TOKEN_START) && name.len() >= MIN_WEB_TOKEN_BYTES {
            return Some(start);
        }
        if let Some(value) = secret_of(name, text[..start].chars().next_back(), after)
            && !value.is_empty()
            && !starts_harmless(value)
        {
            return Some(text.len() - value.len());
        }
        start += name.len();
    }
}

/// The text from the value of `name` on, if `name` is given a value and stands for a secret.
fn secret_of<'a>(name: &str, before: Option<char>, after: &'a str) -> Option<&'a str> {
    let separator = after.trim_start_matches(QUOTES).trim_start();
    if let Some(value) = separator.strip_prefix('=') {
        let is_secret = match name {
            // The shell's working folder, or a password in ODBC's spelling.
            "PWD" => before == Some(';') || !value.starts_with('/'),
            "key" => matches!(before, Some('?' | '&')),
            _ => names_secret(name),
        };
        return is_secret.then_some(value);
    }
    if let Some(value) = separator.strip_prefix(':') {
        let is_file_or_host = matches!(before, Some('/' | '@'))
            || starts_with_port(value) && name.contains(['.', '-']) && !name.contains("pass");
        let is_secret = !is_file_or_host && (name == "PWD" || names_secret(name));
        return is_secret.then(|| value.trim_start());
    }
    // A job's arguments may stand in one text, or in either of Flink's kinds of list.
    let value = separator.trim_start_matches([',', ';', ' ']);
    let is_option = name.starts_with('-') && before != Some(':');
    let is_apart = value.len() < after.trim_start_matches(QUOTES).len();
    (is_option && is_apart && names_secret(name)).then_some(value)
}

fn starts_with_port(text: &str) -> bool {
    let (port, after) = split_while(text, |c| c.is_ascii_digit());
    port.parse::<u16>().is_ok()
        && (after.is_empty() || after.starts_with(['/', ';', ',', '?', ' ', '\n', '"', '\'']))
}

/// Each piece of `text` that follows a `marker`, up to the next one, and where it starts.
fn pieces_after<'a>(text: &'a str, marker: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
    let starts = text.match_indices(marker).map(|(at, _)| at + marker.len());
    starts.zip(text.split(marker).skip(1))
}

/// `scheme://user:PASSWORD@host` and `scheme://TOKEN@host`.
fn in_url(text: &str) -> Option<usize> {
    pieces_after(text, "://").find_map(|(start, url)| {
        let mut words = text[..start - "://".len()].rsplit(|c: char| !c.is_ascii_alphanumeric());
        let scheme = words.next()?.to_ascii_lowercase();
        let (user, after) = split_while(url, |c| !":/?;,[".contains(c) && !c.is_whitespace());
        // A password may hold nearly anything, but `host:8080/a@b` holds none.
        let has_password = after
            .strip_prefix(':')
            .is_some_and(|rest| rest.contains('@') && !starts_with_port(rest));
        if has_password {
            // Web services also take a token for the user's name, with any password.
            let is_name = !scheme.starts_with("http") && !user.contains('@');
            return Some(if is_name { start + user.len() + 1 } else { start });
        }
        (user.contains('@') && !SCHEMES_WITH_NAMES.contains(&&*scheme)).then_some(start)
    })
}

/// `jdbc:oracle:thin:user/PASSWORD@host`.
fn in_oracle_url(text: &str) -> Option<usize> {
    pieces_after(text, "jdbc:oracle:").find_map(|(start, url)| {
        let (driver_and_user, password) = url.split_once('@')?.0.split_once('/')?;
        (!password.is_empty()).then_some(start + driver_and_user.len() + 1)
    })
}
