// The samplers that reject, and the distribution functions and quantiles that have no closed form. Each ends in
// bounded time for any arguments, with a NaN for those outside its domain. docs/distributions.md gives their accuracy.
#pragma once

#include "rng/laws/beta.hpp"
#include "rng/laws/gamma.hpp"
#include "rng/laws/inverse_gaussian.hpp"
#include "rng/laws/noncentral.hpp"
#include "rng/laws/sample_counts.hpp"
#include "rng/laws/sample_gamma.hpp"
#include "rng/sobol.hpp"
#include "rng/ziggurat.hpp"
