//! Makes the line table, which gives each byte of code a place in the source.

use mirl_dwarf::Function;
use mirl_ir::debug::Location;
use mirl_ir::internal::Origin;

use super::Analysis;
use crate::encode::TracedBlock;

/// The rows so far.
struct Rows<'f> {
    out: &'f mut Function,
    last: Option<Location>,
    /// The location of the last breakpoint.
    last_statement: Option<Location>,
}

impl Rows<'_> {
    /// A breakpoint stands where a line starts or is come back to, unless the code there runs `too_late` for its line.
    fn add(&mut self, offset: u32, location: Location, too_late: bool) {
        let line_of = |location: Location| (location.line, location.file, location.inlined_at);
        let is_new_line = self.last_statement.map(line_of) != Some(line_of(location));
        if is_new_line && !too_late && location.line > 0 {
            self.out.statement(offset, location);
            self.last_statement = Some(location);
        } else if self.last != Some(location) {
            self.out.non_statement(offset, location);
        }
        self.last = Some(location);
    }
}

impl Analysis<'_> {
    pub(super) fn add_lines(&self, out: &mut Function) {
        let mut rows = Rows { out, last: None, last_statement: None };
        for traced in &self.trace.blocks {
            self.add_block(&mut rows, traced);
        }
    }

    fn add_block(&self, rows: &mut Rows<'_>, traced: &TracedBlock) {
        let (body, schedule) = (&self.plan.legal.body, self.plan.schedule);
        let terminator = (traced.steps_end, body.origin(body.terminator(traced.block)), false);
        let steps = schedule.spans[traced.block].all().map(|step| {
            let has_effect =
                schedule.steps[step].instruction().is_some_and(|inst| body.inst(inst).has_effect());
            (self.trace.steps[step], self.sites[step], has_effect)
        });
        let code = steps.chain((traced.steps_end < traced.end).then_some(terminator));

        // The entry starts with the prologue. Any other block must not seem part of the line above it.
        if let Some(mut above) = rows.last.filter(|_| traced.start < traced.end) {
            above.line = 0;
            rows.add(
                traced.start,
                code.clone()
                    .find_map(|(_, site, _)| self.body_info.location(site))
                    .unwrap_or(above),
                false,
            );
        }
        let mut last_effect = Origin::default();
        for (offset, site, has_effect) in code {
            if let Some(location) = self.body_info.location(site) {
                rows.add(offset, location, site.site() < last_effect.site());
            }
            last_effect = if has_effect { site } else { last_effect };
        }
    }
}
