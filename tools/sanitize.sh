#!/bin/sh
# sh tools/sanitize.sh INPUTS TESTS
# Builds a copy with AddressSanitizer, UBSan and Eigen's assertions, and tests it. Needs GCC on Linux.
set -eu
folder="$PWD/build/sanitize"
rm -rf "$folder"
mkdir -p "$folder/library" "$folder/omicsplan"
cp -R DESCRIPTION NAMESPACE R inst man src "$folder/omicsplan"
find "$folder/omicsplan/src" -name '*.o' -delete

cat >"$folder/Makevars" <<'FLAGS'
CXX17FLAGS = -O1 -g1 -UNDEBUG -D_GLIBCXX_ASSERTIONS -fsanitize=address,undefined \
  -fno-sanitize-recover=all -fno-omit-frame-pointer
FLAGS
R_MAKEVARS_USER="$folder/Makevars" \
  R CMD INSTALL --no-test-load --library="$folder/library" "$folder/omicsplan"

# R itself is not instrumented, so the runtime is loaded first, and R's own leaks are not ours.
# One test asks for more memory than any machine has, and expects an error.
LD_PRELOAD="$(for name in asan ubsan stdc++; do g++ -print-file-name="lib$name.so"; done | xargs)" \
  ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
  R_LIBS="$folder/library:${R_LIBS:-}" OMICSPLAN_RANDOM_INPUTS="$1" \
  Rscript tools/test.R "$2"
