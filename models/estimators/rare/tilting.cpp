#include "models/estimators/rare/tilting.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "models/estimators/rare/steered_path.hpp"
#include "models/estimators/trials/branch.hpp"
#include "models/ir/copy.hpp"
#include "models/lower/rare/progress.hpp"
#include "rng/math.hpp"

namespace mcsim::estimators {

using ir::Value;

namespace {

/// Gives the draw of the law that has the rank of the standard normal z.
Value at_score(ir::Law law, Value z) {
  if (law == ir::Law::Normal) return z;
  if (law == ir::Law::Exponential) return max(-compute(ir::Op::LogNormCdf, {-z}), 0x1p-53);
  return min(max(compute(ir::Op::NormCdf, {z}), 0x1p-53), 1 - 0x1p-53);
}

class ByQuantile : public ir::Copy {
 public:
  using Copy::Copy;

 private:
  Value rewrite(const ir::Statement& s, const Values& x) override {
    if (s.kind != Kind::Draw || ir::takes_one_word(s.law) || s.law == ir::Law::WholeBetween) return Copy::rewrite(s, x);
    const Value p = out.draw(ir::Law::Uniform, site_of(s), x[0], x[1]), q = 1 - p, a = x[2];
    const auto gamma = [&](Value shape) {
      return select(equal(shape, 0), 0, compute(ir::Op::GammaQuantile, {p, q, shape}));
    };
    if (s.law == ir::Law::Gamma) return gamma(a);
    if (s.law == ir::Law::StudentScale) return sqrt(a / 2 / gamma(a / 2));
    if (s.law == ir::Law::Beta) return compute(ir::Op::BetaQuantile, {p, q, a, x[3]});
    if (s.law == ir::Law::Poisson) return select(equal(a, 0), 0, compute(ir::Op::PoissonQuantile, {p, q, a}));
    const Value is_certain = equal(a, 0) | equal(x[3], 0) | equal(x[3], 1);
    return select(is_certain, a * x[3], compute(ir::Op::BinomialQuantile, {p, q, a, x[3]}));
  }
};

class PathAtPoint : public SteeredPath {
 protected:
  PathAtPoint(ir::Builder& builder, const ir::Program& program, const std::vector<DrawBlock>& blocks, double negligible)
      : SteeredPath(builder, program, negligible), dimensions(count_coordinates(blocks)) {
    for (int first = 0; const DrawBlock& block : blocks)
      blocks_[block.site] = {block, std::exchange(first, first + block.size())};
  }

  /// The whole path goes into finish, between `before` and `after`.
  ir::Program make(const ir::Builder::Emit& before, const ir::Builder::Emit& after) {
    const ir::Variable steps = out.variable();
    out.in_path(out.program().finish, [&] {
      begin_steering();
      before();
      out.set(steps, 1);
      guarded([&] { out.set(steps, emit_as_statements()); });
      after();
    });
    out.program().reported_steps = static_cast<int>(steps);
    return take_program();
  }

  virtual Value coordinate(Value place) = 0;

  const int dimensions;

 private:
  Value draw(const ir::Statement& s, const Values& x) override {
    const auto found = blocks_.find(source.sites[s.target].name);
    if (found == blocks_.end()) return plain_draw(s, x);
    const DrawBlock& block = found->second.first;
    const Value place = safe_index(x[0] * block.visits + x[1] + found->second.second, dimensions);
    return out.choose((x[0] < block.steps) & (x[1] < block.visits), [&] { return at_score(s.law, coordinate(place)); },
                      [&] { return plain_draw(s, x); });
  }

  std::map<std::string, std::pair<DrawBlock, int>> blocks_;  // Each has the place of its first coordinate.
};

class TiltedPath final : public PathAtPoint {
 public:
  TiltedPath(ir::Builder& builder, const ir::Program& program, const Steering& steering)
      : PathAtPoint(builder, program, steering.blocks, negligible_weight(steering)), mixture_(steering.mixture) {}

  ir::Program make(int weight_column) {
    out.program().columns = source.columns;
    out.program().tally_sizes = source.tally_sizes;
    return PathAtPoint::make([&] { start(); },
                             [&] { record_all(records, weight_column, select(out.get(is_dropped), 0, weight())); });
  }

 private:
  Value weight() override { return out.get(weight_); }
  Value coordinate(Value place) override { return out.load(point_, place); }

  ir::ArrayId table(const std::function<void(const Component&, std::vector<double>&)>& add) {
    std::vector<double> values;
    for (const Component& component : mixture_) add(component, values);
    return out.data(std::make_shared<const std::vector<double>>(std::move(values)));
  }

  void start() {
    out.set(weight_ = out.variable(), 1);
    if (mixture_.empty()) return;
    means_ = table([](const Component& c, auto& all) { all.insert(all.end(), c.mean.begin(), c.mean.end()); });
    sds_ = table([](const Component& c, auto& all) { all.insert(all.end(), c.sd.begin(), c.sd.end()); });
    chances_ = table([](const Component& c, auto& all) { all.insert(all.end(), c.chances.begin(), c.chances.end()); });
    const auto sparse =
        static_cast<int>(std::ranges::count_if(mixture_, [](const Component& c) { return !c.chances.empty(); }));
    draw_point(sparse);
    out.set(weight_, 1 / density_ratio(sparse));
  }

  void draw_point(int sparse) {
    const ir::ArrayId ends =
        table([](const Component& c, auto& all) { all.push_back((all.empty() ? 0 : all.back()) + c.share); });
    const Value pick = out.draw(ir::Law::Uniform, out.site({"rare.component"}), 0, 0);
    const Value chosen = safe_index(out.search(ends, pick), static_cast<double>(mixture_.size()));
    const auto draw_at = [&](const char* name, ir::Law law, Value i) {
      return out.draw(law, out.site({name, ir::Site::Pairing::Visit}), 0, i);
    };
    point_ = out.array(dimensions);
    out.loop(dimensions, [&](Value i, ir::Label) {
      const Value place = whole_add(whole_multiply(chosen, dimensions), i),
                  plain = draw_at("rare.point", ir::Law::Normal, i);
      const Value is_moved = out.choose(
          chosen < sparse, [&] { return draw_at("rare.sparse", ir::Law::Uniform, i) < out.load(chances_, place); },
          [] { return Value(1); });
      out.store(point_, i, select(is_moved, fma(out.load(sds_, place), plain, out.load(means_, place)), plain));
    });
  }

  /// Emits the mixture's density at the point, over the standard normal one.
  Value density_ratio(int sparse) {
    const ir::ArrayId log_scales = table([](const Component& c, auto& all) {
      all.push_back(rng::log(c.share));
      for (const double sd : c.sd) all.back() -= c.chances.empty() ? rng::log(sd) : 0;
    });
    const ir::Variable total = out.variable(), exponent = out.variable();
    out.set(total, 0);
    for (const bool is_sparse : {true, false}) {
      out.loop(is_sparse ? sparse : static_cast<int>(mixture_.size()) - sparse, [&](Value turn, ir::Label) {
        const Value component = whole_add(turn, is_sparse ? 0 : sparse);
        out.set(exponent, out.load(log_scales, component));
        out.loop(dimensions, [&](Value i, ir::Label) {
          const Value place = whole_add(whole_multiply(component, dimensions), i), sd = out.load(sds_, place);
          const Value z = out.load(point_, i), own = (z - out.load(means_, place)) / sd;
          Value term = (z - own) * (z + own) / 2;
          if (is_sparse) term = log(fma(out.load(chances_, place), exp(term) / sd, 1 - out.load(chances_, place)));
          out.set(exponent, out.get(exponent) + term);
        });
        out.set(total, out.get(total) + exp(out.get(exponent)));
      });
    }
    return out.get(total);
  }

  const std::vector<Component>& mixture_;
  ir::ArrayId point_{}, means_{}, sds_{}, chances_{};
  ir::Variable weight_{};
};

class GivenPoint final : public PathAtPoint {
 public:
  GivenPoint(ir::Builder& builder, const LoweredModel& lowered, const std::vector<DrawBlock>& blocks)
      : PathAtPoint(builder, lowered.program, blocks, 1),
        keeps_best_(lowered.progress_follows_path),
        points_(builder.data(stand_in_for_starts())) {}

  ir::Program make(int column) {
    out.program().columns = 2;
    return PathAtPoint::make([] {},
                             [&] {
                               out.record(0, select(out.get(is_dropped), -kFullProgress, out.get(progress)));
                               out.record(1, select(out.get(is_dropped), 0, records.at(0.0, column)));
                             });
  }

 private:
  Value weight() override { return 0; }
  Value coordinate(Value place) override {
    return out.load(points_, whole_add(safe_index(out.path_index() * dimensions, ir::kMaxCount), place));
  }

  Value rewrite(const ir::Statement& s, const Values& x) override {
    if (s.kind == Kind::Tally) return {};
    if (s.kind != Kind::Trace || !keeps_best_) return SteeredPath::rewrite(s, x);
    return SteeredPath::rewrite(s, {max(x[0], out.get(progress))});
  }

  bool keeps_best_;
  ir::ArrayId points_;
};

}  // namespace

int count_coordinates(const std::vector<DrawBlock>& blocks) {
  int count = 0;
  for (const DrawBlock& block : blocks) count += block.size();
  return count;
}

ir::Program with_draws_by_quantile(const ir::Program& program) { return ir::rewritten<ByQuantile>(program); }

ir::Program tilted(const LoweredModel& lowered, const Steering& steering) {
  ir::Builder out;
  return TiltedPath(out, lowered.program, steering).make(lowered.weight_column);
}

ir::Program at_given_points(const LoweredModel& lowered, const std::vector<DrawBlock>& blocks, int column) {
  ir::Builder out;
  return GivenPoint(out, lowered, blocks).make(column);
}

}  // namespace mcsim::estimators
