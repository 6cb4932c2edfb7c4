// The samplers that reject, and the distribution functions and quantiles that have no closed form.
#pragma once

#include "rng/ziggurat.hpp"
