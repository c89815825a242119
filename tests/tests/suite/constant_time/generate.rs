//! Random programs that mean to keep secrets apart from what steers them, and now and then fail to.
//!
//! Variables 0 to 2 and the first 16 bytes at `%p` are meant to be secret, and the rest public.

use fastrand::Rng;

/// One choice in so many ignores that.
const SLIP: u32 = 60;

struct Writer {
    rng: Rng,
    text: String,
    names: u32,
    /// The counters of the open loops. Each stays below 4.
    counters: Vec<String>,
    may_call: bool,
    has_exceptions: bool,
}

pub(super) fn program(seed: u64) -> String {
    let mut writer = Writer {
        rng: Rng::with_seed(seed),
        text: "mirl 1\n".to_owned(),
        names: 0,
        counters: Vec::new(),
        may_call: false,
        has_exceptions: seed % 3 == 2,
    };
    if writer.has_exceptions {
        writer.line("features [\"exception-handling\", \"multivalue\"]\ntag @error(i32, i32)");
    }
    writer.function("func @helper(%n: i32, %s: i32, %p: ptr) -> i32");
    writer.may_call = true;
    writer
        .function("export func @f(%n: i32, %s: i32, %p: ptr) -> i32 constant_time [1, *2[0..16]]");
    writer.text
}

impl Writer {
    fn line(&mut self, text: &str) {
        self.text += &format!("{text}\n");
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn value(&mut self, text: &str) -> String {
        let name = self.fresh("%t");
        self.line(&format!("  {name} = {text}"));
        name
    }

    fn function(&mut self, head: &str) {
        self.line(&format!("{head} {{\n  %own = slot i32, count 8"));
        (0..6).for_each(|variable| self.line(&format!("  %v{variable} = slot i32")));
        (0..6).for_each(|variable| {
            self.line(&format!("  store %v{variable}, {}", if variable < 3 { "%s" } else { "%n" }))
        });
        self.line("  mem.copy %own, %p, i32 32");
        self.statements(2);
        let [a, b, c] = [self.operand(true), self.operand(true), self.value("load i32 %p")];
        let sum = self.value(&format!("add {a}, {b}"));
        let result = self.value(&format!("xor {sum}, {c}"));
        self.line(&format!("  ret {result}\n}}"));
    }

    fn slips(&mut self, is_secret: bool) -> bool {
        is_secret != (self.rng.u32(..SLIP) == 0)
    }

    fn variable(&mut self, is_secret: bool) -> String {
        format!("%v{}", self.rng.u32(..3) + if self.slips(is_secret) { 0 } else { 3 })
    }

    fn operand(&mut self, may_be_secret: bool) -> String {
        let is_secret = may_be_secret && self.rng.u32(..4) > 0;
        let place =
            if self.rng.u32(..3) == 0 { self.address(is_secret) } else { self.variable(is_secret) };
        self.value(&format!("load i32 {place}"))
    }

    /// The first of four words.
    fn array(&mut self, is_secret: bool) -> String {
        let (object, offset) =
            (["%p", "%own"][self.rng.usize(..2)], if self.slips(is_secret) { 0 } else { 16 });
        self.value(&format!("ptr.add nowrap {object}, {offset}"))
    }

    fn address(&mut self, is_secret: bool) -> String {
        let (array, variable) = (self.array(is_secret), self.variable(false));
        let number = self.value(&format!("load i32 {variable}"));
        let index = match (self.rng.u32(..4), self.rng.choice(self.counters.clone())) {
            (0, Some(counter)) => counter,
            (1, _) => self.value(&format!("umin {number}, 3")),
            (2, _) => self.value(&format!("lshr {number}, 30")),
            _ => self.value(&format!("and {number}, 3")),
        };
        let offset = self.value(&format!("shl {index}, 2"));
        self.value(&format!("ptr.add nowrap {array}, {offset}"))
    }

    fn expression(&mut self, is_secret: bool) -> String {
        let (a, b) = (self.operand(is_secret), self.operand(is_secret));
        let opcode = self
            .rng
            .choice(["add", "xor", "mul", "shl", "ashr", "rotl", "umin", "smax", "usub.sat"])
            .unwrap();
        match self.rng.u32(..6) {
            0 => {
                let (other, test) =
                    (self.operand(is_secret), self.value(&format!("icmp.slt {a}, {b}")));
                self.value(&format!("select {test}, {a}, {other}"))
            }
            1 => {
                let ty = self.rng.choice(["i64", "i128", "i200"]).unwrap();
                let [a, b] = [a, b].map(|narrow| self.value(&format!("sext {narrow} to {ty}")));
                let wide = self.value(&format!("{opcode} {a}, {b}"));
                let high = self.value(&format!("lshr {wide}, 20"));
                self.value(&format!("trunc {high} to i32"))
            }
            2 => {
                let (dividend, odd) = (self.operand(false), self.operand(false));
                let divisor = self.value(&format!("or {odd}, 1"));
                self.value(&format!("udiv {dividend}, {divisor}"))
            }
            _ => self.value(&format!("{opcode} {a}, {b}")),
        }
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.rng.u32(2..5) {
            let is_secret = self.rng.bool();
            match self.rng.u32(..9) {
                0 if depth > 0 => self.choice(depth - 1),
                1 | 2 if depth > 0 => self.repetition(depth - 1),
                5 if self.has_exceptions && self.may_call => self.protected_call(),
                5 if self.has_exceptions => self.throw(),
                3 if self.may_call && self.has_exceptions => self.protected_call(),
                3 if self.may_call => {
                    let (n, s, object) = (
                        self.operand(false),
                        self.operand(true),
                        ["%p", "%own"][self.rng.usize(..2)],
                    );
                    let (result, place) = (
                        self.value(&format!("call @helper({n}, {s}, {object})")),
                        self.variable(true),
                    );
                    self.line(&format!("  store {place}, {result}"));
                }
                4 => {
                    let (to, from, number) =
                        (self.array(is_secret), self.array(is_secret), self.operand(false));
                    let length = if self.rng.bool() {
                        "i32 12".to_owned()
                    } else {
                        self.value(&format!("and {number}, 15"))
                    };
                    self.line(&format!("  mem.move {to}, {from}, {length}"));
                }
                kind => {
                    let value = self.expression(is_secret);
                    let place =
                        if kind < 7 { self.address(is_secret) } else { self.variable(is_secret) };
                    self.line(&format!("  store {place}, {value}"));
                }
            }
        }
    }

    /// Throws a public value and a secret one, for some public inputs.
    fn throw(&mut self) {
        let ([number, public, secret], label) =
            ([false, false, true].map(|is_secret| self.operand(is_secret)), self.fresh("throw"));
        let test = self.value(&format!("icmp.ugt {number}, 5"));
        self.line(&format!("  br_if {test}, {label}, {label}.end\n{label}:"));
        self.line(&format!("  throw @error({public}, {secret})\n{label}.end:"));
    }

    fn protected_call(&mut self) {
        let ([n, s], label) =
            ([false, true].map(|is_secret| self.operand(is_secret)), self.fresh("on"));
        let object = ["%p", "%own"][self.rng.usize(..2)];
        self.line(&format!(
            "  %{label} = invoke @helper({n}, {s}, {object}), {label}({n}, %{label}) \
             [@error: {label}(payload 0, payload 1)]\n{label}(%{label}.0: i32, %{label}.1: i32):"
        ));
        for position in 0..2 {
            let place = self.variable(position == 1);
            self.line(&format!("  store {place}, %{label}.{position}"));
        }
    }

    fn choice(&mut self, depth: u32) {
        let (number, bound, label) = (self.operand(false), self.rng.u32(..20), self.fresh("arm"));
        let test = self.value(&format!("icmp.ult {number}, {bound}"));
        self.line(&format!("  br_if {test}, {label}, {label}.end\n{label}:"));
        self.statements(depth);
        self.line(&format!("  br {label}.end\n{label}.end:"));
    }

    /// Its test has each of the forms that compilers leave.
    fn repetition(&mut self, depth: u32) {
        let (label, number) = (self.fresh("turn"), self.operand(false));
        let few = self.value(&format!("and {number}, 3"));
        let limit =
            if self.rng.bool() { "4".to_owned() } else { self.value(&format!("add {few}, 1")) };
        self.line(&format!("  br {label}(i32 0)\n{label}(%{label}: i32):"));
        self.counters.push(format!("%{label}"));
        self.statements(depth);
        self.counters.pop();
        let next = self.value(&format!("add %{label}, 1"));
        let test = [
            format!("icmp.ne {next}, {limit}"),
            format!("icmp.slt {next}, {limit}"),
            format!("icmp.ult %{label}, {few}"),
        ];
        let test = self.rng.choice(test).map(|test| self.value(&test)).unwrap();
        self.line(&format!("  br_if {test}, {label}({next}), {label}.end\n{label}.end:"));
    }
}
