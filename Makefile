# A short way into CMake. Each target installs the packages that it lacks, and builds what it needs.

# The first build chooses: `release` runs on every GPU, and `ci` compiles for one generation, which is much quicker.
PRESET ?= release
# More for CMake, such as -DREFOCAL_CUDA=OFF.
OPTIONS ?=

.PHONY: all demo test clean

all: build/build.ninja
	@scripts/install-packages build
	cmake --build build --target refocal matlab python

demo: all
	build/bin/refocal demo demo

test: build/build.ninja
	@scripts/install-packages build test
	cmake build
	cmake --build build
	ctest --test-dir build --verbose --no-tests=error

clean:
	rm -rf build

build/build.ninja:
	@scripts/install-packages build
	cmake --preset $(PRESET) $(OPTIONS)
