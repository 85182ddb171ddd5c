//! Indices into dense tables.

/// Declares an index type. One of a `NonZero` holds the index plus one, so that it takes no more room if it may be absent.
#[macro_export]
macro_rules! id {
    ($(#[$doc:meta])* $name:ident(NonZero<$repr:ty>);) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(std::num::NonZero<$repr>);

        impl $name {
            #[inline]
            pub const fn new(index: usize) -> Self {
                debug_assert!(index < <$repr>::MAX as usize);
                Self(std::num::NonZero::<$repr>::MIN.saturating_add(index as $repr))
            }

            #[inline]
            pub fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }
    };
    ($($(#[$doc:meta])* $name:ident($repr:ty);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub $repr);

        impl $name {
            #[inline]
            pub fn new(index: usize) -> Self {
                debug_assert!(<$repr>::try_from(index).is_ok());
                Self(index as $repr)
            }

            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

macro_rules! stored_id {
    ($($(#[$doc:meta])* $name:ident;)*) => {
        id!($($(#[$doc])* #[derive(Default, serde::Serialize, serde::Deserialize)] $name(u16);)*);
    };
}

stored_id! {
    RegId;
    ClassId;
    StateId;
    ConditionId;
    EntryValueId;
    FeatureId;
    ImmId;
    OperandId;
    FormId;
    /// An operation that a target declares with `Node`.
    CustomId;
    InstId;
    CursorId;
    FunctionId;
    HookId;
    /// A variable of one rule or meaning.
    VarId;
}

id! {
    /// A global, routine, constant pool entry, jump table or block address. The code generator numbers them.
    SymbolId(u32);
    /// A stack slot of the function.
    SlotId(u32);
    /// A machine block of the function.
    BlockId(u32);
    /// A rule as it was written: its position in `Tables::rules`.
    #[derive(serde::Serialize, serde::Deserialize)]
    RuleId(u32);
    /// A virtual register of the function.
    VReg(u32);
}

id! {
    #[derive(serde::Serialize, serde::Deserialize)]
    RelocationId(NonZero<u16>);
}

/// Lets a type be indexed by the id of each of its lists.
#[macro_export]
macro_rules! index_by_id {
    ($owner:ty; $($id:ty => $field:ident: $item:ty,)*) => {$(
        impl std::ops::Index<$id> for $owner {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self.$field[id.index()]
            }
        }
    )*};
}
