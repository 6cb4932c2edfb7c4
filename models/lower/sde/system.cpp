#include "models/lower/sde/system.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "models/lower/language/draw_names.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/sde/field_place.hpp"
#include "models/lower/sde/reaction_jumps.hpp"
#include "models/lower/sde/terms.hpp"
#include "models/lower/time/watching.hpp"

namespace mcsim {

using ir::Value;

namespace {

const Noise* declared_noise(const Lowering& lowering, const std::string& name) {
  return lowering.names.is(name, Names::Kind::Noise) ? &lowering.model.noise[lowering.names.find(name)->index]
                                                     : nullptr;
}

Tensor filled_with_zeros(ir::Builder& builder, Shape shape) {
  return Tensor::generate(builder, shape, true, [](Value, Value) { return Value(0); });
}

/// Adds expr to base, or subtracts it, term by term, so that each product is fused into the sum.
Tensor with_terms(const Tensor& base, const Expr& expr, bool minus, const Context& context) {
  ir::Builder& builder = context.builder();
  const ir::Builder::At at(builder, expr.at);
  const auto is = [&](Operator op) { return expr.kind == Expr::Kind::Binary && expr.ops[0] == op; };
  if (expr.kind == Expr::Kind::Negate) return with_terms(base, expr.args[0], !minus, context);
  if (is(Operator::Add) || is(Operator::Subtract)) {
    return with_terms(with_terms(base, expr.args[0], minus, context), expr.args[1], minus != is(Operator::Subtract),
                      context);
  }
  const Tensor a = lower_expression(is(Operator::Multiply) ? expr.args[0] : expr, context);
  const Tensor b = is(Operator::Multiply) ? lower_expression(expr.args[1], context) : Tensor(1.0);
  if (const Shape shape = broadcast(builder, a.shape(), b.shape()); shape.rank > base.shape().rank) {
    throw InputError(expr.at,
                     fmt::format("this term is {}, and its state is {}", describe(shape), describe(base.shape())));
  }
  return elementwise(builder, {a, b, base}, [minus](const auto& x) { return fma(x[0], minus ? -x[1] : x[1], x[2]); });
}

}  // namespace

NoiseNames find_noises(Lowering& lowering) {
  const Model& model = lowering.model;
  NameSet used;
  for (const Definition& equation : model.sde) used.merge(lowering.names.reached_by(equation.value));
  NoiseNames names;
  for (const Noise& noise : model.noise) {
    if (!used.contains(noise.name)) continue;
    (noise.rate ? names.jumps : names.brownian).push_back(noise.name);
    if (!noise.rate && !noise.size && !noise.correlation) names.scalar_brownian.push_back(noise.name);
  }
  for (const std::string& name : used) {
    if (!name.starts_with("dW") || name.ends_with('(') || lowering.names.find(name) != nullptr) continue;
    names.brownian.push_back(name);
    names.scalar_brownian.push_back(name);
  }
  return names;
}

SdeSystem::SdeSystem(Lowering& lowering, NoiseNames names, std::vector<CorrelatedGroup> groups)
    : lowering_(lowering), names_(std::move(names)) {
  for (const Definition& equation : lowering.model.sde) states_.push_back(lowering.names.find(equation.name)->index);
  lay_out_noises(std::move(groups));
  split_equations();
  find_forms();
  if (!lowering.piece->can_be_cut()) return;
  ir::Builder& builder = lowering.builder;
  builder.in_path(builder.program().init, [&] { builder.set(barred_.emplace(builder.variable()), -1); });
}

SdeSystem::Terms SdeSystem::Terms::only(const std::function<bool(std::size_t)>& is_wanted) const {
  Terms some{{}, may_draw, has_drift};
  for (std::size_t i = 0; i < of_equation.size(); ++i)
    some.of_equation.push_back(is_wanted(i) ? of_equation[i] : std::nullopt);
  return some;
}

void SdeSystem::find_forms() {
  const Model& model = lowering_.model;
  moved_ = species_of(model);
  for (std::size_t i = 0; i < model.sde.size(); ++i) {
    moved_.insert(model.sde[i].name);
    if (continuous_.of_equation[i]) flowing_.insert(model.sde[i].name);
  }
  const NameSet brownian(names_.brownian.begin(), names_.brownian.end());
  for (std::size_t i = 0; i < model.sde.size(); ++i) {
    traits_.push_back(find_traits(lowering_.names, model.sde[i].name, drift_.of_equation[i], diffusion_.of_equation[i],
                                  flowing_, brownian));
  }
  // With additive noise the two kinds of calculus agree.
  for (const Noise& noise : model.noise) {
    const bool matters = brownian.contains(noise.name) && !all_of(&EquationTraits::has_additive_noise);
    if (noise.is_stratonovich && matters) stratonovich_.insert(noise.name);
  }
}

std::vector<Place> SdeSystem::flowing_places() const {
  std::vector<Place> places;
  for (const std::string& name : flowing_) places.push_back(lowering_.globals.state(lowering_.names.find(name)->index));
  return places;
}

bool SdeSystem::reads_time() const {
  return std::ranges::any_of(continuous_.of_equation, [&](const std::optional<Expr>& terms) {
    return terms && mcsim::reads_time(lowering_.names, *terms);
  });
}

bool SdeSystem::chooses_steps() const {
  const RunSection& run = lowering_.model.run;
  return (run.method == Method::Default || run.method == Method::Ssa) && run.refines() && !is_stratonovich();
}

Value SdeSystem::barred_direction() const { return barred_ ? lowering_.builder.get(*barred_) : -1.0; }

void SdeSystem::bar_direction(Value direction) const { lowering_.builder.set(barred_.value(), direction); }

void SdeSystem::lay_out_noises(std::vector<CorrelatedGroup> groups) {
  ir::Builder& builder = lowering_.builder;
  const auto shape_of = [&](const std::string& name) {
    const Noise* noise = declared_noise(lowering_, name);
    if (noise == nullptr) return Shape{};
    if (noise->size)
      return Shape::vector(static_cast<int>(constant_whole(*noise->size, lowering_, "size", 1, kMaxPathVector)));
    Shape implied;
    if (noise->correlation) implied = lower_constant(*noise->correlation, lowering_).shape();
    if (noise->correlation && implied.rank == 0) throw InputError(noise->at, "a noise with a correlation needs a size");
    ir::Block unused;
    if (noise->rate)
      builder.in_path(
          unused, [&] { implied = lower_expression(*noise->rate, step_context().without_draws("a rate")).shape(); });
    return implied.rank == 0 ? implied : Shape::vector(implied.length());
  };
  is_correlated_ = !groups.empty();
  NameSet grouped;
  for (CorrelatedGroup& group : groups) {
    Block& block = blocks_.emplace_back(Block{std::move(group.mixer)});
    for (const Named& member : group.members) grouped.insert(block.names.emplace_back(member.name));
  }
  for (const std::string& name : names_.jumps) shapes_[name] = shape_of(name);
  for (const std::string& name : names_.brownian) {
    const Shape shape = shapes_[name] = shape_of(name);
    first_factor_[name] = std::exchange(factors_, factors_ + shape.size());
    if (grouped.contains(name)) continue;
    const Noise* noise = declared_noise(lowering_, name);
    const bool correlated = noise != nullptr && noise->correlation;
    is_correlated_ = is_correlated_ || correlated;
    blocks_.push_back({correlated ? lower_mixer(lowering_, *noise, shape.size()) : Mixer(), {name}});
  }
  no_increments_["dt"] = Value(0);
  for (const auto& [name, shape] : shapes_) no_increments_[name] = filled_with_zeros(builder, shape);
}

void SdeSystem::split_equations() {
  const Model& model = lowering_.model;
  NameSet all;
  for (const auto& [name, zero] : no_increments_) all.insert(name);
  SdeTerms terms(lowering_.names, all);
  for (std::size_t i = 0; i < model.sde.size(); ++i) {
    const Definition& equation = model.sde[i];
    for (const std::string& name : lowering_.names.reached_by(equation.value)) {
      const bool is_differential =
          name.starts_with('d') && name != "dt" && lowering_.names.find(name) == nullptr &&
          std::ranges::any_of(model.sde, [&](const Definition& other) { return "d" + other.name == name; });
      if (is_differential) {
        throw InputError(
            equation.value.at,
            fmt::format("'{}' is the differential of the state {}, which an equation cannot use", name, name.substr(1)),
            "name the Brownian increment dW1, or write the terms out");
      }
      if (all.contains(name) && name != "dt" && lowering_.names.find(name) == nullptr &&
          lowering_.globals.state(states_[i]).shape().rank > 0) {
        throw InputError(
            equation.value.at,
            fmt::format("'{}' is not declared, so it would be one increment for the whole vector", name),
            fmt::format("declare it under noise: {0}: {{size: {1}}} for one each, or {0}: {{}} for a shared one", name,
                        lowering_.globals.state(states_[i]).shape().columns));
      }
    }
    // Names are checked first, since "unknown name" explains a misspelt increment better than "a term has no
    // increment".
    lowering_.names.require_known(equation.value);
    terms.check(equation.value);
  }
  const auto part = [&](const NameSet& wanted, bool may_draw) {
    Terms split{.may_draw = may_draw, .has_drift = wanted.contains("dt")};
    for (const Definition& equation : model.sde) split.of_equation.push_back(terms.part(equation.value, wanted));
    return split;
  };
  NameSet wanted(names_.brownian.begin(), names_.brownian.end());
  diffusion_ = part(wanted, false);
  drift_ = part({"dt"}, false);
  wanted.insert("dt");
  continuous_ = part(wanted, false);
  for (const std::string& name : names_.jumps) jumps_.push_back(part({name}, true));
}

Field SdeSystem::state() const {
  Field field;
  for (const int index : states_) field.push_back(lowering_.globals.state(index).read());
  return field;
}

Field SdeSystem::zeros() const {
  Field field;
  for (const int index : states_)
    field.push_back(filled_with_zeros(lowering_.builder, lowering_.globals.state(index).shape()));
  return field;
}

void SdeSystem::set_state(const Field& field) const {
  for (std::size_t i = 0; i < states_.size(); ++i) {
    const ir::Builder::At at(lowering_.builder, lowering_.model.sde[i].at);
    lowering_.globals.set_state(states_[i], field[i]);
  }
}

Field SdeSystem::copied(const Field& field) const {
  Field copy;
  for (const Tensor& value : field) copy.push_back(value.copied(lowering_.builder));
  return copy;
}

Field SdeSystem::plus(const Field& a, Value scale, const Field& b) const {
  ir::Builder& builder = lowering_.builder;
  Field sum;
  for (std::size_t i = 0; i < a.size(); ++i) {
    sum.push_back(
        elementwise(builder, {a[i], b[i]}, [scale](const auto& x) { return fma(scale, x[1], x[0]); }).stored(builder));
  }
  return sum;
}

Context SdeSystem::seeing(const Field& state, Context context) const {
  auto values = std::make_shared<TensorMap>();
  for (std::size_t i = 0; i < states_.size(); ++i) (*values)[lowering_.model.sde[i].name] = state[i];
  context.state = values;
  // The expression is lowered once more, and must find the same observers again.
  if (context.observers) context.observers = std::make_shared<ObserverCursor>(ObserverCursor{context.observers->list});
  return context;
}

Value SdeSystem::dt() const { return lowering_.piece->length(); }

Context SdeSystem::step_context() const {
  Clock clock = *lowering_.piece->clock(0);
  clock.numbers_draws_along_path = false;
  Context context = lowering_.on_path("sde", std::make_shared<Clock>(clock));
  context.every_step = true;
  return context;
}

Tensor SdeSystem::draw_normals(const std::string& prefix, bool repeated) const {
  ir::Builder& builder = lowering_.builder;
  const Place normals(builder, Shape::vector(factors_));
  for (const std::string& name : names_.brownian) {
    const Shape shape = shapes_.at(name);
    const std::shared_ptr<Draws> site = lowering_.sites.named(prefix + name, step_context());
    repeat(builder, shape.size(), [&](Value i) {
      const Value z = site->draw({.repeated = repeated || shape.rank > 0}, ir::Law::Normal);
      normals.set(0.0, whole_add(i, first_factor_.at(name)), z);
    });
  }
  return normals.read();
}

Tensor SdeSystem::splitting_normals() const {
  ir::Builder& builder = lowering_.builder;
  const Place normals(builder, Shape::vector(factors_));
  for (const std::string& name : names_.brownian) {
    const Shape shape = shapes_.at(name);
    const std::string site = draw_names::halves(draw_names::increment(name) + ".0", 1);
    const auto pairing = shape.rank > 0 ? ir::Site::Pairing::Visit : ir::Site::Pairing::Step;
    repeat(builder, shape.size(), [&](Value i) {
      const Value z = lowering_.sites.draw_at(site, ir::Law::Normal, builder.step_index(), i, pairing);
      normals.set(0.0, whole_add(i, first_factor_.at(name)), z);
    });
  }
  return normals.read();
}

TensorMap SdeSystem::increments(const Tensor& factors, Value scale) const {
  ir::Builder& builder = lowering_.builder;
  TensorMap result;
  for (const Block& block : blocks_) {
    const std::string& first = block.names.front();
    if (shapes_.at(first).rank > 0) {
      const auto own = [factors, offset = first_factor_.at(first)](Value, Value i) {
        return factors[whole_add(i, offset)];
      };
      result[first] = block.mixer.mix(builder, Tensor::generate(builder, shapes_.at(first), false, own), scale);
      continue;
    }
    std::vector<Tensor> own;
    own.reserve(block.names.size());
    for (const std::string& name : block.names) own.emplace_back(factors[first_factor_.at(name)]);
    const Tensor mixed = block.mixer.mix(builder, stack(builder, own), scale);
    for (std::size_t i = 0; i < own.size(); ++i) result[block.names[i]] = mixed[static_cast<double>(i)];
  }
  return result;
}

TensorMap SdeSystem::unit_increments(Value k, Value size) const {
  return increments(
      Tensor::generate(lowering_.builder, Shape::vector(factors_), false, [k](Value, Value i) { return equal(i, k); }),
      size);
}

void SdeSystem::for_each_factor(const std::function<void(Value k)>& body) const {
  constexpr int kFew = 3;
  if (factors_ <= kFew) return repeat(lowering_.builder, factors_, body);
  lowering_.builder.loop(factors_, [&](Value k, ir::Label) { body(k); });
}

Field SdeSystem::added(const Field& base, const Terms& terms, const TensorMap& increments, const Point& where) const {
  const Model& model = lowering_.model;
  Context context = step_context();
  context.clock = where.clock ? where.clock : lowering_.piece->clock(where.share);
  context.repeated = true;
  if (!terms.may_draw) context.no_draws = "the factor of dt or of a Brownian increment";
  auto all = std::make_shared<TensorMap>(increments);
  all->insert(no_increments_.begin(), no_increments_.end());
  context.increments = all;
  if (where.state != nullptr) context = seeing(*where.state, context);

  LetReaders readers;
  for (const std::optional<Expr>& expr : terms.of_equation) {
    if (expr) readers.certain.push_back(&*expr);
  }
  context = lowering_.lets.shared_by(readers, context);

  Field result = base;
  for (std::size_t i = 0; i < states_.size(); ++i) {
    if (!terms.of_equation[i]) continue;
    context.entry = "sde." + model.sde[i].name;
    result[i] = with_terms(base[i], *terms.of_equation[i], false, context).stored(lowering_.builder);
  }
  if (!terms.has_drift || !is_stratonovich()) return result;
  return with_stratonovich_drift(result, increments.at("dt").scalar(), where);
}

Field SdeSystem::derivative(const Terms& terms, const TensorMap& increments, const Field& direction,
                            const Point& where) const {
  ir::Builder& builder = lowering_.builder;
  const FieldPlace at(builder, where.state != nullptr ? *where.state : state());
  const FieldPlace along(builder, direction);
  const FieldPlace value(builder, zeros());
  const FieldPlace slope(builder, zeros());
  ir::Tangents tangents(builder);
  at.pair_with(along, tangents);
  value.pair_with(slope, tangents);
  tangents.emit(builder.capture([&] {
    const Field state = at.read();
    value.write(added(zeros(), terms, increments, {&state, where.share, where.clock}));
  }));
  return slope.read();
}

Field SdeSystem::diffusion_derivative(const TensorMap& increments, const TensorMap& direction,
                                      const Point& where) const {
  return derivative(diffusion_, increments, added(zeros(), diffusion_, direction, where), where);
}

Field SdeSystem::drift_derivative(const Field& direction) const {
  Terms as_written = drift_;
  as_written.has_drift = false;
  return derivative(as_written, {{"dt", Value(1)}}, direction, {});
}

// A Stratonovich term is the Ito term, and half the derivative of its factor along the noise of the state.
Field SdeSystem::with_stratonovich_drift(const Field& base, Value dt, const Point& where) const {
  const FieldPlace sum(lowering_.builder, base);
  for_each_factor([&](Value k) {
    const TensorMap unit = unit_increments(k);
    TensorMap own = unit;
    std::erase_if(own, [&](const auto& entry) { return !stratonovich_.contains(entry.first); });
    sum.add_scaled(diffusion_derivative(own, unit, where), dt / 2);
  });
  return sum.read();
}

}  // namespace mcsim
