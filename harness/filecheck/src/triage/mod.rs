//! Bisecting, linting and repairing check files, on top of the matcher's report.
