//! Mutable variables of any type, which the builder turns into block parameters.

use super::writer::Writer;

impl Writer<'_> {
    /// Declares a few variables in the entry, aggregates most often, and gives each its first value.
    pub(super) fn declare_variables(&mut self) {
        for _ in 0..self.random.pick(&[0, 1, 1, 2]) {
            let ty = self.known_type(|ty| ty.is_aggregate()).unwrap_or_else(|| self.any_type());
            let (variable, value) = (self.builder.declare_var(ty), self.value(ty));
            self.builder.def_var(variable, value);
            self.variables.push((variable, ty));
        }
    }

    /// Reads some of the variables, and then writes some.
    pub(super) fn use_variables(&mut self) {
        for (variable, _) in self.variables.clone() {
            if self.random.one_in(2) {
                let value = self.builder.use_var(variable);
                self.produce(value);
            }
        }
        for (variable, ty) in self.variables.clone() {
            if self.random.one_in(3) {
                let value = self.value(ty);
                self.builder.def_var(variable, value);
            }
        }
    }
}
