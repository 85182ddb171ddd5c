//! Builds the buffer descriptors of two pointers out of register sequences, and prints the selected graph.
//!
//! Run it with `cargo run --example descriptor`. `docs/graphs.md` explains it.

mod build;

use isel::Target;
use isel::dag::Graph;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let target = Target::load(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/descriptor/descriptor.isel"))?;
    let mut graph = Graph::new(&target);
    for _ in 0..2 {
        let (low, high) = (graph.input("i32")?, graph.input("i32")?);
        let words = build::descriptor(&mut graph, low, high)?;
        graph.output(words)?;
    }
    graph.select()?;
    print!("{graph}");
    Ok(())
}
