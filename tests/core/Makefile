# Builds the core and its tests for one SYSTEM, and runs them. `make test-core` calls it for each.

CXX_arm := aarch64-linux-gnu-g++
RUN_arm := qemu-aarch64 -L /usr/aarch64-linux-gnu

CXX_windows := x86_64-w64-mingw32-g++-posix -static -Wa,-muse-unaligned-vector-move -DOMICSPLAN_AVX2
RUN_windows := WINEDEBUG=-all wine

OUT := build/core/$(SYSTEM)
# TBB comes with RcppParallel, which has no cross build. threads.cpp here takes its place.
FILES := $(filter-out src/core/threads.cpp,$(wildcard src/core/*.cpp src/core/*/*.cpp tests/core/*.cpp))

.PHONY: run
run: $(OUT)/tests.exe
	$(RUN_$(SYSTEM)) $<

$(OUT)/tests.exe: $(FILES:%.cpp=$(OUT)/%.o)
	@$(CXX_$(SYSTEM)) -pthread $^ -o $@

# Debian keeps Boost's headers among the system's own.
$(OUT)/%.o: %.cpp $(wildcard src/core/*.h src/core/*/*.h tests/core/*.h)
	@mkdir -p $(@D)
	@$(CXX_$(SYSTEM)) -O2 -DNDEBUG -Wall -Wno-psabi -Werror $(COMPILE) -idirafter /usr/include -c $< -o $@
