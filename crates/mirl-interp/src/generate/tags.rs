//! The tags of a program that has exceptions, and the small functions that throw them.

use std::ops::Range;

use mirl_ir::{
    Catch, Convention, Features, Function, FunctionBuilder, Inlining, Item, Module, Signature,
    Symbol, Tag, Target, Type,
};

use super::palette::Palette;
use super::random::Random;

const INLININGS: [Inlining; 4] =
    [Inlining::Never, Inlining::Never, Inlining::Auto, Inlining::Always];

/// A tag, with a function that throws the payload that it is given if its first argument says so, and else returns it.
pub(super) struct Kind {
    pub(super) tag: Symbol,
    pub(super) payload: Vec<Type>,
    pub(super) thrower: Symbol,
    pub(super) signature: Signature,
}

pub(super) struct Tags {
    /// The tags that carry nothing but `i32`s, which are all that a skeleton knows.
    pub(super) plain: Vec<Kind>,
    /// Those whose payloads come from the palette.
    pub(super) rich: Vec<Kind>,
    /// One that carries an `i32` and is forced. Its thrower is `nothrow`.
    pub(super) forced: Option<Kind>,
    /// Whether a handler may get several values, and references.
    pub(super) has_references: bool,
    /// Functions `(choice, number)` that throw the plain tag at `choice - 1` if there is one, and else return numbers.
    pub(super) choosers: Vec<Symbol>,
}

impl Tags {
    pub(super) fn new(
        random: &mut Random,
        module: &mut Module,
        palette: &Palette,
        target: &Target,
    ) -> Self {
        let has_references =
            target.features().contains(Features::MULTIVALUE | Features::REFERENCE_TYPES);
        let counts: &[usize] = if has_references { &[0, 1, 2] } else { &[0, 1, 1] };
        let plain =
            counts.iter().map(|&count| kind(random, module, Tag::new(vec![Type::I32; count])));
        let plain: Vec<Kind> = plain.collect();
        let is_small = |ty: &Type| !ty.is_aggregate() || palette.cells.of(*ty).is_some();
        let rich = random.several(0..if has_references { 4 } else { 1 }, |random| {
            let payload = random.several(1..4, |random| palette.any(random));
            kind(random, module, Tag::new(payload.into_iter().filter(is_small)))
        });
        let forced = random.one_in(3).then(|| {
            let mut tag = Tag::new([Type::I32]);
            tag.forced = true;
            kind(random, module, tag)
        });
        // No two are alike, or they would be merged, and debug info would describe only one.
        let choosers =
            [0..0, 0..1, 1..2, 0..2].map(|it| chooser(random, module, &plain, it)).into();
        Self { plain, rich, forced, has_references, choosers }
    }

    pub(super) fn kinds(&self) -> impl Iterator<Item = &Kind> {
        self.plain.iter().chain(&self.rich).chain(&self.forced)
    }

    /// What a `try` catches, in order. Whether a catch-all takes a forced exception is open, so none gets to one.
    pub(super) fn catches(&self, random: &mut Random, catches_all: bool) -> Vec<Catch> {
        let count = if catches_all { 0..2 } else { 1..4 };
        let mut kinds = random.several(count, |random| random.choose(self.kinds()));
        kinds.push(self.forced.as_ref().filter(|_| catches_all));
        let tags = kinds.into_iter().flatten().map(|kind| Catch::Tag(kind.tag));
        tags.chain(catches_all.then_some(Catch::All)).collect()
    }
}

/// Has `function` promise not to throw.
pub(super) fn promise(module: &mut Module, function: Symbol) {
    if let Item::Function(function) = &mut module.declaration_mut(function).item {
        function.nothrow = true;
    }
}

fn declare(module: &mut Module, stem: &str, item: impl Into<Item>) -> Symbol {
    let name = format!("{stem}{}", module.symbols().len());
    super::declare(module, &name, item)
}

fn kind(random: &mut Random, module: &mut Module, tag: Tag) -> Kind {
    let payload = tag.payload.clone();
    let mut signature = Signature::new([&[Type::I1][..], &payload].concat(), payload.clone());
    signature.convention = random.pick(&[Convention::C, Convention::Fast]);
    let mut function = Function::new(signature.clone());
    (function.inlining, function.nothrow) = (random.pick(&INLININGS), tag.forced);
    let (tag, thrower) = (declare(module, "tag", tag), declare(module, "thrower", function));

    let mut builder = FunctionBuilder::new(module, thrower);
    let params = builder.block_params(builder.entry_block()).to_vec();
    let [throws, returns] = [(); 2].map(|()| builder.create_block());
    builder.brif(params[0], throws, &[], returns, &[]);
    builder.switch_to_block(throws);
    builder.throw(tag, &params[1..]);
    builder.switch_to_block(returns);
    builder.ret(&params[1..]);
    builder.finish().expect("a generated body verifies");
    Kind { tag, payload, thrower, signature }
}

fn chooser(
    random: &mut Random,
    module: &mut Module,
    kinds: &[Kind],
    results: Range<usize>,
) -> Symbol {
    let mut function =
        Function::new(Signature::new([Type::I32; 2], vec![Type::I32; results.len()]));
    function.inlining = random.pick(&INLININGS);
    let draw = module.find("draw").expect("the prelude declares it");
    let symbol = declare(module, "chooser", function);

    let mut builder = FunctionBuilder::new(module, symbol);
    let (entry, returns) = (builder.entry_block(), builder.create_block());
    let (choice, given) = (builder.block_params(entry)[0], builder.block_params(entry)[1]);
    let numbers = [builder.call(draw, &[given])[0], given];
    let mut cases = Vec::new();
    for (case, kind) in (1..).zip(kinds) {
        let throws = builder.create_block();
        builder.switch_to_block(throws);
        builder.throw(kind.tag, &numbers[..kind.payload.len()]);
        cases.push((builder.iconst(Type::I32, case), throws, &[][..]));
    }
    builder.switch_to_block(entry);
    builder.switch(choice, returns, &[], &cases);
    builder.switch_to_block(returns);
    builder.ret(&numbers[results]);
    builder.finish().expect("a generated body verifies");
    symbol
}
