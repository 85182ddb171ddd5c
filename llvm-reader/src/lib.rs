//! Reads LLVM IR text. Internal to `isel`: no stable interface.
