# Thin names for cargo and the scripts. Only Rust is needed for `run` and `test`.

WAVELIT := target/release/wavelit

# LLVM's tests, and LLVM 22 as the oracle. Tests that need a missing one are skipped.
export WAVELIT_TEST_CORPUS ?= $(firstword $(patsubst %/upstream,%,$(wildcard ../shared/upstream .corpus/upstream)))
export WAVELIT_TEST_LLVM ?= $(shell llvm-config-22 --bindir 2>/dev/null)
LIT ?= $(shell command -v lit-22)
FETCH := python3 harness/tools/corpus.py .corpus
PEERS := target/peers

.PHONY: build run test lint corpus upstream bench dist dist-sources windows test-windows lint-others

build:
	cargo build --release --locked

run:
	cargo run --locked -- run suites

test:
	cargo test --locked

lint:
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --locked --no-deps
	ruff check .
	ruff format --check .
	mypy

corpus:
	$(FETCH)

upstream:
	$(FETCH) llvm-22
	cargo run --locked -- run .corpus/upstream/llvm-22/llvm/test/Analysis/UniformityAnalysis

# `make bench GROUPS=filecheck` runs one group. `LLVM_TREE=` names a whole checkout of LLVM 22.
bench: build $(PEERS)/bin/lit
	$(if $(and $(WAVELIT_TEST_CORPUS),$(WAVELIT_TEST_LLVM),$(LIT)),,\
	    $(error run `make corpus`, and install LLVM 22 with its lit: see docs/performance.md))
	python3 harness/bench/main.py --wavelit $(WAVELIT) --corpus "$(WAVELIT_TEST_CORPUS)" \
	    --llvm "$(WAVELIT_TEST_LLVM)" --lit "$(LIT)" --peers $(PEERS) \
	    $(if $(LLVM_TREE),--tree "$(LLVM_TREE)") $(GROUPS)

$(PEERS)/bin/lit:
	python3 -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet lit==23.1.8 llvm-testing-tools==23.0.0

dist: build
	python3 harness/tools/package.py --binary $(WAVELIT)

dist-sources:
	python3 harness/tools/package.py --sources

# Other systems, from Debian. The script installs what is missing.
WINDOWS := harness/tools/cross x86_64-pc-windows-gnu

windows:
	$(WINDOWS) build --release --locked

test-windows:
	$(WINDOWS) build --locked --examples
	WAVELIT_TEST_LLVM= $(WINDOWS) test --locked --no-fail-fast --tests

lint-others:
	$(WINDOWS) clippy --locked --all-targets -- -D warnings
	harness/tools/cross aarch64-apple-darwin clippy --locked --all-targets -- -D warnings
