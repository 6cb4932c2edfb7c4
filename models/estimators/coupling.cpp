#include "models/estimators/coupling.hpp"

#include <numbers>

#include "models/estimators/draw_counts.hpp"
#include "models/ir/copy.hpp"
#include "models/ir/tensor.hpp"
#include "models/lower/language/draw_names.hpp"

namespace mcsim::estimators {

using ir::Value;

namespace {

class HalfSteps : public ir::Copy {
 public:
  HalfSteps(ir::Builder& out, const ir::Program& source, const DrawCounts& draw_counts, bool has_sde, int halving)
      : Copy(out, source), draw_counts_(draw_counts), has_sde_(has_sde), halving_(halving) {}

 private:
  enum class Tie : std::uint8_t {
    KeptHalf,   // a normal that the first half step splits, keeping the rest for the second
    SplitHalf,  // a normal or a count that each half step splits for itself
    InOrder,
  };
  struct Tied {
    Tie tie = Tie::InOrder;
    int splitter = 0;  // the site that decides how a draw is split
    Place kept;
    ir::Variable last_step{}, visits{};
  };

  Tie tie_of(const ir::Statement& draw) const {
    const std::string& name = source.sites[draw.target].name;
    const SiteUse& use = draw_counts_.sites.at(name);
    if (draw.law == ir::Law::Normal && use.steady && use.visits >= 1 && use.visits <= kMaxPathVector)
      return Tie::KeptHalf;
    // The size of a jump, or a draw of an event or an output, does not shrink with the step.
    const bool is_increment = !use.in_open_loop && (name.starts_with("step#") || name.starts_with("noise."));
    const bool has_fixed_rate = draw.law == ir::Law::Poisson && use.visits == 1 && is_uniform(source, draw.operands[2]);
    return is_increment && (draw.law == ir::Law::Normal || has_fixed_rate) ? Tie::SplitHalf : Tie::InOrder;
  }

  void start_path() override {
    ir::for_each_statement(source.step, [&](const ir::Statement& s) {
      if (s.kind != Kind::Draw || tied_.contains(s.target)) return;
      ir::Site site = source.sites[s.target];
      if (has_sde_ && (!site.name.starts_with("noise.") || site.name.find("/halves") != std::string::npos)) return;
      Tied& tied = tied_[s.target] = {tie_of(s)};
      site.consecutive = site.consecutive && tied.tie == Tie::KeptHalf;
      out.program().sites[site_of(s)] = site;
      if (tied.tie == Tie::InOrder) {
        out.set(tied.last_step = out.variable(), -1);
        out.set(tied.visits = out.variable(ir::Type::Whole), 0);
        return;
      }
      if (tied.tie == Tie::KeptHalf) {
        tied.kept = Place(out, Shape::vector(static_cast<int>(draw_counts_.sites.at(site.name).visits)));
        tied.kept.write(Value(0));
      }
      site.name = draw_names::halves(site.name, halving_);
      tied.splitter = out.site(site);
    });
  }

  Value rewrite(const ir::Statement& s, const Values& x) override {
    if (s.kind != Kind::Draw || !tied_.contains(s.target)) return Copy::rewrite(s, x);
    const Tied& tied = tied_.at(s.target);
    const Value step = safe_index(floor(x[0] / 2), ir::kMaxCount);
    const Value is_first = equal(2 * step, x[0]);
    const Value visit = x[1];
    if (tied.tie == Tie::InOrder) {
      const Value so_far = select(equal(out.get(tied.last_step), step), out.get(tied.visits), 0);
      out.set(tied.last_step, step);
      out.set(tied.visits, whole_add(so_far, 1));
      return out.draw(s.law, site_of(s), step, so_far, std::span(x).subspan(2));
    }
    if (s.law == ir::Law::Poisson) {
      const Value both = out.draw(s.law, site_of(s), step, visit, Values{2 * x[2]});
      const Value first = out.draw(ir::Law::Binomial, tied.splitter, step, visit, Values{both, 0.5});
      return select(is_first, first, both - first);
    }
    // (z + w) / sqrt(2) and (z - w) / sqrt(2) are independent standard normals.
    const auto halves = [&] {
      const Value z = out.draw(s.law, site_of(s), step, visit);
      const Value w = out.draw(s.law, tied.splitter, step, visit);
      return Values{(z + w) * (std::numbers::sqrt2 / 2), (z - w) * (std::numbers::sqrt2 / 2)};
    };
    if (tied.tie == Tie::SplitHalf) {
      const Values half = halves();
      return select(is_first, half[0], half[1]);
    }
    const Value slot = safe_index(visit, tied.kept.shape().size());
    const auto split = [&] {
      const Values half = halves();
      tied.kept.set(0.0, slot, half[1]);
      return half[0];
    };
    return out.choose(is_first, split, [&] { return tied.kept.at(0.0, slot); });
  }

  const DrawCounts& draw_counts_;
  bool has_sde_;
  int halving_;
  std::map<int, Tied> tied_;  // by the source's site
};

}  // namespace

ir::Program follow_coarser_grid(const ir::Program& fine, bool has_sde, int halving) {
  return ir::rewritten<HalfSteps>(fine, count_draws(fine), has_sde, halving);
}

}  // namespace mcsim::estimators
