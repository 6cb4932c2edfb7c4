#include "models/estimators/rare/wide_draws.hpp"

#include <string>

namespace mcsim::estimators {

using ir::Value;

namespace {

/// Under the wide laws, a chance of 1e-9 in the tail of a draw becomes a few percent.
constexpr double kNormalScale = 3, kExponentialScale = 8;

/// A wide uniform lies at the distance exp(-kExponentialScale * E) / 2 from the end that the plain one is nearer to.
Value widened(ir::Law law, Value plain) {
  if (law != ir::Law::Uniform) return plain * (law == ir::Law::Normal ? kNormalScale : kExponentialScale);
  const Value distance = max(exp(kExponentialScale * log(2 * min(plain, 1 - plain))) / 2, 0x1p-53);
  return select(plain < 0.5, distance, 1 - distance);
}

/// Emits the wide law's density at x, over the plain law's.
Value density_ratio(ir::Law law, Value x) {
  if (law == ir::Law::Normal) return exp(x * x * ((1 - 1 / (kNormalScale * kNormalScale)) / 2)) / kNormalScale;
  const Value exponential = law == ir::Law::Uniform ? -log(2 * min(x, 1 - x)) : x;
  return exp(exponential * (1 - 1 / kExponentialScale)) / kExponentialScale;
}

}  // namespace

bool is_own_draw(const ir::Program& program, const ir::Statement& draw) {
  return ir::takes_one_word(draw.law) && program.sites[draw.target].name.find('#') != std::string::npos;
}

bool is_choice_of_reaction(const ir::Program& program, const ir::Statement& draw) {
  return program.sites[draw.target].name.starts_with("reactions.pick");
}

WideDraws::WideDraws(ir::Builder& out, const ir::Program& source, const Splitting& plan)
    : out_(out), source_(source), plan_(plan) {
  ir::for_each_path_statement(source, [&](const ir::Statement& s) {
    if (s.kind == ir::Statement::Kind::Draw) ++statements_[s.target];
  });
}

WideDraws::Drawn WideDraws::widen(const ir::Statement& draw, const std::vector<Value>& address, Value plain,
                                  bool is_at_start) {
  const ir::Site& site = source_.sites[draw.target];
  const double chance = is_at_start ? plan_.wide_at_start : plan_.wide_in_steps;
  // Two statements may draw at one address, and then the weight would count that value twice.
  const bool is_drawn_once = statements_.at(draw.target) == 1 || site.pairing == ir::Site::Pairing::Visit;
  const bool may_widen = is_own_draw(source_, draw) || (plan_.widens_reactions && is_choice_of_reaction(source_, draw));
  if (!may_widen || !is_drawn_once || chance == 0) return {plain};
  if (!choosers_.contains(draw.target)) choosers_[draw.target] = out_.site({site.name + "/wide", site.pairing});
  const Value share = out_.parameter(chance);
  const Value is_wide = out_.draw(ir::Law::Uniform, choosers_[draw.target], address[0], address[1]) < share;
  const Value value = out_.choose(
      is_wide, [&] { return widened(draw.law, plain); }, [&] { return plain; });
  return {value, 1 / fma(share, density_ratio(draw.law, value), 1 - share)};
}

}  // namespace mcsim::estimators
