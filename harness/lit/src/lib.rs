//! Configuration, discovery and scheduling of lit tests for wavelit.
