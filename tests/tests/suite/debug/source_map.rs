//! A trap is traced to its line through the source map, as a browser does it.

use mirl::Options;
use wasmtime::{Instance, Store, WasmBacktrace};

use super::reader::custom_sections;
use super::{LEVELS, described};

const TEXT: &str = "mirl 1
data @cell align 4 = i32 100
func @divide(%by: i32) -> i32 inline never {
  %top = load volatile i32 @cell
  %share = sdiv %top, %by
  ret %share
}
export func @start(%n: i32) -> i32 {
  store volatile @cell, %n
    %result = call @divide(%n)
  %more = add %result, 1
  ret %more
}
";

/// Each segment's offset, source, line and column; or just its offset.
fn segments(mappings: &str) -> Vec<Vec<i64>> {
    let digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let mut sums = [0; 4];
    let segment = |text: &str| {
        let values: Vec<_> = text.chars().map(|digit| digits.find(digit).unwrap() as i64).collect();
        let numbers = values
            .split_inclusive(|value| value & 32 == 0)
            .map(|number| number.iter().rev().fold(0, |high, low| high << 5 | low & 31));
        let add = |(number, sum): (i64, &mut i64)| {
            *sum += if number & 1 == 0 { number >> 1 } else { -(number >> 1) };
            *sum
        };
        numbers.zip(&mut sums).map(add).collect()
    };
    mappings.split(',').map(segment).collect()
}

#[test]
fn a_trap_resolves_to_its_line() {
    for level in LEVELS {
        let compiled =
            mirl::compile(&described(TEXT), &Options::new().level(level).source_map("a.map"))
                .unwrap();
        assert_eq!(custom_sections(compiled.bytes())["sourceMappingURL"], b"\x05a.map");
        let map: serde_json::Value = serde_json::from_str(compiled.source_map().unwrap()).unwrap();
        assert_eq!((&map["version"], &map["sources"][0]), (&3.into(), &"own.mirl".into()));

        let module = wasmtime::Module::from_binary(mirl_tests::engine(), compiled.bytes()).unwrap();
        let mut store = Store::new(module.engine(), ());
        let start = Instance::new(&mut store, &module, &[])
            .unwrap()
            .get_typed_func::<i32, i32>(&mut store, "start")
            .unwrap();
        let error = start.call(&mut store, 0).unwrap_err();
        let segments = segments(map["mappings"].as_str().unwrap());
        let resolve = |offset| {
            segments.iter().rfind(|segment| segment[0] <= offset as i64).unwrap()[1..].to_vec()
        };
        let frames = error.downcast_ref::<WasmBacktrace>().unwrap().frames();
        let places: Vec<_> =
            frames.iter().map(|frame| resolve(frame.module_offset().unwrap())).collect();
        assert_eq!(places, [[0, 4, 2], [0, 9, 4]], "{level:?}");
    }
}
