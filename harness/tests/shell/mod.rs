//! The shell and its helpers, beside lit, bash and LLVM's own programs.

mod helpers;
mod scripts;
