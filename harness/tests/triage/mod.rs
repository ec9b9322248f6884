//! Tests of the triage.
