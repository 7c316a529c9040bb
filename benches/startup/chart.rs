//! The start-up times as a bar chart.

use crate::jvm::{CASES, Results};

const LABELS: f64 = 135.0;
const PANEL: f64 = 200.0;
const ROW: f64 = 34.0;
const SIDES: [(&str, &str); 2] = [("stock scripts", "#9aa4af"), ("flink-launcher", "#1f6feb")];

/// A panel for each kind of start, all on one scale.
pub fn svg(groups: &[(String, Results)]) -> String {
    let cases = &CASES[..4];
    let all = groups.iter().flat_map(|(_, results)| results.times[..cases.len()].iter().flatten());
    let scale = (PANEL - 50.0) / all.filter_map(|samples| samples.median()).fold(0.0, f64::max);
    let (width, height) = (LABELS + PANEL * cases.len() as f64, 66.0 + ROW * groups.len() as f64);
    let text =
        |x: f64, y: f64, text: &str| format!("<text x=\"{x:.0}\" y=\"{y:.0}\">{text}</text>\n");
    let bar = |x: f64, y: f64, length: f64, colour: &str, label: &str| {
        format!(
            "<rect x=\"{x:.0}\" y=\"{y:.0}\" width=\"{length:.0}\" height=\"12\" fill=\"{colour}\"/>"
        ) + &text(x + length + 4.0, y + 10.0, label)
    };
    let mut body = String::new();
    for (column, case) in cases.iter().enumerate() {
        let x = LABELS + PANEL * column as f64;
        body += &text(x, 20.0, &format!("<tspan font-weight=\"bold\">{case}</tspan>"));
        body.extend(
            SIDES.get(column).map(|(name, colour)| bar(x, height - 24.0, 12.0, colour, name)),
        );
        for (row, (name, results)) in groups.iter().enumerate() {
            let y = 32.0 + ROW * row as f64;
            body.extend((column == 0).then(|| text(8.0, y + 17.0, name)));
            for (side, samples) in results.times[column].iter().enumerate() {
                let (length, label) = samples
                    .median()
                    .map_or((0.0, "fails".into()), |s| (s * scale, format!("{s:.2} s")));
                body += &bar(x, y + 14.0 * side as f64, length, SIDES[side].1, &label);
            }
        }
    }
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" font-family=\"sans-serif\" font-size=\"12\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{body}</svg>\n"
    )
}
