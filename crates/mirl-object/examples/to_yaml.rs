//! Prints an object or a module as YAML: `cargo run -p mirl-object --features yaml --example to_yaml FILE`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let bytes = std::fs::read(std::env::args_os().nth(1).ok_or("name a file")?)?;
    print!("{}", mirl_object::File::from_bytes(&bytes)?.to_yaml()?);
    Ok(())
}
