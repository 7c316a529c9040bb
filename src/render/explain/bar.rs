//! The whole process as one proportional bar. Each area has its own fill, so it needs no colour.

use anstyle::{AnsiColor, Style};

use super::{WIDTH, tree::Row};
use crate::render::style::paint;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Area {
    Heap,
    Managed,
    Direct,
    Metaspace,
    Overhead,
}

impl Area {
    fn look(self) -> (&'static str, AnsiColor) {
        match self {
            Area::Heap => ("█", AnsiColor::Green),
            Area::Managed => ("▓", AnsiColor::Blue),
            Area::Direct => ("▒", AnsiColor::Yellow),
            Area::Metaspace => ("▚", AnsiColor::Magenta),
            Area::Overhead => ("░", AnsiColor::Cyan),
        }
    }

    pub fn style(self) -> Style {
        self.look().1.on_default()
    }

    pub fn fill(self, cells: usize) -> String {
        paint(self.style(), self.look().0.repeat(cells))
    }
}

/// The bar, and under each area the last word of its name that fits.
pub fn text(rows: &[Row]) -> String {
    let areas: Vec<_> = rows.iter().filter_map(|row| Some((row.area?, row))).collect();
    let sizes: Vec<_> = areas.iter().map(|(_, row)| row.bytes).collect();
    let (mut bar, mut labels, mut gap) = (String::new(), String::new(), 0);
    for (index, ((area, row), cells)) in areas.iter().zip(share_out(&sizes, WIDTH)).enumerate() {
        bar += &area.fill(cells);
        let name = row.name.trim_end_matches(" memory").trim_start_matches("JVM ");
        let room = if index + 1 == areas.len() { cells } else { cells.saturating_sub(1) };
        if name.len() <= room {
            labels += &(" ".repeat(gap) + &paint(area.style(), name));
            gap = cells - name.len();
        } else {
            gap += cells;
        }
    }
    format!("{bar}\n{labels}\n")
}

/// Cells in proportion to the sizes, `width` in all, and at least one for any size above zero.
fn share_out(sizes: &[u64], width: usize) -> Vec<usize> {
    let total: f64 = sizes.iter().map(|size| *size as f64).sum();
    let mut cells: Vec<usize> = sizes.iter().map(|size| usize::from(*size > 0)).collect();
    while total > 0.0 && cells.iter().sum::<usize>() < width {
        let owed =
            |index: &usize| sizes[*index] as f64 / total * width as f64 - cells[*index] as f64;
        let most_owed = (0..sizes.len()).max_by(|a, b| owed(a).total_cmp(&owed(b)));
        cells[most_owed.unwrap_or_default()] += 1;
    }
    cells
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_areas_stay_visible_and_empty_ones_do_not() {
        assert_eq!(share_out(&[600, 0, 399, 1], 10), [6, 0, 3, 1]);
        assert_eq!(share_out(&[1, 1, 2], 100), [25, 25, 50]);
        assert_eq!(share_out(&[0, 0], 100), [0, 0]);
    }
}
