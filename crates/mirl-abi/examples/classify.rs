//! Shows how a few C types travel, and the wasm signature of a function that takes them.

use mirl_abi::Abi;
use mirl_ir::{Aggregate, Record, Signature, Target, Type, Types};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut types = Types::default();
    let meters = types.intern(Aggregate::Struct(Record::new([Type::F32])))?;
    let point = types.intern(Aggregate::Struct(Record::new([meters, meters])))?;
    let abi = Abi::new(&types, &Target::named("wasm32")?);

    for (name, ty) in [("meters", meters), ("point", point), ("__int128", Type::I128)] {
        println!("{name}, {} bytes: {:?}", abi.layouts().of(ty).size, abi.argument(ty));
    }
    let lowered = abi.lower(&Signature::new([meters, Type::I128], [point]));
    let params: Vec<_> = lowered.params.iter().map(|param| param.ty.to_string()).collect();
    println!("point f(meters, __int128) takes ({})", params.join(", "));
    Ok(())
}
