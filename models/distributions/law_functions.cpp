// The distribution function, the quantile and the density of a call.
#include <limits>
#include <vector>

#include "models/distributions/distributions.hpp"
#include "models/distributions/forms.hpp"

namespace mcsim::distributions {
namespace {

/// Emits the probability of an interval from the tail in which it loses the fewest digits.
Value mass_between(Tails low, Tails high) { return select(low.q < high.p, low.q - high.q, high.p - low.p); }

Value at_point(const Call& call, LawFunction function, Value x) {
  const ScalarLaw law = call.form->law(call);
  const Value lower = call.lower(), upper = call.upper();
  Value mass = 1.0;
  Tails start{0.0, 1.0};
  if (call.is_truncated()) {
    start = tails_before(law, lower);
    mass = mass_between(start, tails_at(law, upper));
    call.require_mass(mass > 0.0);
  }
  if (function == LawFunction::Cdf) {
    if (!call.is_truncated()) return tails_at(law, x).p;
    return select(x < lower, 0.0, clamp(mass_between(start, tails_at(law, min(x, upper))) / mass, 0.0, 1.0));
  }
  const Value s = law.from(x);
  Value is_possible = is_finite(s) & (s >= law.least) & (s <= law.most) & (x >= lower) & (x <= upper);
  if (law.is_whole) is_possible = is_possible & equal(floor(x), x);
  const Value spread = select(is_possible, law.log_density(s) + law.log_slope(x) - log(mass), -kInfinity);
  return select(law.is_constant, select(equal(x, law.to(1.0)), law.is_whole ? 0.0 : kInfinity, -kInfinity), spread);
}

/// At 0 and 1 a law's quantiles are its ends.
Value at_probability(const Call& call, const Expr& expr, const std::vector<Tensor>& arguments, Value given) {
  const Value p = snapped_probability(given);
  call.builder.fail_if(!((p >= 0.0) & (p <= 1.0)), "ppf() takes a probability between 0 and 1", {{"p", p}});
  const double least = std::numeric_limits<double>::min();
  // A probability that lies on a step of a discrete law, but for rounding, belongs to the lower value.
  const Value slack = is_discrete_distribution(expr.name) ? 1e-12 * min(p, 1.0 - p) + 0x1p-52 * p : 0.0;
  const Value inside =
      distribution_quantile(call.builder, expr, arguments, max(p - slack, least), max(1.0 - p + slack, least));
  if (!call.form->law) return inside;
  const ScalarLaw law = call.form->law(call);
  const Value end = law.to(select(law.is_constant, 1.0, select(p < 0.5, law.least, law.most)));
  const Value lower = law.is_whole ? ceil(call.lower()) : call.lower();
  return select((p > 0.0) & (p < 1.0), inside, clamp(end, lower, law.is_whole ? floor(call.upper()) : call.upper()));
}

}  // namespace
}  // namespace mcsim::distributions

namespace mcsim {

ir::Value law_function(ir::Builder& builder, LawFunction function, const Expr& law,
                       const std::vector<Tensor>& arguments, ir::Value x) {
  const distributions::Call call(builder, law, arguments);
  if (call.form->vector) call.refuse("a vector has no cdf or ppf, and only multivariate_normal has a log_density");
  if (function == LawFunction::Ppf) return distributions::at_probability(call, law, arguments, x);
  builder.fail_if(is_nan(x), "a law is read at a value that is not a number", {{"", x}});
  if (call.form->law) return distributions::at_point(call, function, x);
  if (function == LawFunction::Cdf) return share_of_items(call, [=](ir::Value item) { return item <= x; });
  return log(share_of_items(call, [=](ir::Value item) { return equal(item, x); }));
}

}  // namespace mcsim
