// Scenarios that name other files: `use`, the library and data.
#include <fstream>

#include "models/read/csv.hpp"
#include "models/read/library.hpp"
#include "models/read/read_model.hpp"
#include "tests/models/read/scenario_folder.hpp"
#include "tests/models/syntax/printing.hpp"

namespace mcsim::test {
namespace {

std::vector<int> shape_of(const Numbers& numbers) { return numbers.data ? numbers.data->shape : std::vector<int>{}; }

constexpr const char* kBaseScenario = R"(name: Base
parameters: {a: 1, b: 2, spare: 0}
inputs: {u: normal(), v: normal(), w: normal()}
correlation: [[u, v, 0.1], [v, w, 0.2]]
state: {X: a, Y: 0}
sde: {dX: b*dt, dY: dt}
step: X += 1
events: [{at: [1], do: X = 0}]
time: {end: 2, steps: 10}
outputs: {x: {value: X, expect: a}, y: Y}
run: {paths: 10, seed: 3}
)";

}  // namespace

TEST_CASE("use merges by name") {
  const ScenarioFolder read;
  read.write("base.yaml", kBaseScenario);
  const Model m = read(R"(use: base.yaml
parameters: {a: 5, c: 6}
inputs: {b: uniform()}
let: {Y: 1}
correlation: [[v, u, 0.9]]
step: X += c
events: [{at: [2], do: stop}]
time: {dt: 0.1}
outputs: {z: 1, y: 2}
run: {seed: a}
)");
  CHECK(m.name == "top");
  std::string parameters;
  for (const Parameter& p : m.parameters) parameters += p.name + show(p.value.expr) + " ";
  CHECK(parameters == "a5 spare0 c6 ");
  CHECK(m.inputs.back().name == "b");
  CHECK(m.state.size() == 1);
  CHECK(m.sde.size() == 1);
  REQUIRE(m.correlations.size() == 2);
  CHECK(m.correlations[0].value.number + m.correlations[1].value.number == 0.2 + 0.9);
  CHECK(show(m.step.value()) == "update+ X c");
  CHECK(m.events.size() == 2);
  CHECK((m.time && m.time->end && m.time->dt && !m.time->steps));
  CHECK(m.outputs.at(1).name + show(m.outputs.at(1).value) + m.outputs.at(2).name == "y2z");
  CHECK((m.run.paths && m.run.seed_expression && !m.run.seed));
}

TEST_CASE("a used model's parameters follow one that is made an input") {
  const ScenarioFolder read;
  read.write("base.yaml", "parameters: {area: side^2, side: 2*half, half: 1, other: 3}\noutputs: {y: area*other}");
  const Model m = read("use: base.yaml\ninputs: {half: uniform()}");
  std::string inputs;
  for (const Definition& input : m.inputs) inputs += input.name + " ";
  CHECK(inputs == "half side area ");
  CHECK(m.parameters.size() == 1);
}

TEST_CASE("a used model keeps its expectations until the model changes") {
  const ScenarioFolder read;
  read.write("base.yaml", kBaseScenario);
  for (const std::string same : {"parameters: {a: 2}", "let: {z: X}", "time: {steps: 5}", "outputs: {z: X}"}) {
    CHECK(read("use: base.yaml\n" + same).outputs[0].expect);
  }
  for (const std::string changed : {"inputs: {a: normal()}", "state: {X: 0}", "sde: {dX: dt}", "step: stop",
                                    "time: {end: 5}", "events: {every: 1, do: stop}", "correlation: [u, w, 0]"}) {
    const Model m = read("use: base.yaml\noutputs: {z: {value: 1, expect: 1}}\n" + changed);
    CHECK_FALSE(m.outputs[0].expect);
    CHECK(m.outputs.back().expect);
  }
}

TEST_CASE("several files are used in turn, and null drops an entry") {
  const ScenarioFolder read;
  read.write("base.yaml", kBaseScenario);
  read.write("market.yaml", "parameters: {a: 7, b: 8, unrelated: 0}");
  read.write("trade.yaml", "use: base.yaml\nparameters: {b: 9}\noutputs: {y: null, z: X}");
  const Model m = read("use: [base.yaml, market.yaml, trade.yaml]\nparameters: {spare: ~}");
  std::string parameters;
  for (const Parameter& p : m.parameters) parameters += p.name + show(p.value.expr) + " ";
  CHECK(parameters == "a7 b9 unrelated0 ");
  CHECK(m.events.size() == 1);
  CHECK(m.outputs.at(0).name + m.outputs.at(1).name == "xz");
  CHECK(read("use: [base.yaml, market.yaml, trade.yaml]").outputs[0].expect);

  const Model less = read(
      "use: base.yaml\nstate: {Y: null}\ninputs: {w: null}\nevents: null\nstep: null\n"
      "time: {steps: null}\nrun: {seed: null}");
  CHECK(less.state.size() + less.sde.size() + less.correlations.size() == 3);
  CHECK((less.events.empty() && !less.step && !less.run.seed && less.run.paths && !less.outputs[0].expect));
  CHECK((less.time && less.time->end && !less.time->steps));
  check_faults([&](const std::string& text) { read(text); },
               {{"use: base.yaml\noutputs: {yy: null}", "2:11", "no earlier file has 'yy'"},
                {"use: base.yaml\noutputs:\n  y:\n  nullable: 1", "3:3", "has no value"}});
}

TEST_CASE("faults of use") {
  const ScenarioFolder folder;
  const auto read = [&](const std::string& text) { return folder(text); };
  folder.write("loop.yaml", "\nuse: ./top.yaml");
  folder.write("0.yaml", "outputs: {x: 1}");
  for (int i = 1; i <= 16; ++i) folder.write(fmt::format("{}.yaml", i), fmt::format("use: {}.yaml", i - 1));
  CHECK(read("use: 15.yaml").outputs.size() == 1);
  check_faults(read, {
                         {"use: 16.yaml", "1:6", "the limit is 16"},
                         {"use: loop.yaml", "2:6", "top.yaml -> loop.yaml -> top.yaml"},
                         {"use: absent.yaml", "1:6", "there is no file"},
                         {"use: hestn", "1:6", "did you mean 'heston'?"},
                         {"use: heston\nparameters: {kapa: 1}", "2:14", "did you mean 'kappa'?"},
                         {"use: heston\nparameters: {strike: 1}", "2:14", "its parameters are: S0, K"},
                     });
  check_faults([](const std::string& path) { read_model(path); },
               {{"absent.yaml", "0:0", "No such file"}, {".", "0:0", "directory"}});
}

TEST_CASE("data comes from files beside the file that names them") {
  const ScenarioFolder read;
  read.write("sub/d.csv", "t,s,v\n1,20,4\n0,10,1\n1,10,3\n0,20,2\n");
  read.write("sub/base.yaml", "parameters:\n  v: {file: d.csv, column: v}\n  M: {file: d.csv, columns: [s, t]}");
  Model m = read(R"(use: sub/base.yaml
tables:
  curve: {file: sub/d.csv, x: v, y: s}
  grid: {file: sub/d.csv, x: t, y: s, z: v}
outputs: {x: 1})");
  CHECK(values_of(m.parameters.at(0).value) == std::vector<double>{4, 1, 3, 2});
  CHECK(shape_of(m.parameters.at(0).value) == std::vector{4});
  CHECK(shape_of(m.parameters.at(1).value) == std::vector{4, 2});
  CHECK(values_of(m.tables.at(0).y) == std::vector<double>{20, 10, 10, 20});
  CHECK(values_of(m.tables.at(1).y) == std::vector<double>{10, 20});
  CHECK(values_of(m.tables.at(1).z.value()) == std::vector<double>{1, 2, 3, 4});
  set_parameter(m, "v=[1, 2]");
  CHECK_FALSE(m.parameters[0].value.data);
}

TEST_CASE("faults of data files") {
  const ScenarioFolder folder;
  folder.write("d.csv", "a,b,c\n1,1,1\n1,2,1\n2,1,1\n");
  std::filesystem::resize_file(folder.write("huge.csv", ""), kMaxDataBytes + 1);
  check_faults([&](const std::string& text) { folder(text); },
               {
                   {"parameters: {v: {file: e.csv, column: a}}", "1:24", "there is no file"},
                   {"parameters: {v: {file: ., column: a}}", "1:24", "there is no file"},
                   {"parameters: {v: {file: d.csv, column: a, columns: [b]}}", "1:51", "column, columns"},
                   {"parameters: {v: {file: d.csv, column: z}}", "1:39", "line 1 has: a, b, c"},
                   {"parameters: {v: {file: huge.csv, column: a}}", "1:24", "the limit is 1 GB"},
                   {"tables: {f: {file: d.csv, x: a, y: b, z: c}}", "1:20", "3 rows for a grid of 2 by 2"},
                   {"tables: {f: {file: d.csv, x: a, y: c, z: b}}", "1:20", "two rows for x = 1, y = 1"},
               });
}

TEST_CASE("a fenced scenario reads only its own folder") {
  const ScenarioFolder folder;
  const std::string outside = folder.write("outside.yaml", "outputs: {x: 1}").string();
  const std::filesystem::path top = folder.write("in/base.yaml", "outputs: {x: 1}").replace_filename("top.yaml");
  const auto read = [&](const std::string& text) { return read_model_fenced(text, top); };
  CHECK(read("use: base.yaml").outputs.size() == 1);
  check_faults(read, {{"use: ../outside.yaml", "1:6", "is outside the folder"},
                      {"use: " + outside, "1:6", "is outside the folder"}});
}

TEST_CASE("every library model reads, and explains each parameter") {
  REQUIRE(find_library_model("heston") != nullptr);
  for (const LibraryModel& entry : library_models()) {
    INFO(entry.name);
    const Model model = read_model_text(fmt::format("use: {}", entry.name));
    CHECK(model.description == entry.description);
    for (const Parameter& parameter : model.parameters) {
      const std::string_view rest = entry.text.substr(entry.text.find("\n  " + parameter.name + ":") + 1);
      CHECK(rest.find(" # ") < rest.find('\n'));
    }
  }
}

}  // namespace mcsim::test
