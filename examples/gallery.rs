//! Redraws the figures in `paths/`: `cargo run --release --example gallery`.

#[path = "../tests/common/mod.rs"]
mod common;
#[path = "../tests/library/figures.rs"]
mod figures;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("paths");
    for (name, svg) in figures::all()? {
        std::fs::write(folder.join(name), svg)?;
        println!("paths/{name}");
    }
    Ok(())
}
