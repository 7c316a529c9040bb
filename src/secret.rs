//! Keeps secrets out of everything the launcher prints.

use std::ffi::OsString;

pub const MASK: &str = "******";

/// The words by which Flink hides a value in its own logs, and a few that it misses.
const SENSITIVE: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "apikey",
    "api-key",
    "api.key",
    "access-key",
    "access.key",
    "accesskey",
    "private-key",
    "private.key",
    "service-key",
    "account.key",
    "license.key",
    "auth-params",
    "basic-auth",
    "jaas.config",
    "http-headers",
    "encryption.key",
];

/// These are common inside harmless names, so they count only at the end.
const SENSITIVE_ENDINGS: &[&str] = &[
    ".pass",
    "-pass",
    "storepass",
    "keypass",
    ".pwd",
    "-pwd",
    "credential",
    "credentials",
    "authorization",
];

pub fn is_sensitive(key: &str) -> bool {
    let key = key.to_ascii_lowercase().replace('_', "-").replace("tokeniz", "");
    SENSITIVE.iter().any(|word| key.contains(word))
        || SENSITIVE_ENDINGS.iter().any(|word| key.ends_with(word))
}

/// The value of a setting, as it may be shown.
pub fn mask_value(key: &str, value: &str) -> String {
    if is_sensitive(key) { MASK.into() } else { mask_text(value) }
}

/// Free text, cut off where it first assigns to a sensitive name or puts a password in a URL.
/// Nothing after that point is shown, since quoting can hide where a secret ends.
pub fn mask_text(text: &str) -> String {
    match secret_start(text) {
        Some(start) => format!("{}{MASK}", &text[..start]),
        None => text.into(),
    }
}

pub fn holds_secret(text: &str) -> bool {
    secret_start(text).is_some()
}

fn secret_start(text: &str) -> Option<usize> {
    let assigned = text.match_indices('=').find_map(|(at, _)| {
        let name = text[..at].rsplit([' ', '\n', '=', '/', ',']).next()?;
        is_sensitive(name).then_some(at + 1)
    });
    let in_url = text.match_indices("://").find_map(|(at, _)| {
        let url = text[at + 3..].split("://").next()?.split(' ').next()?;
        let (user, rest) = url.split_once('@')?.0.split_once(':')?;
        // A password may hold a `/`, but `host:8080/a@b` holds none.
        let is_port = rest.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
        (!user.contains('/') && !is_port).then_some(at + 4 + user.len())
    });
    assigned.into_iter().chain(in_url).min()
}

/// The arguments of a command, as they may be shown.
pub fn mask_arguments<'a>(arguments: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut after_sensitive_flag = false;
    let mask = |argument: &str| {
        let shown = if after_sensitive_flag { MASK.into() } else { mask_text(argument) };
        after_sensitive_flag =
            argument.starts_with('-') && !argument.contains('=') && is_sensitive(argument);
        shown
    };
    arguments.into_iter().map(mask).collect()
}

/// As `mask_arguments`, keeping the bytes of every argument that holds no secret.
pub fn mask_os_arguments(arguments: &[OsString]) -> Vec<OsString> {
    let texts: Vec<_> = arguments.iter().map(|argument| argument.to_string_lossy()).collect();
    let masked = mask_arguments(texts.iter().map(|text| &**text));
    let keep_or_mask = |(shown, original): (String, &OsString)| match shown.ends_with(MASK) {
        true => shown.into(),
        false => original.clone(),
    };
    masked.into_iter().zip(arguments).map(keep_or_mask).collect()
}

/// The first argument that holds a secret, as it may be shown. A switch such as
/// `security.delegation.tokens.enabled=false` holds none.
pub fn first_among(arguments: &[OsString]) -> Option<String> {
    let masked = mask_os_arguments(arguments);
    let is_switch = |word: &OsString| {
        matches!(word.to_string_lossy().split_once('='), Some((_, "true" | "false")))
    };
    let at = (0..masked.len())
        .find(|at| masked[*at] != arguments[*at] && !is_switch(&arguments[*at]))?;
    // A value that is masked whole is known by the option before it.
    Some(masked[at - usize::from(masked[at] == MASK)..=at].join(" ".as_ref()).display().to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_masked_wherever_they_stand() {
        let arguments =
            ["-Dssl.keyStorePassword=a b", "-Dx=1", "--db-password", "p", "jdbc://me:p@host/db"];
        assert_eq!(
            mask_arguments(arguments),
            ["-Dssl.keyStorePassword=******", "-Dx=1", "--db-password", MASK, "jdbc://me:******"]
        );
        for secret in ["-Ddb.pass=x", "-DDB_PWD=x", "-Dcredentials=x", "https://u:x/y@host/z"] {
            assert!(holds_secret(secret), "{secret}");
        }
        for harmless in
            ["PWD=/a", "-Dbypass=1", "--tokenizer=a", "http://host:80/a@b", "s3://b/a:c@d"]
        {
            assert!(!holds_secret(harmless), "{harmless}");
        }
        assert_eq!(mask_value("s3.secret-key", "abc"), MASK);
        assert_eq!(mask_value("env.java.opts", "-ea -Dtoken='a b'"), "-ea -Dtoken=******");
    }
}
