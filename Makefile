# A short way into CMake. Each target installs the packages that it lacks, and builds what it needs.

# The first build chooses: `release` compiles for this machine's GPU, and `portable` for every GPU, which takes longer.
PRESET ?= release
# More for CMake, such as -DREFOCAL_CUDA=OFF.
OPTIONS ?=
# Where `make install` puts it.
PREFIX ?= /usr/local

.PHONY: all demo test install package clean

all: build/build.ninja
	@scripts/install-packages build
	cmake --build build --target refocal matlab python usage

demo: all
	build/bin/refocal demo demo

test: build/build.ninja
	@scripts/install-packages build test
	cmake build
	cmake --build build
	ctest --test-dir build --verbose --no-tests=error

install: all
	cmake --install build --prefix "$(PREFIX)"

package: all
	@scripts/install-packages package
	cpack --config build/CPackConfig.cmake

clean:
	rm -rf build

build/build.ninja:
	@scripts/install-packages build
	cmake --preset $(PRESET) $(OPTIONS)
