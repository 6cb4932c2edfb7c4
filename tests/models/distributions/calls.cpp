#include "tests/models/distributions/calls.hpp"

#include <cmath>
#include <map>

#include "models/distributions/distributions.hpp"
#include "models/syntax/parse.hpp"

namespace mcsim::testing {
namespace {

/// Counts the visits of every part, and holds the lowering to what it says of them.
class CountedDraws : public Draws {
 public:
  explicit CountedDraws(ir::Builder& builder) : builder_(builder), visits_(builder.variable(ir::Type::Whole)) {
    builder.set(visits_, 0.0);
  }

  ir::Value draw(Use use, ir::Law law, const std::vector<ir::Value>& arguments) override {
    if (sites_.contains(use.part) && !use.repeated) throw std::logic_error("a part is drawn twice");
    if (!sites_.contains(use.part)) sites_[use.part] = builder_.site({"part " + std::to_string(use.part)});
    const ir::Value visit = use.repeated ? builder_.get(visits_) : 0.0;
    if (use.repeated) builder_.set(visits_, whole_add(visit, 1.0));
    return builder_.draw(law, sites_[use.part], 0.0, visit, arguments);
  }

 private:
  ir::Builder& builder_;
  ir::Variable visits_;
  std::map<int, int> sites_;
};

void flatten(const Expr& expr, double sign, std::vector<double>& numbers) {
  if (expr.kind == Expr::Kind::Number) numbers.push_back(sign * expr.number);
  if (expr.kind == Expr::Kind::Name) numbers.push_back(expr.name == "inf" ? sign * INFINITY : NAN);
  for (const Expr& item : expr.args) flatten(item, expr.kind == Expr::Kind::Negate ? -sign : sign, numbers);
}

Shape shape_of(const Expr& expr) {
  if (expr.kind != Expr::Kind::List) return {};
  const int length = static_cast<int>(expr.args.size());
  const Shape item = shape_of(expr.args.front());
  return item.rank == 0 ? Shape::vector(length) : Shape::matrix(length, item.columns);
}

Tensor argument(ir::Builder& builder, const Expr& expr, Numbers how) {
  std::vector<double> numbers;
  flatten(expr, 1, numbers);
  const Shape shape = shape_of(expr);
  if (how == Numbers::Literals && shape.size() <= kShort) return {shape, {numbers.begin(), numbers.end()}};
  Tensor shared = host_tensor(builder, shape, numbers);
  if (how != Numbers::PerPath) return shared;
  const Place place(builder, shape);
  place.write(shared);
  return place.read();
}

}  // namespace

LoweredCall::LoweredCall(const std::string& text, Numbers numbers, Route route, double level) {
  const Expr call = parse_expression(whole_text(text, "call"));
  ir::Builder builder;
  builder.in_path(builder.program().finish, [&] {
    std::vector<Tensor> arguments;
    arguments.reserve(call.args.size());
    for (const Expr& expr : call.args) arguments.push_back(argument(builder, expr, numbers));
    CountedDraws draws(builder);
    Tensor result;
    if (route == Route::Sample) {
      result = sample_distribution(builder, call, arguments, draws);
    } else if (route == Route::Score) {
      result = distribution_at_normal_score(builder, call, arguments, draws.draw({}, ir::Law::Normal, {}));
    } else {
      const ir::Value u = level == 0 ? draws.draw({}, ir::Law::Uniform, {}) : std::abs(level);
      result = distribution_quantile(builder, call, arguments, level < 0 ? 1.0 - u : u, level < 0 ? u : 1.0 - u);
    }
    builder.program().columns = result.shape().size();
    repeat(builder, result.shape().size(), [&](ir::Value i) { builder.record(i, result[i]); });
  });
  program_ = builder.program();
}

std::vector<std::vector<double>> LoweredCall::columns(int paths) const {
  ir::Evaluator evaluator(program_);
  std::vector<std::vector<double>> columns(program_.columns);
  for (int path = 0; path < paths; ++path) {
    const ir::PathResult result = evaluator.run_path(7, path);
    if (result.failure) throw std::runtime_error(result.failure->message);
    for (std::size_t i = 0; i < columns.size(); ++i) columns[i].push_back(result.columns[i]);
  }
  return columns;
}

std::string complaint(const std::string& text, Numbers numbers, Route route) {
  try {
    LoweredCall(text, numbers, route).columns(1);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return {};
}

std::string list_of(int count, const std::function<std::string(int)>& item) {
  std::string text = "[";
  for (int i = 0; i < count; ++i) text += (i > 0 ? ", " : "") + item(i);
  return text + "]";
}

}  // namespace mcsim::testing
