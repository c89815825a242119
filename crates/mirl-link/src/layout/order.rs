//! Orders types and globals, each of which must come after those that it names.
//!
//! Cost: a sort, and one visit of each dependency.

use std::cmp::Reverse;

use cranelift_entity::{EntityRef, EntitySet};
use mirl_object::ConstOp;

use crate::error::LinkError;
use crate::live::Live;
use crate::program::{GlobalId, GlobalSource, Program, TypeId};

/// The live types with all that they name, in whole recursion groups. Unless all are plain and the module is an
/// ordinary one, the groups with the most uses for their size come as early as they can.
pub(super) fn types(program: &Program<'_>, live: &Live) -> Vec<TypeId> {
    let mut used =
        Vec::from_iter(live.type_uses.iter().filter(|&(_, &uses)| uses > 0).map(|(id, _)| id));
    if !program.is_standalone && used.iter().all(|id| program.types.is_plain(id.as_u32())) {
        return used;
    }
    // A group goes by the id of its first type.
    let first = |id: u32| TypeId::from_u32(program.types.group_of(id).start);
    let group = |first: TypeId| program.types.group_of(first.as_u32());
    used.iter_mut().for_each(|id| *id = first(id.as_u32()));
    used.dedup();
    used.sort_by_cached_key(|&id| {
        let uses: u64 =
            group(id).map(|member| u64::from(live.type_uses[TypeId::from_u32(member)])).sum();
        Reverse((uses << 16) / group(id).len() as u64)
    });
    let dependencies = |id| {
        let named = program.types.members(group(id)).iter().flat_map(|ty| ty.dependencies());
        named.map(first).filter(move |&other| other != id)
    };
    let Ok(groups) = after_dependencies(&used, dependencies) else {
        unreachable!("a group names only earlier ones")
    };
    groups.into_iter().flat_map(group).map(TypeId::from_u32).collect()
}

/// The live globals, imports first. In a standalone module the most used come as early as they can.
pub(super) fn globals(program: &Program<'_>, live: &Live) -> Result<Vec<GlobalId>, LinkError> {
    let mut globals = Vec::from_iter(live.globals.iter());
    globals.sort_by_key(|&id| {
        let uses = if program.is_standalone { live.global_uses[id] } else { 0 };
        program.globals[id].import().is_none().then_some(Reverse(uses))
    });
    let definition = |id| {
        let GlobalSource::Object(file, global) = program.globals[id].source else { return None };
        Some((&program.objects[file], global))
    };
    let dependencies = |id: GlobalId| {
        definition(id).into_iter().flat_map(|(file, global)| {
            global.init().ops().iter().filter_map(move |op| {
                let ConstOp::Global(symbol) = *op else { return None };
                file.symbols[symbol as usize].target.global()
            })
        })
    };
    after_dependencies(&globals, dependencies).map_err(|id| LinkError::GlobalCycle {
        name: program.demangle(program.globals[id].name).into(),
        object: definition(id).map_or("", |(file, _)| file.name).to_owned(),
    })
}

/// Lists the `roots` in their order, each after all that it depends on. Fails with an item that is in a cycle.
fn after_dependencies<Id: EntityRef, I: Iterator<Item = Id>>(
    roots: &[Id],
    dependencies: impl Fn(Id) -> I,
) -> Result<Vec<Id>, Id> {
    let (mut order, mut path) = (Vec::with_capacity(roots.len()), Vec::new());
    let (mut entered, mut listed) = (EntitySet::new(), EntitySet::new());
    for &root in roots {
        path.extend(entered.insert(root).then(|| (root, dependencies(root))));
        while let Some((id, rest)) = path.last_mut() {
            match rest.next() {
                Some(next) if entered.insert(next) => path.push((next, dependencies(next))),
                Some(next) if listed.contains(next) => {}
                Some(next) => return Err(next),
                None => {
                    listed.insert(*id);
                    order.push(*id);
                    path.pop();
                }
            }
        }
    }
    Ok(order)
}
