// mcsim's own math functions, which give the same bits on every machine. docs/math.md lists their error bounds.
//
// The hot ones come in three parts. NAME_core<F> has no branches and takes a double or a Pack. NAME_is_ordinary<F>
// tells in which lanes the core equals NAME, bit for bit. NAME itself takes any double.
#pragma once

#include "rng/math/divide.hpp"
#include "rng/math/erf.hpp"
#include "rng/math/exp.hpp"
#include "rng/math/hyperbolic.hpp"
#include "rng/math/inverse_trig.hpp"
#include "rng/math/lgamma.hpp"
#include "rng/math/log.hpp"
#include "rng/math/norm_ppf.hpp"
#include "rng/math/pow.hpp"
#include "rng/math/roots.hpp"
#include "rng/math/trig.hpp"
