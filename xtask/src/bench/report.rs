//! Writes the figures of the programs beside llc's.

use super::corpus::FLAVOURS;
use super::measure::{Compilation, Figures};
use super::table::{Quantity, Table};

pub(super) fn compilation(figures: &[Figures]) -> String {
    let of_level = |(index, (level, _)): (usize, (&str, _))| {
        let mut table = Table::new([
            Quantity { headings: &["llc CPU, ms", "mirl"], decimals: 1 },
            Quantity { headings: &["llc CPU, ms", "mirl from text"], decimals: 1 },
            Quantity { headings: &["llc memory, MiB", "mirl"], decimals: 1 },
        ]);
        for program in figures {
            let Compilation { llc, mirl, mirl_from_text } = program.compilations[index];
            let [time, time_from_text] =
                [mirl, mirl_from_text].map(|mirl| [llc, mirl].map(|cost| cost.cpu_seconds * 1e3));
            table
                .add_row(&program.name, [&time, &time_from_text, &[llc.mebibytes, mirl.mebibytes]]);
        }
        format!("## Compiling at -{level}\n\n{}", table.finish())
    };
    FLAVOURS.into_iter().enumerate().map(of_level).collect::<Vec<_>>().join("\n")
}

pub(super) fn quality(figures: &[Figures]) -> String {
    let of_flavour = |(index, title): (usize, &str)| {
        let mut table = Table::new([
            Quantity { headings: &["llc code, bytes", "mirl"], decimals: 0 },
            Quantity { headings: &["llc fuel, millions", "mirl"], decimals: 1 },
            Quantity { headings: &["llc run, ms", "mirl"], decimals: 1 },
        ]);
        for program in figures {
            let both = [program.llc, program.mirl[index]];
            let size = both.map(|it| it.code_bytes);
            let (fuel, time) = (both.map(|it| it.fuel / 1e6), both.map(|it| it.seconds * 1e3));
            table.add_row(&program.name, [&size, &fuel, &time]);
        }
        format!("## {title}\n\n{}", table.finish())
    };
    [
        (1, "The code from optimised IR"),
        (0, "The code from unoptimised IR, against all of clang -O2"),
    ]
    .map(of_flavour)
    .join("\n")
}
