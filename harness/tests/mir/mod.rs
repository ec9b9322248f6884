//! Tests of the mir.
