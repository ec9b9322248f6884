# Thin names for cargo and the scripts. Only Rust is needed for `run` and `test`.

WAVELIT := target/release/wavelit

# LLVM's tests, and LLVM 22 as the oracle. Tests that need a missing one are skipped.
export WAVELIT_TEST_CORPUS ?= $(patsubst %/upstream,%,$(wildcard ../shared/upstream))
export WAVELIT_TEST_LLVM ?= $(shell llvm-config-22 --bindir 2>/dev/null)
LIT ?= $(shell command -v lit-22)

UPSTREAM_URL ?= https://github.com/llvm/llvm-project.git
UPSTREAM_TAG ?= llvmorg-22.1.0
UPSTREAM_DIR ?= .upstream/$(UPSTREAM_TAG)
UPSTREAM_TESTS := llvm/test/Analysis/UniformityAnalysis

.PHONY: build run test lint bench upstream dist

build:
	cargo build --release --locked

run: build
	$(WAVELIT) run suites

test:
	cargo test --locked

lint:
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --locked --no-deps
	ruff check .
	ruff format --check .
	mypy

# `make bench GROUPS=filecheck` runs one group.
bench: build
	$(if $(and $(WAVELIT_TEST_CORPUS),$(WAVELIT_TEST_LLVM),$(LIT)),,\
	    $(error set WAVELIT_TEST_CORPUS, WAVELIT_TEST_LLVM and LIT: see docs/performance.md))
	python3 harness/bench/main.py --wavelit $(WAVELIT) --corpus "$(WAVELIT_TEST_CORPUS)" \
	    --llvm "$(WAVELIT_TEST_LLVM)" --lit "$(LIT)" $(GROUPS)

upstream: build | $(UPSTREAM_DIR)
	$(WAVELIT) run "$(UPSTREAM_DIR)/$(UPSTREAM_TESTS)"

# Renamed only when whole, so that an interrupted checkout is not taken for a finished one.
$(UPSTREAM_DIR):
	rm -rf "$@.partial"
	git -c advice.detachedHead=false clone --depth 1 --branch "$(UPSTREAM_TAG)" \
	    --filter=blob:none --no-checkout "$(UPSTREAM_URL)" "$@.partial"
	git -C "$@.partial" sparse-checkout set --no-cone \
	    "/$(UPSTREAM_TESTS)/" /cmake/Modules/LLVMVersion.cmake
	git -C "$@.partial" checkout
	mv "$@.partial" "$@"

ARCHIVE = wavelit-$(lastword $(shell $(WAVELIT) --version))-$(shell rustc --print host-tuple)

# Needs maturin: `pip install maturin`.
dist: build
	rm -rf target/archive && mkdir -p "target/archive/$(ARCHIVE)" dist
	cp -R $(WAVELIT) README.md LICENSE docs "target/archive/$(ARCHIVE)"
	tar -C target/archive -czf "dist/$(ARCHIVE).tar.gz" "$(ARCHIVE)"
	maturin build --release --locked --out dist
