use isel::dag::{Error, Graph, Value};

/// The high word of the default format.
const DEFAULT_FORMAT: u128 = 0xf000;

/// The four words that describe the buffer at a 64-bit address.
pub fn descriptor(graph: &mut Graph, low: Value, high: Value) -> Result<Value, Error> {
    let pointer = graph.value("SEQUENCE_64", &[low, high])?;
    // This half is a sequence of its own, so that all descriptors share it.
    let (zero, format) = (graph.constant("i32", 0)?, graph.constant("i32", DEFAULT_FORMAT)?);
    let constant = graph.value("SEQUENCE_64", &[zero, format])?;
    graph.value("SEQUENCE_128", &[pointer, constant])
}
