// The distributions of the package `distrib`, and how we call them.
#pragma once

#include <cstddef>
#include <string_view>

namespace mcsim::sbml {

struct Law {
  std::string_view name;
  std::size_t count;  ///< It has this many arguments, which the two bounds of a truncation may follow.
  const char* call;   ///< This is our call, up to its closing bracket.
  bool is_discrete = false;
};

constexpr Law kLaws[] = {
    {"normal", 2, "normal({0}, {1}"},
    {"uniform", 2, "uniform({0}, {1}"},
    {"bernoulli", 1, "bernoulli({0}", true},
    {"binomial", 2, "binomial({0}, {1}", true},
    {"poisson", 1, "poisson({0}", true},
    {"cauchy", 2, "cauchy({0}, {1}"},
    {"cauchy", 1, "cauchy(0, {0}"},
    {"laplace", 2, "laplace({0}, {1}"},
    {"laplace", 1, "laplace(0, {0}"},
    {"chisquare", 1, "chi_squared({0}"},
    {"exponential", 1, "exponential(rate={0}"},
    {"gamma", 2, "gamma(shape={0}, scale={1}"},
    {"lognormal", 2, "lognormal(mu={0}, sigma={1}"},
    {"rayleigh", 1, "weibull(2, sqrt(2)*({0})"},
};

/// Gives null if no law of that name takes so many arguments.
constexpr const Law* find_law(std::string_view name, std::size_t arguments) {
  for (const Law& law : kLaws) {
    if (law.name == name && (arguments == law.count || arguments == law.count + 2)) return &law;
  }
  return nullptr;
}

}  // namespace mcsim::sbml
