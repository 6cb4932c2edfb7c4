// No tangent enters a swept loop. A sweep gives each result's derivatives by the loop's inputs, and the result's
// tangent is the sum of those times the inputs' tangents. So the work in the loop does not grow with the directions.
#include "models/estimators/sensitivities/swept_loops.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "models/estimators/sensitivities/adjoints.hpp"
#include "models/estimators/sensitivities/directional_tangents.hpp"
#include "models/ir/cost.hpp"
#include "models/ir/loops/effects.hpp"
#include "models/ir/tensor.hpp"

namespace mcsim::estimators {

using ir::Value;

namespace {

class WithSweptLoops : public Adjoints {
 public:
  WithSweptLoops(ir::Builder& out, const ir::Program& source, std::span<const Direction> directions,
                 std::span<const SetupSlopes> slopes)
      : Adjoints(out, source, slopes),
        slopes_(slopes),
        tangents_(out, source, directions, [this](const ir::Array& a) { return array_like(a); }) {
    choose_loops(source.finish);
  }

  bool has_swept_loops() const { return !swept_.empty(); }

 private:
  using Along = DirectionalTangents::Along;

  /// It lists the values that pass between a loop and the code around it.
  struct Border {
    std::set<int> temps, variables;  ///< These are the active ones that come in, or pass through.
    std::vector<SetupSlopes> slopes;
    std::vector<int> results;  ///< These are the active variables that come out.
    std::vector<int> at_rest;  ///< These come out too, but no direction moves them at the parameters' values.
  };

  /// Gives nothing if an active value may leave the loop in another way than in a variable at its end.
  std::optional<Border> border_of(const ir::Statement& loop) const {
    const ir::Effects effects(loop);
    const StorageSet shared = loop_states().shared_with_outside(loop);
    const auto has_tangents = [&](int array) {
      return std::ranges::any_of(tangents_.directions(), [&](const Along& d) { return d.arrays.contains(array); });
    };
    bool records = false;
    ir::for_each_statement(loop.body, [&](const ir::Statement& s) { records |= s.kind == Kind::Record; });
    if (records || may_leave(loop) || std::ranges::any_of(shared.arrays, has_tangents)) return {};

    Border border;
    for (const int id : shared.variables) {
      if (activity().variables[id]) border.variables.insert(id);
      if (effects.set_variables.contains(id))
        (activity().variables[id] ? border.results : border.at_rest).push_back(id);
    }
    for (const int temp : effects.read_temps) {
      if (activity().of({temp}) && !source.temps[temp].uniform && !effects.defined_temps.contains(temp))
        border.temps.insert(temp);
    }
    for (const SetupSlopes& all : slopes_) {
      std::ranges::copy_if(all, std::back_inserter(border.slopes.emplace_back()), [&](const auto& entry) {
        const SetupValue x = entry.first;
        return x.temp >= 0 ? effects.read_temps.contains(x.temp) : effects.read_arrays.contains(x.array);
      });
    }
    return border;
  }

  /// Each direction still pays for a sum over the inputs, which must be far less work than the loop.
  bool is_worth_sweeping(const ir::Statement& loop, const Border& border) const {
    constexpr double kWorkOfATerm = 100;
    std::size_t terms = 0;
    for (const SetupSlopes& of_direction : border.slopes) terms = std::max(terms, of_direction.size());
    terms += border.temps.size() + border.variables.size();
    const std::size_t results = border.results.size();
    return results > 0 && slopes_.size() > kTangentsForASweep * results &&
           ir::likely_turns(loop) * ir::work_of(loop.body) > kWorkOfATerm * static_cast<double>(results * terms);
  }

  void choose_loops(const ir::Block& block) {
    for (const ir::Statement& s : block) {
      std::optional<Border> border = is_true_loop(s) ? border_of(s) : std::nullopt;
      if (border && is_worth_sweeping(s, *border)) {
        swept_[&s] = *std::move(border);
      } else {
        choose_loops(s.body);
        choose_loops(s.otherwise);
      }
    }
  }

  void clear_tangents_of(int id) {
    for (const Along& along : tangents_.directions()) {
      if (along.variables.contains(id)) out.set(along.variables.at(id), 0);
    }
  }

  /// A loop may be the first to set a variable, whose value and tangents are read as it begins.
  void emit_scope(const ir::Block& block) override {
    if (&block == &source.finish) {
      clear_variables_of(block);
      for (int id = 0; id < std::ssize(source.variables); ++id) {
        const auto is_read = [id](const auto& entry) { return entry.second.variables.contains(id); };
        if (std::ranges::any_of(swept_, is_read)) clear_tangents_of(id);
      }
    }
    emit(block);
  }

  Value rewrite(const ir::Statement& s, const Values& x) override {
    if (is_keeping()) return Rerun::rewrite(s, x);
    if (const auto found = swept_.find(&s); found != swept_.end()) {
      run_and_keep([&] { Rerun::rewrite(s, x); }, [&] { set_tangents_after(s, found->second); });
      return {};
    }
    const Value result = Rerun::rewrite(s, x);
    tangents_.follow(s, x, result);
    return result;
  }

  void set_tangents_after(const ir::Statement& loop, const Border& border) {
    const auto results = static_cast<int>(border.results.size()), directions = static_cast<int>(slopes_.size());
    const ir::ArrayId tangents = out.array(results * directions);
    const auto differentiate_result = [&](Value result, ir::Label = {}) {
      const auto place = [&](Value direction) { return whole_add(whole_multiply(result, directions), direction); };
      begin_sweep(border.slopes, border.temps);
      for (int i = 0; i < results; ++i) out.set(adjoint_of_variable(border.results[i]), equal(result, i));
      sweep({&loop, 1});
      end_sweep([&](Value direction, Value derivative) { out.store(tangents, place(direction), derivative); });
      for (int d = 0; d < directions; ++d)
        out.store(tangents, place(d), with_inputs(out.load(tangents, place(d)), border, tangents_.directions()[d]));
    };
    if (results == 1) {
      differentiate_result(0);
    } else {
      out.loop(results, differentiate_result);
    }
    for (int d = 0; d < directions; ++d) {
      const Along& along = tangents_.directions()[d];
      for (int i = 0; i < results; ++i) {
        const auto own = along.variables.find(border.results[i]);
        if (own != along.variables.end()) out.set(own->second, out.load(tangents, i * directions + d));
      }
    }
    for (const int id : border.at_rest) clear_tangents_of(id);
  }

  /// Adds what the path's own values bring in. Either factor of a term may be infinite where the other is 0.
  Value with_inputs(Value sum, const Border& border, const Along& along) {
    const auto add = [&](Value adjoint, Value tangent) {
      if (!tangent.is(0)) sum = sum + select(equal(adjoint, 0) | equal(tangent, 0), 0, adjoint * tangent);
    };
    for (const int temp : border.temps) add(adjoint_of(temp).value_or(0), along.temps[temp]);
    for (const int id : border.variables) {
      if (along.variables.contains(id)) add(out.get(adjoint_of_variable(id)), out.get(along.variables.at(id)));
    }
    return sum;
  }

  std::span<const SetupSlopes> slopes_;
  DirectionalTangents tangents_;
  std::map<const ir::Statement*, Border> swept_;
};

}  // namespace

std::optional<ir::Program> differentiate_with_swept_loops(const ir::Program& program,
                                                          std::span<const Direction> directions,
                                                          std::span<const SetupSlopes> slopes) {
  ir::Builder out;
  WithSweptLoops copy(out, program, directions, slopes);
  if (!copy.has_swept_loops()) return {};
  copy.emit_as_program();
  out.program().columns *= static_cast<int>(directions.size()) + 1;
  return std::move(out.program());
}

}  // namespace mcsim::estimators
