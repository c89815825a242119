//! Draws how many times faster than llc mirl compiles: a bar for each program and level.

use super::corpus::FLAVOURS;
use super::measure::{Compilation, Figures};

const WIDTH: usize = 720;
/// Where the bars start, and how long the longest is.
const LEFT: usize = 120;
const TOP: usize = 48;
const LONGEST: f64 = 490.0;
const BAR_HEIGHT: usize = 18;
const ROW_HEIGHT: usize = 2 * BAR_HEIGHT + 14;
const COLOURS: [&str; 2] = ["#8fb8de", "#1f5f99"];

fn speed_up(compilation: &Compilation) -> f64 {
    compilation.llc.cpu_seconds / compilation.mirl.cpu_seconds
}

pub(super) fn draw(figures: &[Figures]) -> String {
    let all = figures.iter().flat_map(|program| &program.compilations);
    let scale = LONGEST / all.map(speed_up).fold(1.0, f64::max);
    let height = TOP + figures.len() * ROW_HEIGHT;
    let mut lines = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" font-family="sans-serif" font-size="13">"#
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.to_owned(),
        format!(
            r#"<text x="{LEFT}" y="28" font-weight="bold">How many times faster than llc mirl compiles (CPU time, one thread)</text>"#
        ),
    ];
    for (row, program) in figures.iter().enumerate() {
        let top = TOP + row * ROW_HEIGHT;
        let (x, y) = (LEFT - 10, top + BAR_HEIGHT + 4);
        lines.push(format!(r#"<text x="{x}" y="{y}" text-anchor="end">{}</text>"#, program.name));
        for (index, compilation) in program.compilations.iter().enumerate() {
            lines.push(bar(top + index * BAR_HEIGHT, index, speed_up(compilation), scale));
        }
    }
    lines.join("\n") + "\n</svg>\n"
}

fn bar(top: usize, flavour: usize, times: f64, scale: f64) -> String {
    let (length, colour, level) = ((times * scale) as usize, COLOURS[flavour], FLAVOURS[flavour].0);
    let (x, y) = (LEFT + length + 6, top + BAR_HEIGHT - 5);
    format!(
        r#"<rect x="{LEFT}" y="{top}" width="{length}" height="{BAR_HEIGHT}" fill="{colour}"/><text x="{x}" y="{y}">{times:.1}× at -{level}</text>"#
    )
}
