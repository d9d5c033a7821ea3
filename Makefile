# Everything is installed into a library inside the checkout.
LIBRARY := $(CURDIR)/.library
export R_LIBS := $(LIBRARY)$(if $(R_LIBS),:$(R_LIBS))
# R runs a make of its own, which cannot share this one's jobs.
PARALLEL := MAKEFLAGS='-s -j$(shell getconf _NPROCESSORS_ONLN)'

SOURCES := $(filter-out src/RcppExports.cpp,$(wildcard src/*.cpp src/core/*.cpp src/core/*/*.cpp))
HEADERS := $(wildcard src/*.h src/core/*.h src/core/*/*.h tests/core/*.h)
CORE_TESTS := $(wildcard tests/core/*.cpp)
INCLUDES = $(shell Rscript tools/includes.R)
COMPILE = -std=c++17 -Isrc $(INCLUDES) -isystem /usr/include/doctest \
  -DEIGEN_MAX_ALIGN_BYTES=64 -DEIGEN_MAX_STATIC_ALIGN_BYTES=16

.PHONY: demo test test-parsnip test-core install lint typecheck check sanitize document bench
.NOTPARALLEL:

demo: install
	@Rscript tools/demo.R

# In two halves at once, by the files' names.
test: install
	sh tools/setup.sh test
	echo '^[a-m]' '^[^a-m]' | NOT_CRAN=true xargs -n 1 -P 2 Rscript tools/test.R

# parsnip needs newer packages than a distribution has, so it gets a library of its own.
test-parsnip: install
	sh tools/setup.sh test
	Rscript tools/packages.R parsnip test
	NOT_CRAN=true R_LIBS="$(LIBRARY)/parsnip-lib:$$R_LIBS" Rscript -e 'library(parsnip); source("tools/test.R")' parsnip

# The C++ core alone, for 64-bit Arm under qemu and for Windows under Wine.
test-core:
	sh tools/setup.sh cross
	$(PARALLEL) make -f tests/core/Makefile SYSTEM=arm COMPILE='$(COMPILE)'
	$(PARALLEL) make -f tests/core/Makefile SYSTEM=windows COMPILE='$(COMPILE)'

install:
	@sh tools/setup.sh run
	@echo "Installing into .library/. The first time, compiling takes a few minutes."
	@$(PARALLEL) R CMD INSTALL --strip --library="$(LIBRARY)" .

lint: install
	sh tools/setup.sh develop
	Rscript tools/lint.R
	clang-format --dry-run --Werror $(SOURCES) $(CORE_TESTS) $(HEADERS) inst/bench/linalg.cpp
	echo $(SOURCES) $(CORE_TESTS) | xargs -n 1 -P 2 sh -c 'clang-tidy --quiet "$$0" -- $(COMPILE)'

typecheck:
	sh tools/setup.sh develop
	echo $(SOURCES) | xargs -n 1 -P 2 g++ -fsyntax-only -Wall -Wextra -Wpedantic -Werror $(COMPILE)

# `make test` runs the tests and the build knits the vignettes, so the check repeats neither.
check:
	sh tools/setup.sh develop
	mkdir -p build && cd build && rm -f omicsplan_*.tar.gz && $(PARALLEL) R CMD build ..
	cd build && $(PARALLEL) _R_CHECK_FORCE_SUGGESTS_=false \
	  R CMD check --no-manual --no-tests --no-vignettes omicsplan_*.tar.gz
	! grep -E 'WARNING|ERROR' build/omicsplan.Rcheck/00check.log

# INPUTS random inputs, and the test files that match TESTS, under AddressSanitizer and UBSan.
INPUTS ?= 2000
TESTS ?= .
sanitize:
	sh tools/setup.sh test
	$(PARALLEL) sh tools/sanitize.sh $(INPUTS) '$(TESTS)'

document: install
	Rscript -e 'Rcpp::compileAttributes(); roxygen2::roxygenise(load_code = "installed")'

bench: install
	Rscript inst/bench/benchmark.R
