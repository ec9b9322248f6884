//! Tests of the filecheck.
