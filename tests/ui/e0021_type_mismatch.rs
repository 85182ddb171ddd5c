fn main() {
    isel::target! {
        language 1;
        include "toy.isel";

        def EXTEND : Unary<"extend", (zext<i64> $a)>;
        def SQRT : Unary<"sqrt", (fsqrt $a)>;

        multiclass Compare<op test> {
            def {NAME}Z : Unary<"{test}z", (test $a, 0.0)>;
        }
        defm EQ : Compare<eq>;
    };
}
