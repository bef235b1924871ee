# Builds and runs this folder on TT-Metalium.
#
#   make                  the host program, build/run; `build/run --help` explains it
#   make run INPUTS=DIR OUTPUTS=DIR [FLAGS="--parameter scale=0.5"]
#                         on a card, or on ttsim if TTSIM_WH or TTSIM_BH names its library
#   make check-kernels    compiles and links the kernels and checks their size, with no device
#
# TT_METAL_HOME names Metalium's tree. METALIUM_PREFIX, the folder with its include/ and lib/, is
# looked for around it.

BUILD ?= build
INPUTS ?= inputs
OUTPUTS ?= outputs
TIMEOUT_SECONDS ?= 100
export TT_METAL_LOGGER_LEVEL ?= error
export TT_LOGGER_LEVEL ?= error

installed := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/tileloom/metalium
home := $(realpath $(or $(TT_METAL_HOME),$(TT_METAL_RUNTIME_ROOT),$(installed)))
marker := /include/tt-metalium/host_api.hpp
prefixes := $(home)/build $(home)/../.. $(home) /usr/local /usr
METALIUM_PREFIX ?= $(realpath $(patsubst %$(marker),%,\
                     $(firstword $(wildcard $(addsuffix $(marker),$(prefixes))))))

ifneq ($(MAKECMDGOALS),clean)
ifeq ($(and $(home),$(wildcard $(home)/tt_metal)),)
$(error TT-Metalium was not found: set TT_METAL_HOME, or install it with TileLoom's `tools/dev vendor`)
endif
endif

CFLAGS ?= -O2 -Wall -Wextra
CXXFLAGS ?= -Wall
metalium_flags = -std=c++20 -DFMT_HEADER_ONLY=1 -DSPDLOG_FMT_EXTERNAL \
                 $(addprefix -isystem ,$(filter-out /usr/include,$(METALIUM_PREFIX)/include) \
                                       $(METALIUM_PREFIX)/include/metalium-thirdparty)
libraries = $(firstword $(dir $(wildcard $(METALIUM_PREFIX)/lib*/libtt_metal.so)) $(METALIUM_PREFIX)/lib)
# The old kind of search path also serves the libraries that Metalium's own depend on.
metalium_libraries = -L$(libraries) -Wl,--disable-new-dtags,-rpath,$(libraries) -ltt_metal \
                     $(wildcard $(libraries)/libdevice.so $(libraries)/libtt_stl.so)

headers := $(wildcard host/*.h host/*.hpp)
objects := $(patsubst host/%,$(BUILD)/%.o,$(wildcard host/*.cpp host/*.c))

$(BUILD)/run: $(objects)
	$(CXX) $(LDFLAGS) $^ -o $@ $(metalium_libraries) -ldl -lm

$(BUILD)/%.c.o: host/%.c $(headers) | $(BUILD)
	$(CC) -std=c17 -D_GNU_SOURCE -DMETALIUM_HOME='"$(home)"' $(CFLAGS) -c $< -o $@

$(BUILD)/%.cpp.o: host/%.cpp $(headers) | $(BUILD)
	$(if $(METALIUM_PREFIX),,$(error Metalium's headers are not near $(home): set METALIUM_PREFIX))
	$(CXX) $(metalium_flags) $(CXXFLAGS) -c $< -o $@

$(BUILD):
	mkdir -p $@

run: $(BUILD)/run
	timeout --verbose --foreground $(TIMEOUT_SECONDS) $< . --inputs "$(INPUTS)" --outputs "$(OUTPUTS)" $(FLAGS)

check-kernels:
	python3 check_kernels.py --home $(home) --build $(BUILD) $(FLAGS)

clean:
	rm -rf $(BUILD)

.PHONY: run check-kernels clean
.DELETE_ON_ERROR:
