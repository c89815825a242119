//! A Markdown table that compares mirl with another compiler, and ends in the geometric means of its ratios.

/// The columns of one quantity: a figure for each compiler, and the ratio of the last to the one before it.
pub(crate) struct Quantity {
    /// The last is mirl's.
    pub(crate) headings: &'static [&'static str],
    pub(crate) decimals: usize,
}

pub(crate) struct Table<const N: usize> {
    quantities: [Quantity; N],
    text: String,
    rows: usize,
    /// For each quantity, the sum of the logarithms of its ratios.
    logarithms: [f64; N],
}

impl<const N: usize> Table<N> {
    pub(crate) fn new(quantities: [Quantity; N]) -> Self {
        let headings = quantities.iter().flat_map(|it| it.headings.iter().chain(&["Ratio"]));
        let headings: Vec<&str> = headings.copied().collect();
        let text = format!(
            "| Program | {} |\n|---|{}\n",
            headings.join(" | "),
            "--:|".repeat(headings.len())
        );
        Self { quantities, text, rows: 0, logarithms: [0.0; N] }
    }

    /// `figures` has one for each heading.
    pub(crate) fn add_row(&mut self, program: &str, figures: [&[f64]; N]) {
        self.text += &format!("| {program} |");
        for (index, figures) in figures.into_iter().enumerate() {
            let decimals = self.quantities[index].decimals;
            let [.., theirs, ours] = figures else { panic!("a ratio needs two figures") };
            self.text.extend(figures.iter().map(|figure| format!(" {figure:.decimals$} |")));
            self.text += &format!(" {:.3} |", ours / theirs);
            self.logarithms[index] += (ours / theirs).ln();
        }
        self.text.push('\n');
        self.rows += 1;
    }

    /// One row has no need of means.
    pub(crate) fn finish(mut self) -> String {
        if self.rows > 1 {
            self.text += "| Geometric mean |";
            for (quantity, sum) in self.quantities.iter().zip(self.logarithms) {
                self.text += &" |".repeat(quantity.headings.len());
                self.text += &format!(" **{:.3}** |", (sum / self.rows as f64).exp());
            }
            self.text.push('\n');
        }
        self.text
    }
}
