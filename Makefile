# A short way into CMake. Each target installs the packages that it lacks, and builds what it needs.

# The first build chooses: `release` compiles for this machine's GPU, and `portable` for every GPU, which takes longer.
PRESET ?= release
# More for CMake, such as -DREFOCAL_CUDA=OFF.
OPTIONS ?=
# Where `make install` puts it.
PREFIX ?= /usr/local
# Where `make dist` keeps its compilers and libraries.
export REFOCAL_TOOLS ?= $(CURDIR)/build/tools
TOOLS_PYTHON = $(REFOCAL_TOOLS)/python

.PHONY: all demo test install package dist test-dist tools clean

all: build/build.ninja
	@scripts/install-packages build
	cmake --build build --target refocal matlab python usage

demo: build/build.ninja
	@scripts/install-packages build
	cmake --build build --target refocal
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

dist: tools
	@scripts/install-packages wine
	"$(TOOLS_PYTHON)/bin/python" -B packaging/dist.py

test-dist:
	@scripts/install-packages dist-test
	$(MAKE) tools NAMES="python-linux python-windows"
	cmake --build build/linux --target mock_matlab
	cmake --build build/windows --target mock_matlab
	/usr/bin/python3 -B tests/packages/from_dist.py

# Fetches a part of what `make dist` does, as in NAMES="cuda-12.0 windows/onetbb".
tools:
	@scripts/install-packages dist
	@test -x "$(TOOLS_PYTHON)/bin/pip" || /usr/bin/python3 -m venv "$(TOOLS_PYTHON)"
	@"$(TOOLS_PYTHON)/bin/pip" install --quiet --requirement packaging/requirements.txt
	"$(TOOLS_PYTHON)/bin/python" -B packaging/fetch.py $(NAMES)

clean:
	rm -rf build

build/build.ninja:
	@scripts/install-packages build
	cmake --preset $(PRESET) $(OPTIONS)
