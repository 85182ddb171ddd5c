// The path is relative to this package, though trybuild compiles the case as part of another.
fn main() {
    isel::include_target!("tests/ui/wrong_rule.isel");
}
