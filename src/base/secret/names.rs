//! Which names of keys, options and variables stand for a secret.
//!
//! Names are compared without capitals and separators, so `api-key` is also `API_KEY` and `apiKey`.

/// These count anywhere in a name. They cover the words by which Flink hides a value in its logs.
#[rustfmt::skip]
const ANYWHERE: &[&str] = &[
    "passw", "pasw", "passphrase", "secret", "token", "apikey", "accesskey", "accountkey",
    "privatekey", "servicekey", "licensekey", "encryptionkey", "authparam", "basicauth",
    "jaasconfig", "httpheaders", "azuresas", "webhook",
];

/// These are common inside harmless names, so they count only at the end.
#[rustfmt::skip]
const ENDINGS: &[&str] = &[
    "pass", "pwd", "passcode", "credential", "credentials", "credentialsjson", "credentialskey",
    "authorization", "userinfo", "signature", "cookie", "headers", "bearer", "jwt",
    "keystorekey", "sslkey", "tlskey", "ssekey", "clientkey", "authkey", "appkey", "applicationkey",
    "sharedkey", "masterkey", "sessionkey", "signingkey", "subscriptionkey", "instrumentationkey",
    "insertkey", "keydata",
];

/// These also end harmless words, so they count only as a last word of their own.
const LAST_WORDS: &[&str] = &["auth", "pw", "psw", "sas", "sig", "sk"];

/// Last words that make a name tell about a secret, as in `token.provider` or `password.file`.
#[rustfmt::skip]
const ABOUT_A_SECRET: &[&str] = &[
    "enabled", "provider", "class", "type", "services", "endpoint", "file", "path",
    "location", "dir", "jar", "backoff", "ratio", "interval", "timeout", "exception",
];

const LOOK_ALIKES: &[&str] = &["tokeniz", "tokenis", "maxtokens", "bypass", "compass"];
const WORKING_FOLDERS: [&str; 2] = ["PWD", "OLDPWD"];

pub fn is_sensitive(name: &str) -> bool {
    let last_word = last_word(name);
    let is_last = |word: &&str| word.eq_ignore_ascii_case(last_word);
    if WORKING_FOLDERS.contains(&name) || ABOUT_A_SECRET.iter().any(is_last) {
        return false;
    }
    let mut letters = name.to_ascii_lowercase();
    letters.retain(|c| !matches!(c, '.' | '-' | '_'));
    for word in LOOK_ALIKES {
        if letters.contains(word) {
            letters = letters.replace(word, " ");
        }
    }
    // As in `db.pass2`.
    let unnumbered = letters.trim_end_matches(|c: char| c.is_ascii_digit());
    ANYWHERE.iter().any(|word| letters.contains(word))
        || ENDINGS.iter().any(|word| unnumbered.ends_with(word))
        || LAST_WORDS.iter().any(is_last)
}

/// It starts after a separator, or at a capital that follows a small letter.
fn last_word(name: &str) -> &str {
    let part = name.rsplit(['.', '-', '_']).next().unwrap_or(name);
    let is_hump = |pair: &[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
    part.as_bytes().windows(2).rposition(is_hump).map_or(part, |at| &part[at + 1..])
}
