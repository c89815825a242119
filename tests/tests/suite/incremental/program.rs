//! A program that random edits change, in every way on which the code of another function may depend.

use std::fmt::Write;

use fastrand::Rng;

/// Each item's text takes this many bytes, so that an edit moves no other, and their bodies stay equal.
const ITEM_BYTES: usize = 1500;
const CALLS: usize = 3;

/// `@look` reads `@number` only once it has inlined `@lookup`, and none of the three names it.
const LOOKUP: &str = "func @lookup(%i: i32) -> i32 inline always {
  %at = ptr.add @numbers, %i
  %where = load ptr %at
  %number = load i32 %where
  ret %number
}
func @pass_on(%i: i32) -> i32 inline always {
  %number = call @lookup(%i)
  ret %number
}
export func @look() -> i32 {
  %number = call @pass_on(0)
  ret %number
}";

/// For constant-time code its `select` is masked, and its product stays in the loop.
const PICK: &str = "func @pick(%c: i1, %x: i32) -> i32 inline never {
entry:
  br again(0)
again(%turn: i32):
  %square = mul %x, %x
  %next = add %turn, %square
  %is_done = icmp.ugt %next, 1000
  br_if %is_done, done, again(%next)
done:
  %picked = select %c, %next, 9
  %low = trunc %picked to i8
  %wide = sext %low to i32
  ret %wide
}";

#[derive(Clone, Default)]
struct Function {
    /// Others refer to it by this number, whatever its position.
    name: usize,
    linkage: &'static str,
    attributes: &'static str,
    extension: &'static str,
    convention: &'static str,
    constant: i32,
    callees: Vec<usize>,
    /// A function whose address it takes.
    taken: Option<usize>,
    /// Whether it calls through `@table`, and whether through `@other_name`.
    calls_table: bool,
    calls_alias: bool,
    writes: bool,
    throws: bool,
    /// What its first call catches, if anything.
    catches: &'static str,
    promise: &'static str,
    is_large: bool,
    is_broken: bool,
}

pub(super) struct Program {
    rng: Rng,
    /// The kinds of edit that are still to come, before any comes again.
    deck: Vec<&'static str>,
    states_variables: bool,
    functions: Vec<Function>,
    next_name: usize,
    number: i32,
    is_readonly: bool,
    /// The position of the leaf that `@table` holds, and of the one that `@other_name` stands for.
    leaves: [usize; 2],
    leaf_extension: &'static str,
    second_field: &'static str,
    variable_size: u32,
    is_constant_time: bool,
    has_sign_ext: bool,
    is_forced: bool,
}

impl Program {
    pub(super) fn new(seed: u64, states_variables: bool) -> Self {
        let mut program = Self {
            rng: Rng::with_seed(seed),
            deck: Vec::new(),
            states_variables,
            functions: Vec::new(),
            next_name: 0,
            number: 7,
            is_readonly: true,
            leaves: [0, 1],
            leaf_extension: "sext",
            second_field: "i32",
            variable_size: 4,
            is_constant_time: false,
            has_sign_ext: false,
            is_forced: false,
        };
        (0..8).for_each(|_| program.add_function());
        program
    }

    fn add_function(&mut self) {
        let callees = (0..self.rng.usize(..CALLS)).map(|_| self.rng.usize(..=self.next_name));
        let callees = callees.collect();
        self.functions.push(Function {
            name: self.next_name,
            linkage: if self.rng.bool() { "export" } else { "" },
            extension: "sext",
            constant: self.rng.i32(1..9),
            callees,
            calls_table: self.rng.u8(..4) == 0,
            calls_alias: self.rng.u8(..4) == 0,
            is_large: self.rng.bool(),
            throws: self.rng.u8(..4) == 0,
            catches: self.rng.choice(["", "", "@error", "all"]).unwrap(),
            ..Function::default()
        });
        self.next_name += 1;
    }

    /// Makes one edit, and says what it was.
    pub(super) fn edit(&mut self) -> &'static str {
        self.functions.iter_mut().for_each(|function| function.is_broken = false);
        let (rng, count) = (&mut self.rng, self.functions.len());
        let (position, other) = (rng.usize(..count), rng.usize(..self.next_name));
        let function = &mut self.functions[position];
        let flip = |now: &'static str, [a, b]: [&'static str; 2]| if now == a { b } else { a };
        macro_rules! edits {
            ($($what:literal => $change:expr,)*) => {{
                if self.deck.is_empty() {
                    self.deck.extend([$($what),*]);
                    rng.shuffle(&mut self.deck);
                }
                match self.deck.pop().unwrap() {
                    $($what => { $change; $what })*
                    _ => unreachable!(),
                }
            }};
        }
        edits! {
            "nothing" => {},
            "a constant" => function.constant += 1,
            "a new call" => if function.callees.len() < CALLS { function.callees.push(other) },
            "a call less" => function.callees.pop(),
            "an address" => function.taken = function.taken.xor(Some(other)),
            "a call through data" => function.calls_table ^= true,
            "a store" => function.writes ^= true,
            "a throw" => function.throws ^= true,
            "a handler" => function.catches = flip(function.catches, ["@error", "all"]),
            "a promise not to throw" => function.promise = flip(function.promise, ["nothrow", ""]),
            "whether a tag is forced" => self.is_forced ^= true,
            "the size" => function.is_large ^= true,
            "a mistake" => function.is_broken = true,
            "a new function" => self.add_function(),
            "a function less" => if count > 4 { self.functions.remove(position); },
            "the last function less" => if count > 4 { self.functions.pop(); },
            "an extension" => function.extension = flip(function.extension, ["sext", "zext"]),
            "a convention" => function.convention = flip(function.convention, ["", "fast"]),
            "a linkage" => function.linkage = rng.choice(["", "export", "weak", "shared"]).unwrap(),
            "an attribute" => function.attributes = rng
                .choice(["", "inline never", "inline always", "call_warning \"old\""])
                .unwrap(),
            "data" => self.number += 1,
            "whether data is constant" => self.is_readonly ^= true,
            "what data or an alias names" => self.leaves[other % 2] ^= 1,
            "what data leads to" => self.leaf_extension = flip(self.leaf_extension, ["sext", "zext"]),
            "a type" => self.second_field = flip(self.second_field, ["i32", "i64"]),
            "the size of a variable" => self.variable_size ^= 4 ^ 8,
            "constant time" => self.is_constant_time ^= true,
            "a feature" => self.has_sign_ext ^= true,
        }
    }

    pub(super) fn text(&self) -> String {
        let Self { number, leaves: [held, aliased], leaf_extension, second_field, .. } = self;
        let readonly = if self.is_readonly { "readonly" } else { "" };
        let secrets = if self.is_constant_time { "constant_time [0]" } else { "" };
        let sign_ext = if self.has_sign_ext { ", \"sign-ext\"" } else { "" };
        let mut items = vec![
            format!(
                "mirl 1\nfeatures [\"exception-handling\", \"multivalue\"{sign_ext}]\n\
                 type $pair = struct {{ i32, {second_field} }}"
            ),
            format!("data @number {readonly} align 4 = [i32 {number}]"),
            "data @numbers readonly align 4 = [@number]".to_owned(),
            format!("data @table readonly align 4 = [@leaf{held}]"),
            format!("alias @other_name = @leaf{aliased}"),
            "export data @sink align 4 = [i32 0]".to_owned(),
            "func @leaf0(%x: i8 sext) -> i32 {\n%y = sext %x to i32\nret %y\n}".to_owned(),
            format!("func @leaf1(%x: i8 {leaf_extension}) -> i32 {{\nstore @sink, %x\nret 3\n}}"),
            format!("tag @error(i32) {}", if self.is_forced { "forced" } else { "" }),
            LOOKUP.to_owned(),
            PICK.to_owned(),
            format!(
                "export func @hide(%c: i1, %x: i32) -> i32 {secrets} {{\n\
                 %y = call @pick(%c, %x)\nret %y\n}}"
            ),
        ];
        if self.states_variables {
            items.push(format!(
                "!file = debug.file \"a.src\"\n!int = debug.base \"int\" signed {}\n\
                 !scope = debug.function \"f\" !file 1\n!x = debug.local \"x\" !int !scope 1",
                self.variable_size
            ));
        }
        items.extend(self.functions.iter().map(|function| self.function_text(function)));
        items.iter().map(|item| format!("{item:ITEM_BYTES$}\n")).collect()
    }

    fn function_text(&self, function: &Function) -> String {
        let Function { name, linkage, attributes, extension, convention, constant, .. } = function;
        let exists = |name: &&usize| self.functions.iter().any(|other| other.name == **name);
        let mut text = format!(
            "{linkage} func @f{name}(%p0: $pair, %n: i8 {extension}, %i: i32) -> $pair \
             {convention} {attributes} {} {{\nentry:\n",
            function.promise
        );
        let mut line = |line: &str| _ = writeln!(text, "{line}");
        if self.states_variables {
            line(&format!("debug.at !scope {}\ndebug.value !x, %i", name + 2));
        }
        line("%before = load i32 @sink");
        let mut last = 0;
        for callee in function.callees.iter().filter(exists) {
            line(&match function.catches {
                catch if last == 0 && !catch.is_empty() => format!(
                    "%got = invoke @f{callee}(%p0, %n, 0), on(%got) [{catch}: on(%p0)]\non(%p1: $pair):"
                ),
                _ => format!("%p{} = call @f{callee}(%p{last}, %n, 0)", last + 1),
            });
            last += 1;
        }
        line(if name % 2 == 0 { "%number = load i32 @number" } else { "%number = mul %i, 3" });
        line(match (function.calls_table, function.calls_alias) {
            (true, _) => "%to = load ptr @table\n%leaf = call_indirect %to(%n) : (i8 sext) -> i32",
            (false, true) => "%leaf = call @other_name(%n)",
            (false, false) => "%leaf = sext %n to i32",
        });
        line("%after = load i32 @sink\n%both = add %before, %after\n%more = add %both, %leaf");
        line(&format!("%sum = add %more, %number\n%v0 = mul %sum, {constant}"));
        let rounds = if function.is_large { 6 } else { 0 };
        (0..rounds).for_each(|it| line(&format!("%v{} = rotl %v{it}, %v{it}", it + 1)));
        if let Some(taken) = function.taken.as_ref().filter(exists) {
            line(&format!("store @sink, @f{taken}"));
        }
        if function.writes {
            line("store @sink, %sum");
        }
        if function.throws {
            line(
                "%fails = icmp.eq %sum, 9\nbr_if %fails, bad, good\nbad:\nthrow @error(%i)\ngood:",
            );
        }
        line(&format!("%result = insert %p{last}, 0, %v{rounds}"));
        line(if function.is_broken { "ret %sum\n}" } else { "ret %result\n}" });
        text
    }
}
