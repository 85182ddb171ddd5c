//! The built-in classes, and the fields that a record of each may set. It must set those that are marked with `!`.

macro_rules! classes {
    ($($class:ident $(<$argument:literal>)? { $($field:tt)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Class {
            $($class,)*
        }

        impl Class {
            pub const ALL: &[Class] = &[$(Class::$class,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Class::$class => stringify!($class),)*
                }
            }

            /// The class that a record can derive from.
            pub fn from_name(name: &str) -> Option<Class> {
                let class = match name {
                    $(stringify!($class) => Class::$class,)*
                    _ => return None,
                };
                (class != Class::Target).then_some(class)
            }

            /// What it takes in angle brackets.
            pub fn argument(self) -> Option<&'static str> {
                match self {
                    $(Class::$class => [$(Some($argument),)? None][0],)*
                }
            }

            /// The fields, with a `"!"` after each that is required.
            fn marked_fields(self) -> &'static [&'static str] {
                match self {
                    $(Class::$class => &[$(stringify!($field),)*],)*
                }
            }
        }
    };
}

classes! {
    Target {
        triples assumes clang_flags volatile_updates
        endian! pointer! int comparison_result misaligned prefer_sign_extension prefer_fma
        instruction_size copy_limit move_limit set_limit
    }
    Register { asm! aliases parts dwarf constant writable spellings }
    RegClass { types bits order copy spill reload release zeroes_upper sign_extended subset_of pairs_of constants numbered }
    State { fields! }
    Condition { state! asm! sem! inverse! number spellings }
    EntryValue { register! type! asm divergent }
    Feature { name! implies cpus default per_module }
    Imm<"i32"> { accepts! print parse encode decode }
    Relocation { type! asm! sem! }
    Operand<"ptr"> {}
    Form<"Addr"> { parts asm! sem! pattern cost encoding fixups aliases intel }
    Node { outs ins sem! intrinsic also masked_access divergent effect }
    Inst {
        outs ins temps asm! sem! pattern clobbers calls cost size delay_slot inverse range untied trusted
        forbidden_slot undelayed superseded_by implements unit encoding fixups aliases intel does cycles
    }
    Convention {
        names! routines arguments results saved saved_as slot home_area returns_hidden_pointer extend_to
        extend_results_to callee_pops whole_aggregates count count_in variadic_save save_area va_list
    }
    Finisher { name! kernel! argument_space! argument_offset stack_space read_only jump! }
    Layout { bits! }
    Cursor { registers! descending }
    Place { cursor aligned max_align straddles exhausts together packs shadows indirect put take unsupported }
    VaField { type! base offset cursor }
    Frame {
        stack_pointer! frame_pointer! base_pointer align! return_address! return_address_pushed return_address_offset
        put_return_address take_return_address frame_record frame_record_offset back_chain
        form! address! add! scratch adjust realign push pop
        put_stack_pointer take_stack_pointer stack_bias exception_registers eh_return eh_saved
        probe probe_call split_entry limit_offset guard_offset red_zone_types popping_return
    }
    Branches { jump! far_jump nop landing table_jump table_entry! table_type! table_base! table_space }
    Assembler {
        comment private_prefix type_prefix file_start function_start function_entry function_end
        inline_start inline_end intel_start intel_end immediate_prefix absolute_cfi function_align loop_align
        plt_entry code_pointer constructor_entry destructor_entry large_prefix large_flag longest_register_name
    }
    Directives { file_start function_start function_entry function_end object_flags object_start }
    UnwindTable { saves! pad! frame_pointer! none }
    AddressSpace { numbers! space! base section }
    Constraint { letter! class register imm operand before after discard }
    Modifier { letter! bits part print }
    Runtime { name! symbol! }
    Encoding { bits lines fixups alias }
    AsmInst { operands asm! aliases intel encoding! fixups prefix infix delay_slot does cycles }
    AsmOperand { includes }
    AsmForm<"Addr"> { operands asm! aliases intel encoding! fixups sem }
    AsmDirective { operands asm! aliases intel encoding fixups enables disables saves restores }
    AsmOption { default }
    Numbering { registers! bits }
    Fixup { asm elf name from ahead value size by_linker thread_local got paired_with distance_of hint }
    Object {
        machine! flags addends padding start words ignored align_in_bytes align_data register_prefix fills_delay_slots
        large_flag
    }
    Memory { start! size! holds writable }
    Port { address! role! }
    Startup { start! exit! write_byte read_byte stack_size }
    Debugger { registers! bits }
}

impl Class {
    pub fn fields(self) -> impl Iterator<Item = &'static str> {
        self.marked_fields().iter().copied().filter(|&word| word != "!")
    }

    pub fn required_fields(self) -> impl Iterator<Item = &'static str> {
        self.marked_fields().windows(2).filter(|pair| pair[1] == "!").map(|pair| pair[0])
    }

    pub fn takes_guard(self) -> bool {
        matches!(
            self,
            Class::Inst
                | Class::Place
                | Class::Register
                | Class::Directives
                | Class::AsmInst
                | Class::Encoding
        )
    }

    /// "an `Inst`".
    pub fn with_article(self) -> String {
        let article = if self.name().starts_with(['A', 'E', 'I', 'O', 'U']) { "an" } else { "a" };
        format!("{article} `{}`", self.name())
    }
}
