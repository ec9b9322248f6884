//! Tests of the ir.
