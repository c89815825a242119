//! Writes the figures as Markdown tables, each of which ends in the geometric means of its ratios.

use super::corpus::FLAVOURS;
use super::measure::{Compilation, Figures};

/// One quantity of llc's and of mirl's.
struct Pair {
    llc: f64,
    mirl: f64,
}

/// The headings of llc's figure and of mirl's, and how many decimals they are given.
type Column = (&'static str, usize);

pub(super) fn compilation(figures: &[Figures]) -> String {
    let of_level = |(index, (level, _)): (usize, (&str, _))| {
        let columns = [
            ("llc CPU, ms | mirl", 1),
            ("llc CPU, ms | mirl from text", 1),
            ("llc memory, MiB | mirl", 1),
        ];
        table(&format!("Compiling at -{level}"), columns, figures, |figures| {
            let Compilation { llc, mirl, mirl_from_text } = figures.compilations[index];
            [
                Pair { llc: llc.cpu_seconds * 1e3, mirl: mirl.cpu_seconds * 1e3 },
                Pair { llc: llc.cpu_seconds * 1e3, mirl: mirl_from_text.cpu_seconds * 1e3 },
                Pair { llc: llc.mebibytes, mirl: mirl.mebibytes },
            ]
        })
    };
    FLAVOURS.into_iter().enumerate().map(of_level).collect::<Vec<_>>().join("\n")
}

pub(super) fn quality(figures: &[Figures]) -> String {
    let of_flavour = |(index, title): (usize, &str)| {
        let columns = [
            ("llc code, bytes | mirl", 0),
            ("llc fuel, millions | mirl", 1),
            ("llc run, ms | mirl", 1),
        ];
        table(title, columns, figures, |figures| {
            let (llc, mirl) = (figures.llc, figures.mirl[index]);
            [
                Pair { llc: llc.code_bytes, mirl: mirl.code_bytes },
                Pair { llc: llc.fuel / 1e6, mirl: mirl.fuel / 1e6 },
                Pair { llc: llc.seconds * 1e3, mirl: mirl.seconds * 1e3 },
            ]
        })
    };
    [
        (1, "The code from optimised IR"),
        (0, "The code from unoptimised IR, against all of clang -O2"),
    ]
    .map(of_flavour)
    .join("\n")
}

fn table<const N: usize>(
    title: &str,
    columns: [Column; N],
    figures: &[Figures],
    pairs: impl Fn(&Figures) -> [Pair; N],
) -> String {
    let heads = columns.map(|(name, _)| format!(" {name} | Ratio |")).concat();
    let mut text = format!("## {title}\n\n| Program |{heads}\n|---|{}\n", "--:|".repeat(3 * N));
    let mut logarithms = [0.0; N];
    for program in figures {
        text += &format!("| {} |", program.name);
        for (index, Pair { llc, mirl }) in pairs(program).into_iter().enumerate() {
            let (decimals, ratio) = (columns[index].1, mirl / llc);
            text += &format!(" {llc:.decimals$} | {mirl:.decimals$} | {ratio:.3} |");
            logarithms[index] += ratio.ln();
        }
        text += "\n";
    }
    let means =
        logarithms.map(|sum| format!(" | | **{:.3}** |", (sum / figures.len() as f64).exp()));
    text + "| Geometric mean |" + &means.concat() + "\n"
}
