//! Byte sizes and numbers, parsed, rounded and printed as Flink and Java do.

pub const KIB: u64 = 1 << 10;
pub const MIB: u64 = 1 << 20;
pub const GIB: u64 = 1 << 30;
pub const TIB: u64 = 1 << 40;
/// Flink counts bytes in a Java `long`.
pub const MAX_BYTES: u64 = i64::MAX as u64;

const UNITS: [(u64, &[&str]); 5] = [
    (TIB, &["t", "tb", "tebibytes"]),
    (GIB, &["g", "gb", "gibibytes"]),
    (MIB, &["m", "mb", "mebibytes"]),
    (KIB, &["k", "kb", "kibibytes"]),
    (1, &["b", "bytes", ""]),
];

/// Java's `String.trim`, which leaves Unicode spaces alone.
pub fn trim(text: &str) -> &str {
    text.trim_matches(|c| c <= ' ')
}

fn split_number(text: &str, in_number: impl Fn(char) -> bool) -> (&str, String) {
    let text = trim(text);
    let (number, unit) = text.split_at(text.find(|c| !in_number(c)).unwrap_or(text.len()));
    (number, trim(unit).to_ascii_lowercase())
}

fn multiplier(unit: &str) -> Option<u64> {
    let (bytes, _) = UNITS.iter().find(|(_, names)| names.contains(&unit))?;
    Some(*bytes)
}

/// A size as Flink reads it: a whole number and a binary unit, or bare bytes.
pub fn parse_size(text: &str) -> Option<u64> {
    let (number, unit) = split_number(text, |c| c.is_ascii_digit());
    let bytes = number.parse::<u64>().ok()?.checked_mul(multiplier(&unit)?)?;
    (bytes <= MAX_BYTES).then_some(bytes)
}

/// A size as people write it, `1.5g` and `4Gi` included, though Flink would refuse it.
pub fn parse_size_leniently(text: &str) -> Option<u64> {
    let (number, unit) = split_number(text, |c| c.is_ascii_digit() || c == '.');
    let unit = unit.strip_suffix("ib").or(unit.strip_suffix('i')).unwrap_or(&unit);
    let bytes = scale(multiplier(unit)?, number.parse().ok()?)?;
    Some(if bytes > 16 * MIB { bytes / MIB * MIB } else { bytes })
}

/// The shortest exact spelling that Flink reads back: `1536m`, `4g`.
pub fn config_size(bytes: u64) -> String {
    let exact = UNITS.iter().find(|(unit, _)| bytes >= *unit && bytes.is_multiple_of(*unit));
    exact.map_or("0".into(), |(unit, names)| format!("{}{}", bytes / unit, names[0]))
}

/// A size for people. Regions are compared with each other, so anything large is in MiB.
pub fn human_size(bytes: u64) -> String {
    if bytes > 0 && bytes < MIB {
        return format!("{} bytes", grouped(bytes));
    }
    let mebibytes = format!("{:.1}", bytes as f64 / MIB as f64);
    format!("{} MiB", mebibytes.trim_end_matches(".0"))
}

/// A count with thousands separators.
pub fn grouped(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

/// A finite number as Java reads it, which allows a type suffix such as `0.4f`.
pub fn parse_decimal<T: std::str::FromStr + Into<f64>>(text: &str) -> Option<f64> {
    let text = trim(text);
    let digits = text.strip_suffix(['f', 'F', 'd', 'D']).unwrap_or(text);
    Some(digits.parse::<T>().ok()?.into()).filter(|number| number.is_finite())
}

/// `bytes × factor`, truncated. Flink multiplies by the factor's shortest decimal spelling and not
/// by its binary value, and the two differ in the last byte.
pub fn scale(bytes: u64, factor: f64) -> Option<u64> {
    let spelled = shortest_spelling(factor.abs());
    let (mantissa, exponent) = spelled.split_once('e')?;
    let digits = mantissa.replace('.', "");
    let exponent = exponent.parse::<i32>().ok()? + 1 - digits.len() as i32;
    let product = u128::from(bytes) * digits.parse::<u128>().ok()?;
    let power = 10u128.checked_pow(exponent.unsigned_abs());
    let scaled = match exponent {
        0.. => product.checked_mul(power?)?,
        _ => power.map_or(0, |power| product / power),
    };
    u64::try_from(scaled).ok().filter(|bytes| *bytes <= MAX_BYTES)
}

/// Of two equally close spellings Java takes the even one, as Rust does only at a fixed precision.
fn shortest_spelling(number: f64) -> String {
    let shortest = format!("{number:e}");
    let mantissa = shortest.split('e').next().unwrap_or_default();
    let decimals = mantissa.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    format!("{number:.decimals$e}")
}

/// Java's `Double.toString`.
pub fn java_double(number: f64) -> String {
    if number == 0.0 || (1e-3..1e7).contains(&number.abs()) {
        return format!("{number:?}");
    }
    let spelled = format!("{number:E}");
    if spelled.contains('.') { spelled } else { spelled.replace('E', ".0E") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_as_flink_reads_them() {
        for text in ["4G", "4 gb", " 4 gibibytes ", "4096m", "4294967296"] {
            assert_eq!(parse_size(text), Some(4 * GIB), "{text}");
        }
        for text in ["1.5g", "4Gi", "4GiB", "-1m", "+1m", "", "m", "8388608t", "4\u{a0}g"] {
            assert_eq!(parse_size(text), None, "{text}");
        }
    }

    #[test]
    fn refused_sizes_are_respelled() {
        let respell = |text| parse_size_leniently(text).map(config_size);
        assert_eq!(respell("1.5g").as_deref(), Some("1536m"));
        assert_eq!(respell("4096Mi").as_deref(), Some("4g"));
        assert_eq!(respell("1.3 GiB").as_deref(), Some("1331m"));
        assert_eq!(respell("lots"), None);
    }

    #[test]
    fn fractions_are_widened_floats_multiplied_as_decimals() {
        assert_eq!(scale(1280 * MIB, f64::from(0.4f32)), Some(536_870_920));
        assert_eq!(scale(1280 * MIB, f64::from(0.1f32)), Some(134_217_730));
        assert_eq!(scale(62 * GIB, f64::from(0.208_057_4f32)), Some(13_850_796_031));
        assert_eq!(scale(MAX_BYTES, 1.5), None);
        assert_eq!(scale(GIB, 1e-45), Some(0));
    }

    #[test]
    fn doubles_are_printed_as_java_prints_them() {
        let printed = [1.0, 0.25, 1e7, 0.00025].map(java_double);
        assert_eq!(printed, ["1.0", "0.25", "1.0E7", "2.5E-4"]);
    }
}
