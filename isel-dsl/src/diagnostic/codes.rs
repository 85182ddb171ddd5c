//! The stable codes: `E` for errors, and `W` for warnings, which are numbered in the same ranges.
//!
//! `codes/CODE.md` is what `isel explain CODE` prints; its first line is the summary.

macro_rules! codes {
    ($($code:ident $name:ident)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Code {
            $($name,)*
        }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$name,)*];

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Code::$name => stringify!($code),)*
                }
            }

            pub fn explanation(self) -> &'static str {
                match self {
                    $(Code::$name => include_str!(concat!("../../codes/", stringify!($code), ".md")),)*
                }
            }
        }
    };
}

codes! {
    // Reading, expanding and typing: E0001 to E0199.
    E0001 Syntax
    E0002 Limit
    E0003 Language
    E0004 Include
    E0005 Cycle
    E0006 Misplaced
    E0007 UnknownName
    E0008 Duplicate
    E0009 WrongKind
    E0010 Arity
    E0011 NoValue
    E0012 BaseClass
    E0013 UnknownField
    E0014 MissingField
    E0015 InvalidField
    E0016 MissingRecord
    E0017 Template
    E0018 OperandList
    E0019 Banks
    E0020 Role
    E0021 TypeMismatch
    E0022 AmbiguousType
    E0023 NoRegisters
    E0024 LiteralRange
    E0025 Unbound
    E0026 NotAllowed
    E0027 OperandKind
    E0028 ResultCount
    E0029 Attribute
    E0030 HookBinding

    // The rules as a whole: E0200 to E0299.
    E0200 MissingRule
    E0201 DeadRule
    E0202 AmbiguousRules
    E0203 LoweringLoop
    E0204 EndlessConstant
    E0205 ClobberedState
    E0206 LateValue
    W0200 Gap
    W0201 NeverFires
    W0202 Unselected
    W0203 UnknownRoutine

    // Meaning: E0300 to E0399.
    E0301 WrongResult
    E0302 NewPoison
    E0303 NewUndefined
    E0304 NewBytes
    E0305 Misaligned
    E0306 WeakerOrdering
    E0307 WrongEffect
    E0308 Misfit
    E0309 Unsatisfiable
    E0310 UnearnedFlag
    E0311 WrongInverse
    E0312 WrongTwin
    E0313 WrongService
    E0314 EffectOrder
    W0300 Undecided

    // Encodings: E0400 to E0499.
    E0400 Bits
    E0401 NoEncoding
    E0402 SameBits
    E0403 NoRoundTrip
    E0404 Lines
    E0405 Extent
    E0406 NoFixup
    E0407 WrongLines
    E0408 WrongBehaviour
    W0400 Unassembled
    W0401 HiddenAlternative
}

impl Code {
    pub fn parse(text: &str) -> Option<Code> {
        Code::ALL.iter().copied().find(|code| code.as_str().eq_ignore_ascii_case(text))
    }

    pub fn summary(self) -> &'static str {
        self.explanation().lines().next().unwrap_or("").trim_start_matches("# ")
    }
}
