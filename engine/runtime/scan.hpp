#pragma once

#include "engine/runtime/non_finite.hpp"
#include "engine/runtime/read_numbers.hpp"
#include "engine/runtime/slabs.hpp"
