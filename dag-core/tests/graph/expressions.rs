use dag_core::evaluate::evaluate;
use dag_core::expr::{Builtin, Expr, Function};
use dag_core::id::FunctionId;

#[test]
fn arithmetic_is_exact_and_rounds_down() {
    use Builtin::*;
    let cases = [
        (Div, [-7, 2, 0], Some(-4)),
        (Rem, [-7, 2, 0], Some(1)),
        (Rem, [7, -2, 0], Some(-1)),
        (Div, [1, 0, 0], None),
        (Div, [i128::MIN, -1, 0], None),
        (Shl, [1, 126, 0], Some(1 << 126)),
        (Shl, [1, 127, 0], None),
        (Shl, [1, 1 << 32, 0], None),
        (Shr, [-5, 200, 0], Some(-1)),
        (Bits, [-2, 15, 0], Some(0xfffe)),
        (Sext, [0x80, 8, 0], Some(-128)),
        (Mask, [128, 0, 0], None),
        (FitsSigned, [128, 8, 0], Some(0)),
        (FitsUnsigned, [-1, 127, 0], Some(0)),
        (Log2, [0, 0, 0], None),
    ];
    for (builtin, arguments, expected) in cases {
        assert_eq!(builtin.apply(arguments), expected, "{builtin:?}{arguments:?}");
    }
}

#[test]
fn a_function_that_calls_itself_twice_is_cut_short() {
    let less = Expr::Apply(Builtin::Sub, vec![Expr::Local(0), Expr::Int(1)]);
    let twice = Expr::Apply(Builtin::Add, vec![Expr::Call(FunctionId(0), vec![less]); 2]);
    let body = Expr::If(Box::new([Expr::Local(0), twice, Expr::Int(1)]));
    let functions = vec![Function { name: "power".into(), parameters: 1, body }].into();
    let power = |n| evaluate(&Expr::Call(FunctionId(0), vec![Expr::Int(n)]), &functions, &[], &());
    assert_eq!([power(10), power(60), power(-1)], [Some(1024), None, None]);
}
