//! Shows where each argument and result of one C call travels:
//!
//! ```c
//! struct meters { float value; };
//! struct point { struct meters x, y; };
//! struct point plot(struct meters, __int128, struct point, ...);
//!
//! plot(scale, seed, origin, 1, 2.0, origin);
//! ```

use mirl_abi::{Abi, Location, MachineType};
use mirl_ir::{Aggregate, Record, Signature, Target, Type, Types};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut types = Types::default();
    let meters = types.intern(Aggregate::Struct(Record::new([Type::F32])))?;
    let point = types.intern(Aggregate::Struct(Record::new([meters, meters])))?;
    let plot = Signature::new([meters, Type::I128, point], [point]).variadic();

    let abi = Abi::new(&types, &Target::named("wasm32")?);
    let call = abi.call(&plot, &[Type::I32, Type::F64, point])?;

    println!("plot: ({}) -> ({})", list(call.machine_params()), list(call.machine_results()));
    for (name, area) in [("result", call.result_area()), ("variadic", call.variadic_area())] {
        if let Some(area) = area {
            println!("{name} area: {} bytes, aligned to {}", area.size(), area.align());
        }
    }
    for (position, location) in call.arguments().iter().enumerate() {
        println!("argument {position}: {}", describe(location, call.machine_params()));
    }
    for (position, location) in call.results().iter().enumerate() {
        println!("result {position}: {}", describe(location, call.machine_results()));
    }
    Ok(())
}

fn describe(location: &Location, machine: &[MachineType]) -> String {
    match location {
        Location::Ignored => "ignored".to_owned(),
        Location::Direct(positions) => {
            format!("machine values {positions:?} ({})", list(&machine[positions.clone()]))
        }
        Location::ByReference(position) => format!("a copy, at machine value {position}"),
        Location::InResultArea(offset) => format!("the result area, at {offset}"),
        Location::InVariadicArea(offset) => format!("the variadic area, at {offset}"),
        Location::ByReferenceInVariadicArea(offset) => {
            format!("a copy, whose address lies in the variadic area at {offset}")
        }
    }
}

fn list(types: &[MachineType]) -> String {
    types.iter().map(MachineType::to_string).collect::<Vec<_>>().join(", ")
}
