#include "models/distributions/distributions.hpp"

#include <algorithm>

#include "models/distributions/forms.hpp"

namespace mcsim::distributions {
namespace {

Value law_quantile(const Call& call, const ScalarLaw& law, Tails at) {
  if (!call.is_truncated()) return law.to(law.quantile(at));
  const Truncated truncated = truncated_quantile(call.builder, law, call.lower(), call.upper(), at);
  call.require_mass(!truncated.is_empty);
  return truncated.value;
}

Value call_quantile(const Call& call, Tails at) {
  if (call.form->law) return law_quantile(call, call.form->law(call), at);
  if (!call.form->choose) call.refuse("a vector has no quantile, so it cannot be correlated with other inputs");
  return call.form->choose(call, at, true).scalar();
}

Tensor call_sample(const Call& call, Draws& draws) {
  const auto uniform = [&] { return uniform_tails(draws.draw({}, ir::Law::Uniform)); };
  if (call.form->vector) return call.form->vector(call, draws);
  if (call.form->choose) return call.form->choose(call, uniform(), false);
  const ScalarLaw law = call.form->law(call);
  return law.sample && !call.is_truncated() ? law.to(law.sample(draws)) : law_quantile(call, law, uniform());
}

Value call_at_normal_score(const Call& call, Value z) {
  const Tails exact = standard_normal().tails(z);
  const double least = std::numeric_limits<double>::min();
  const Tails at = {max(exact.p, least), max(exact.q, least)};
  if (!call.form->law) return call_quantile(call, at);
  const ScalarLaw law = call.form->law(call);
  return law.base == ScalarLaw::Base::Normal && !call.is_truncated() ? law.to(z) : law_quantile(call, law, at);
}

}  // namespace
}  // namespace mcsim::distributions

namespace mcsim {

std::vector<std::string> distribution_names() {
  std::vector<std::string> names;
  for (const distributions::Form& form : distributions::all_forms()) {
    if (names.empty() || names.back() != form.name) names.emplace_back(form.name);
  }
  return names;
}

bool is_elementwise_distribution(std::string_view name) {
  return std::ranges::any_of(distributions::all_forms(),
                             [&](const auto& form) { return form.name == name && form.law; });
}

bool is_discrete_distribution(std::string_view name) {
  const auto has_it = [&](const auto& forms) {
    return std::ranges::count(forms, name, &distributions::Form::name) > 0;
  };
  return has_it(distributions::count_forms()) || has_it(distributions::choice_forms());
}

Tensor sample_distribution(ir::Builder& builder, const Expr& call, const std::vector<Tensor>& arguments, Draws& draws) {
  return distributions::call_sample({builder, call, arguments}, draws);
}

ir::Value distribution_quantile(ir::Builder& builder, const Expr& call, const std::vector<Tensor>& arguments,
                                ir::Value p, ir::Value q) {
  return distributions::call_quantile({builder, call, arguments}, {p, q});
}

ir::Value distribution_at_normal_score(ir::Builder& builder, const Expr& call, const std::vector<Tensor>& arguments,
                                       ir::Value z) {
  return distributions::call_at_normal_score({builder, call, arguments}, z);
}

}  // namespace mcsim
