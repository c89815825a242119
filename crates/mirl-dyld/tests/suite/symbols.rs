//! Which definition a name means.

use object::elf::*;

use crate::builder::*;
use crate::{bytes, link, linker, message};

fn defines_x() -> Builder {
    Builder::new(I386).section(".data", &[0; 4]).global("x", 0)
}

fn common_x(size: u64, alignment: u64) -> Vec<u8> {
    Builder::new(I386).common("x", size, alignment).finish()
}

fn uses_x() -> Builder {
    Builder::new(I386).section(".rodata", &[0; 4]).relocate(0, R_386_32, "x", 0)
}

/// The object that holds `x`.
fn owner(files: &[Vec<u8>]) -> String {
    let image = link(files).unwrap();
    let mut sections = image.sections().filter(|section| section.size() > 0);
    sections.find(|section| section.address() == image.symbol("x")).unwrap().object().to_owned()
}

#[test]
fn global_prevails_over_common_and_that_over_weak() {
    let (global, weak) = (|| defines_x().finish(), || defines_x().weak("x").finish());
    assert_eq!(owner(&[weak(), global(), common_x(4, 4)]), "b.o");
    assert_eq!(owner(&[common_x(4, 4), weak(), global()]), "c.o");
    assert_eq!(owner(&[weak(), common_x(4, 4), weak()]), "b.o");
    assert_eq!(owner(&[weak(), weak()]), "a.o");
    assert_eq!(message(link(&[global(), global()])), "b.o: `x` is already defined in a.o");
}

#[test]
fn a_definition_in_a_group_may_be_repeated() {
    let grouped = || defines_x().flags(SHF_ALLOC | SHF_GROUP).finish();
    assert_eq!(owner(&[grouped(), grouped()]), "a.o");
}

#[test]
fn common_symbols_take_the_greatest_size_and_alignment() {
    let files = [common_x(100, 4), common_x(8, 64), common_x(4, 4)];
    let linker = linker(&files).unwrap();
    let kept = linker.sections().iter().filter(|section| section.size() > 0);
    assert_eq!(kept.map(|it| (it.size(), it.align())).collect::<Vec<_>>(), [(100, 64)]);
}

#[test]
fn a_local_symbol_is_seen_only_by_its_object() {
    let files = [uses_x().local("x", 0).finish(), defines_x().finish()];
    assert_eq!(bytes(&link(&files).unwrap(), ".rodata"), little(&[0x10000]));
    let files = [uses_x().local("x", 0).finish(), uses_x().finish()];
    assert_eq!(message(link(&files)), "b.o: .rodata+0x0: `x` is not defined");
}

#[test]
fn a_missing_symbol_can_be_added_later() {
    let files = [uses_x().finish(), defines_x().finish()];
    let mut linker = linker(&files[..1]).unwrap();
    linker.lay_out(0x1000).unwrap();
    assert_eq!(message(linker.resolve(|_| None)), "a.o: .rodata+0x0: `x` is not defined");
    linker.add(mirl_dyld::Object::from_bytes("b.o", &files[1]).unwrap()).unwrap();
    linker.set_address(linker.sections()[1].id(), 0x5000);
    assert_eq!(bytes(&linker.resolve(|_| Some(1)).unwrap(), ".rodata"), little(&[0x5000]));
}

#[test]
fn constructors_are_sorted_by_priority_and_destructors_reversed() {
    let sections = [(".init_array", 1), (".init_array.00200", 2), (".init_array.101", 3)];
    let sections = sections.into_iter().chain([(".fini_array", 4), (".fini_array.101", 5)]);
    let object = sections.fold(Builder::new(MIPS), |it, (name, f)| it.section(name, &big(&[f])));
    let files = [object.finish()];
    let image = link(&files).unwrap();
    assert_eq!((image.constructors(), image.destructors()), (&[3, 2, 1][..], &[4, 5][..]));
}
