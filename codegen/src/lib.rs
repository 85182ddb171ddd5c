//! Turns a module of LLVM IR into assembly. Internal to `isel`: no stable interface.
