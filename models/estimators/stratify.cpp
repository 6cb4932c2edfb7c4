#include "models/estimators/stratify.hpp"

#include <algorithm>
#include <utility>

#include "models/estimators/bridge.hpp"
#include "models/ir/copy.hpp"

namespace mcsim::estimators {

using ir::Value;

namespace {

constexpr int kMostDimensions = 2048;  // each takes 8 KB of table
constexpr int kMostInputDimensions = 1024;
constexpr int kMostKnots = 32;

/// The dimensions, or the bridge's factors, of a site's first visits.
struct Allotment {
  int first = 0, count = 0;
};

struct Allotments {
  std::map<std::string, Allotment> inputs, walks;
  Bridge::Layout bridge;
  int dimensions() const { return bridge.first_dimension + bridge.factors * bridge.knots; }
};

Allotments allot(const DrawCounts& draw_counts) {
  // A lone number tends to matter more than an element of a long vector, and the first dimensions are the best.
  std::vector<std::pair<std::string, SiteUse>> sites(draw_counts.sites.begin(), draw_counts.sites.end());
  std::ranges::sort(sites, {}, [](const auto& site) { return std::pair(site.second.visits, site.second.order); });
  Allotments found;
  Bridge::Layout& bridge = found.bridge;
  for (const auto& [name, use] : sites) {
    const int count = static_cast<int>(std::min<double>(use.visits, kMostInputDimensions - bridge.first_dimension));
    if (use.in_steps || !takes_one_word(use.law) || count == 0) continue;
    found.inputs[name] = {bridge.first_dimension, count};
    bridge.first_dimension += count;
  }
  const int room = kMostDimensions - bridge.first_dimension;
  for (const auto& [name, use] : sites) {
    if (!use.steady || use.law != ir::Law::Normal || use.visits == 0 || bridge.factors + use.visits > room) continue;
    found.walks[name] = {bridge.factors, static_cast<int>(use.visits)};
    bridge.factors += static_cast<int>(use.visits);
  }
  if (bridge.factors == 0) return found;
  // A path with no end in sight has its knots on its first steps.
  constexpr double kLongestHorizon = 1e6;
  bridge.terms =
      draw_counts.stops && draw_counts.steps > kLongestHorizon ? kMostKnots : static_cast<int>(draw_counts.steps);
  bridge.knots = std::min({kMostKnots, bridge.terms, room / bridge.factors});
  return found;
}

Value law_at(ir::Law law, Value u) {
  if (law == ir::Law::Normal) return compute(ir::Op::NormPpf, {u});
  return law == ir::Law::Exponential ? -compute(ir::Op::Log1p, {-u}) : u;
}

class OnPoints : public ir::Copy {
 public:
  OnPoints(ir::Builder& out, const ir::Program& source, const Allotments& allotments, const PointSet& set)
      : Copy(out, source), allotments_(allotments), set_(set) {}

 private:
  void start_path() override {
    point_.emplace(out, set_, allotments_.dimensions());
    if (allotments_.bridge.knots == 0) return;
    bridge_.emplace(out, *point_, allotments_.bridge);
    for (int site = 0; site < std::ssize(source.sites); ++site) {
      const auto walk = allotments_.walks.find(source.sites[site].name);
      if (walk != allotments_.walks.end())
        readers_[site] = bridge_->start_reading(walk->second.first, walk->second.count);
    }
  }

  Value rewrite(const ir::Statement& s, const Values& x) override {
    if (s.kind != Kind::Draw) return Copy::rewrite(s, x);
    const Value visit = x[1];
    if (const auto reader = readers_.find(s.target); reader != readers_.end()) {
      const Value factor = safe_index(visit, reader->second.knot.shape().size());
      return bridge_->next(reader->second, factor, Copy::rewrite(s, x));
    }
    const auto input = allotments_.inputs.find(source.sites[s.target].name);
    if (input == allotments_.inputs.end()) return Copy::rewrite(s, x);
    const Allotment own = input->second;
    const auto on_point = [&] { return law_at(s.law, point_->coordinate(whole_add(visit, own.first))); };
    if (visit.is(0)) return on_point();
    out.program().sites[site_of(s)].consecutive = false;
    return out.choose(visit < own.count, on_point, [&] { return Copy::rewrite(s, x); });
  }

  const Allotments& allotments_;
  PointSet set_;
  std::optional<Point> point_;
  std::optional<Bridge> bridge_;
  std::map<int, Bridge::Reader> readers_;  // by the source's site
};

}  // namespace

ir::Program stratify(const ir::Program& program, const DrawCounts& draw_counts, const PointSet& set) {
  const Allotments allotments = allot(draw_counts);
  return allotments.dimensions() == 0 ? program : ir::rewritten<OnPoints>(program, allotments, set);
}

}  // namespace mcsim::estimators
