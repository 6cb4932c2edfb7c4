#include "models/estimators/rare/tilting.hpp"

#include <map>
#include <memory>
#include <string>
#include <utility>

#include "models/estimators/rare/steered_path.hpp"
#include "models/estimators/trials/branch.hpp"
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
    if (found == blocks_.end()) return Copy::rewrite(s, x);
    const DrawBlock& block = found->second.first;
    const Value place = safe_index(x[0] * block.visits + x[1] + found->second.second, dimensions);
    return out.choose((x[0] < block.steps) & (x[1] < block.visits), [&] { return at_score(s.law, coordinate(place)); },
                      [&] { return Copy::rewrite(s, x); });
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
    draw_point();
    out.set(weight_, 1 / density_ratio());
  }

  /// The first component is the spike.
  void draw_point() {
    const auto uniform = [&](const char* name) { return out.draw(ir::Law::Uniform, out.site({name}), 0, 0); };
    const ir::ArrayId ends =
        table([](const Component& c, auto& all) { all.push_back((all.empty() ? 0 : all.back()) + c.share); });
    const Value chosen = safe_index(out.search(ends, uniform("rare.component")), static_cast<double>(mixture_.size()));
    const Value spike = select(equal(chosen, 0), floor(uniform("rare.spike") * dimensions), -1);
    const int site = out.site({"rare.point", ir::Site::Pairing::Visit});
    point_ = out.array(dimensions);
    out.loop(dimensions, [&](Value i, ir::Label) {
      const Value place = whole_add(whole_multiply(chosen, dimensions), i);
      const Value sd = select(equal(i, spike), Component::kSpikeWidth, out.load(sds_, place));
      out.store(point_, i, fma(sd, out.draw(ir::Law::Normal, site, 0, i), out.load(means_, place)));
    });
  }

  /// Emits the mixture's density at the point, over the standard normal one.
  Value density_ratio() {
    constexpr double kWidth = Component::kSpikeWidth;
    const ir::ArrayId log_scales = table([](const Component& c, auto& all) {
      all.push_back(rng::log(c.share));
      for (const double sd : c.sd) all.back() -= rng::log(sd);
    });
    const ir::Variable total = out.variable(), exponent = out.variable();
    out.set(total, 0);
    out.loop(dimensions, [&](Value i, ir::Label) {
      const Value z = out.load(point_, i);
      out.set(total, out.get(total) + exp(z * z * ((1 - 1 / (kWidth * kWidth)) / 2)));
    });
    out.set(total, out.get(total) * out.parameter(mixture_[0].share / (kWidth * dimensions)));
    out.loop(static_cast<double>(mixture_.size() - 1), [&](Value turn, ir::Label) {
      const Value component = whole_add(turn, 1);
      out.set(exponent, out.load(log_scales, component));
      out.loop(dimensions, [&](Value i, ir::Label) {
        const Value place = whole_add(whole_multiply(component, dimensions), i);
        const Value z = out.load(point_, i), own = (z - out.load(means_, place)) / out.load(sds_, place);
        out.set(exponent, fma(z - own, (z + own) / 2, out.get(exponent)));
      });
      out.set(total, out.get(total) + exp(out.get(exponent)));
    });
    return out.get(total);
  }

  const std::vector<Component>& mixture_;
  ir::ArrayId point_{}, means_{}, sds_{};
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

ir::Program tilted(const LoweredModel& lowered, const Steering& steering) {
  ir::Builder out;
  return TiltedPath(out, lowered.program, steering).make(lowered.weight_column);
}

ir::Program at_given_points(const LoweredModel& lowered, const std::vector<DrawBlock>& blocks, int column) {
  ir::Builder out;
  return GivenPoint(out, lowered, blocks).make(column);
}

}  // namespace mcsim::estimators
