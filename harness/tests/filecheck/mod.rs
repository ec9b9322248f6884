//! Tests of FileCheck: the command, the library, and both beside LLVM's and a plain matcher.

mod command;
mod dialects;
mod differential;
mod generate;
mod library;
mod oracle;
mod reference;
mod replay;
