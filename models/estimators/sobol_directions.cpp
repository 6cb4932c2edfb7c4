#include "models/estimators/sobol_directions.hpp"

#include <bit>
#include <boost/random/detail/sobol_table.hpp>

#include "rng/sobol.hpp"

namespace mcsim::estimators {

std::vector<std::uint64_t> sobol_directions(int dimension) {
  using Table = boost::random::detail::qrng_tables::sobol;
  const unsigned polynomial = dimension == 0 ? 1 : Table::polynomial(dimension - 1);
  const int degree = static_cast<int>(std::bit_width(polynomial)) - 1;
  std::vector<std::uint64_t> v;
  for (int k = 0; k < rng::kSobolDigits; ++k) {
    if (dimension == 0 || k < degree) {
      const std::uint64_t m = dimension == 0 ? 1 : Table::minit(dimension - 1, k);
      v.push_back(m << (rng::kSobolDigits - 1 - k));
      continue;
    }
    // Sobol's recurrence (Bratley and Fox 1988, section 2).
    std::uint64_t next = v[k - degree] >> degree;
    for (int back = 1; back <= degree; ++back) next ^= (polynomial >> (degree - back) & 1U) * v[k - back];
    v.push_back(next);
  }
  return v;
}

}  // namespace mcsim::estimators
