//! Makes random programs whose every result is determined: they verify, they end, and they never
//! observe an arbitrary value, an address or the payload of a computed NaN.
//!
//! A program exports `run(row: i32) -> i64`. The row picks one of several sets of inputs, which the
//! compiler cannot know, and the result is a checksum of all that was computed. State lasts from one
//! call to the next.

mod answers;
mod calls;
mod checksum;
mod constants;
mod exceptions;
mod flow;
mod guards;
mod idioms;
mod inputs;
mod loops;
mod memory;
mod operations;
mod palette;
mod plan;
mod random;
mod skeleton;
mod tags;
mod themes;
mod variables;
mod writer;

use mirl_ir::{
    Data, Declaration, Features, Global, Initializer, Item, Linkage, Module, Opcode, Symbol,
    Target, Threading, Type,
};

pub use self::answers::{Answers, answers};
use self::calls::Callee;
use self::inputs::Inputs;
use self::memory::{REGION_ALIGN, REGION_BYTES};
use self::palette::Palette;
use self::random::Random;
use self::tags::Tags;
pub use self::themes::Theme;
use self::writer::Writer;

/// The name of the exported function.
pub const ENTRY: &str = "run";
/// The entry takes a number below this.
pub const ROWS: u64 = 8;
/// Stack enough for any program, whose frames are largest without optimisation.
pub const STACK_BYTES: u64 = 1 << 20;

/// What every program has. `@digest` adds a region of memory to the checksum. `@draw` adds a number, and gives a
/// small one that depends on the checksum.
const PRELUDE: &str = "mirl 1
var @sum: i64 = 0
var @row: ptr = null
var @turns: i32 = 0
data @inputs readonly align 16 = []
func @digest(%region: ptr, %size: i32) {
entry:
  %first = var.get @sum
  br loop(%first, 0)
loop(%sum: i64, %offset: i32):
  %at = ptr.add %region, %offset
  %word = load i64 %at
  %turned = rotl %sum, 7
  %mixed = add %turned, %word
  %next = add %offset, 8
  %is_done = icmp.eq %next, %size
  br_if %is_done, exit, loop(%mixed, %next)
exit:
  var.set @sum, %mixed
  ret
}
func @draw(%seen: i32) -> i32 inline never {
  %old = var.get @sum
  %word = zext %seen to i64
  %mixed = xor %old, %word
  %scaled = mul %mixed, 0x2545f4914f6cdd1d
  %new = add %scaled, 1
  var.set @sum, %new
  %high = lshr %new, 40
  %bits = trunc %high to i32
  %number = urem %bits, 5
  ret %number
}
func @draw_two(%seen: i32) -> (i32, i32) inline never {
  %first = call @draw(%seen)
  %second = call @draw(0)
  ret %first, %second
}
";

/// A random program.
#[derive(Debug)]
pub struct Program {
    /// The verified module.
    pub module: Module,
    /// Whether its code may call the C library, which the module does not declare.
    pub needs_library: bool,
}

/// The program that `seed` stands for. It keeps to what `target` allows of atomics and tail calls.
/// It has exceptions if the target allows them and the seed is odd, and lets none out.
pub fn generate(seed: u64, target: &Target) -> Program {
    let mut random = Random::new(seed);
    let mut module = Module::parse(PRELUDE).expect("the prelude parses");
    let mut world = World::new(&mut random, &mut module, target);
    if seed % 2 == 1 && target.features().contains(Features::EXCEPTION_HANDLING) {
        world.tags = Some(Tags::new(&mut random, &mut module, &world.palette, target));
        let silent = [world.digest].into_iter().chain(world.draws).filter(|_| random.one_in(3));
        silent.for_each(|function| tags::promise(&mut module, function));
    }
    let mut inputs = Inputs::default();
    for position in 0..world.callees.len() {
        Writer::function(&mut module, &world, &mut random, &mut inputs, position);
    }
    let skeletons = skeleton::write_all(&mut module, &world, &mut random);
    Writer::entry(&mut module, &world, &mut random, &mut inputs, &skeletons);
    if let Item::Data(data) = &mut module.declaration_mut(world.inputs).item {
        data.initializer = inputs.into_initializer();
    }
    Program { module, needs_library: world.palette.has_library }
}

/// What is settled before any body is written.
struct World<'a> {
    target: &'a Target,
    palette: Palette,
    /// Whether operations that can trap sometimes go unguarded.
    is_risky: bool,
    favourites: Vec<Opcode>,
    /// How many of every eight new operands are constants, not inputs.
    constants_in_eight: u64,
    /// Whether regions are mostly reached at constant offsets, so that slots can become values.
    has_plain_addresses: bool,
    callees: Vec<Callee>,
    /// Data that holds the address of each callee that has an alias.
    table: Symbol,
    regions: [Symbol; 2],
    variables: [(Symbol, Type); 3],
    sum: Symbol,
    /// The global that points to the present row of `inputs`.
    row: Symbol,
    inputs: Symbol,
    digest: Symbol,
    /// The global that counts the turns of a skeleton down.
    turns: Symbol,
    draws: [Symbol; 3],
    tags: Option<Tags>,
}

impl<'a> World<'a> {
    fn new(random: &mut Random, module: &mut Module, target: &'a Target) -> Self {
        let palette = Palette::new(random, module.types_mut(), target);
        let callees = calls::declare(random, module, &palette);
        let mut addresses = Initializer::new();
        for callee in &callees {
            match callee.alias {
                Some(_) => addresses.address(callee.symbol, 0),
                None => addresses.zeros((target.pointer_bits() / 8).into()),
            };
        }
        let [sum, row, inputs, digest, turns, draw, draw_two] =
            ["sum", "row", "inputs", "digest", "turns", "draw", "draw_two"]
                .map(|name| module.find(name).expect("the prelude declares it"));
        let allows_thread_locals = matches!(
            target.threading(),
            Threading::Single | Threading::Threaded { thread_locals: true }
        );
        Self {
            target,
            palette,
            is_risky: random.one_in(6),
            favourites: operations::favourites(random),
            constants_in_eight: random.pick(&[2, 3, 3, 5, 7]),
            has_plain_addresses: random.one_in(3),
            callees,
            table: declare(module, "table", Data::new(addresses, target.pointer_bits() / 8)),
            regions: ["left", "right"]
                .map(|name| declare_region(random, module, name, allows_thread_locals)),
            variables: ["x", "y", "z"].map(|name| declare_variable(random, module, name)),
            sum,
            row,
            inputs,
            digest,
            turns,
            draws: [draw, draw, draw_two],
            tags: None,
        }
    }
}

fn declare(module: &mut Module, name: &str, item: impl Into<Item>) -> Symbol {
    module.declare(name, Declaration::new(item, Linkage::Local)).expect("the name is new")
}

fn declare_region(
    random: &mut Random,
    module: &mut Module,
    name: &str,
    allows_thread_locals: bool,
) -> Symbol {
    let zeros = random.pick(&[0, 0, 24, REGION_BYTES]);
    let bytes: Vec<_> = (zeros..REGION_BYTES).map(|_| random.word() as u8).collect();
    let mut contents = Initializer::new();
    contents.zeros(zeros).bytes(&bytes);
    let mut region = Data::new(contents, REGION_ALIGN);
    region.thread_local = random.one_in(4) && allows_thread_locals;
    declare(module, name, region)
}

fn declare_variable(random: &mut Random, module: &mut Module, name: &str) -> (Symbol, Type) {
    let ty = random.pick(&[Type::I32, Type::I64, Type::F32, Type::F64, Type::PTR]);
    let mut variable = Global::new(ty);
    variable.initial = random.word() >> 32;
    (declare(module, name, variable), ty)
}
