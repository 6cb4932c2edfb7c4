// The files in stored/ were written by the releases that had their formats, and are never written again.
#include <regex>
#include <string>

#include "tests/cli/program.hpp"

namespace mcsim::test {
namespace {

void copy_stored_files(const Folder& folder) { std::filesystem::copy("tests/cli/stored", folder.path("")); }

bool is_accused(const Folder& folder, const std::string& text) {
  folder.write("read.json", text);
  const Exit exit = folder.shell("mcsim report read.json -o read.html");
  REQUIRE(exit.status == 0);
  return holds(exit.err, "the digest does not fit");
}

std::string edited(Json json, const char* pointer, const Json& value) {
  json.at(Json::json_pointer(pointer)) = value;
  return json.dump();
}

/// Checks that each cell which the first text fills has the same content in the second.
void check_cells(const std::string& some, const std::string& all) {
  std::istringstream ours(some);
  std::istringstream theirs(all);
  for (std::string cell, due; std::getline(theirs, due, ',');) {
    REQUIRE(std::getline(ours, cell, ','));
    if (!cell.empty()) CHECK(cell == due);
  }
}

/// The ends of an index's interval are the last two cells of its row.
std::string without_intervals(const std::string& csv) {
  return std::regex_replace(csv, std::regex(",[^,\n]*,[^,\n]*\n"), "\n");
}

}  // namespace

TEST_CASE("results of every format open with their numbers, and only an edited one is accused") {
  const Folder folder;
  copy_stored_files(folder);
  struct Case {
    std::string stem, command;
    const char* number;
  };
  for (const auto& [stem, command, number] :
       {Case{"", "run every_part.yaml", "/outputs/first/series/1/mean"},
        {"rich-", "run rich.yaml --step-bias", "/points/2/outputs/upper/sensitivities/sd/stderr"},
        {"levels-", "run levels.yaml --set s=1", "/outputs/x/levels/0/sd"},
        {"indices-", "importance kept.yaml", "/outputs/end/total/push/value"}}) {
    CAPTURE(command);
    const Json fresh = Json::parse(folder.shell("mcsim " + command + " --json -o fresh.csv").out);
    for (const std::string format : {"1", "2"}) {
      const std::string file = (stem + "format-").append(format).append(".json");
      const Json stored = Json::parse(folder.read(file));
      CHECK(stored["format"] == std::stoi(format));
      CHECK_FALSE(is_accused(folder, folder.read(file)));
      CHECK(holds(folder.read("read.html"), stored["digest"].get<std::string>()));
      CHECK_FALSE(is_accused(folder, stored.dump(1)));
      CHECK(is_accused(folder, edited(stored, number, 0.125)));
      CHECK(is_accused(folder, edited(stored, "/paths", 100'000)));
      CHECK(is_accused(folder, edited(stored, "/name", "Another")) == (format == "1"));
      folder.output(("mcsim report " + file).append(" -o ").append(format).append(".csv"));
      if (format == "2") CHECK(stored["digest"] == fresh["digest"]);
    }
    CHECK(folder.read("2.csv") == folder.read("fresh.csv"));
    // The intervals of these indices now allow for the failed paths.
    if (stem == "indices-")
      check_cells(without_intervals(folder.read("1.csv")), without_intervals(folder.read("fresh.csv")));
  }
  // These have an sde or failed paths, so they are compared with the tables that their own release wrote.
  for (const std::string stem : {"", "levels-", "sde-"}) {
    folder.output("mcsim report " + stem + "format-1.json -o 1.csv");
    check_cells(folder.read("1.csv"), folder.read(stem + "format-1.csv"));
  }
  folder.output("mcsim report rich-format-1.json -o 1.csv");
  CHECK(folder.read("1.csv") == folder.read("rich-format-1-reported.csv"));
}

TEST_CASE("the digest of format 2 covers every estimate, and no wording") {
  const Folder folder;
  const Json sweep = Json::parse(read_text("tests/cli/stored/rich-format-2.json"));
  for (const char* number : {"/points/0/outputs/upper/sensitivities/sd/max", "/points/0/derived/twice/count",
                             "/points/2/outputs/sign/tail_means/0/ci/1", "/points/3/parameters/sd", "/failed_points"}) {
    CAPTURE(number);
    CHECK(is_accused(folder, edited(sweep, number, 3)));
  }
  for (const char* words : {"/warnings/0", "/points/0/warnings/0", "/points/1/error", "/execution/device"}) {
    CAPTURE(words);
    CHECK_FALSE(is_accused(folder, edited(sweep, words, "other \033[2J words")));
    const Exit exit = folder.shell("mcsim report read.json");
    CHECK_FALSE(holds(exit.out + exit.err, "\033"));
  }
}

TEST_CASE("a sweep's checkpoints and shards of format 2 lose nothing") {
  const Folder folder;
  copy_stored_files(folder);
  const auto outcome = [&](const std::string& line, std::string_view mention = "") {
    const Exit exit = folder.shell("rm -f out.csv; mcsim " + line + " --json -o out.csv");
    INFO(line << "\n" << exit.err);
    CHECK(holds(exit.err, mention));
    // A stored point keeps the warnings of its own release, which gave no such advice.
    const std::regex advice("; give more paths, or add the line 'rare: \\w+'");
    const Json result = Json::parse(exit.out);
    return std::tuple(exit.status, result["digest"], std::regex_replace(result["warnings"].dump(), advice, ""),
                      folder.read("out.csv"));
  };
  const std::string rich = "run rich.yaml --step-bias";
  const auto plain = outcome(rich);
  CHECK(outcome(rich + " --checkpoint rich-format-2.checkpoint", "which holds 4 points") == plain);
  folder.shell("mcsim " + rich + " --shard 1/2 -o first");
  CHECK(outcome("merge first rich-format-2-2of2.shard") == plain);
}

TEST_CASE("a result and a checkpoint with refined steps lose nothing") {
  const Folder folder;
  copy_stored_files(folder);
  const Json fresh = Json::parse(folder.output("mcsim run refined.yaml --json -o fresh.csv"));
  const Json stored = Json::parse(folder.read("refined-format-2.json"));
  CHECK(stored["digest"] == fresh["digest"]);
  CHECK_FALSE(is_accused(folder, stored.dump()));
  CHECK(is_accused(folder, edited(stored, "/outputs/x/step_error", 0.125)));
  folder.output("mcsim report refined-format-2.json -o stored.csv");
  CHECK(folder.read("stored.csv") == folder.read("fresh.csv"));
  const Exit resumed = folder.shell("mcsim run refined.yaml --json --checkpoint refined-format-2.checkpoint");
  CHECK(holds(resumed.err, "which holds 500 paths"));
  CHECK(Json::parse(resumed.out)["digest"] == fresh["digest"]);
}

TEST_CASE("a checkpoint goes on under the rule and the conditional means that it holds") {
  const Folder folder;
  copy_stored_files(folder);
  const Exit resumed = folder.shell("mcsim run learnt.yaml --json --checkpoint learnt-format-2.checkpoint");
  CHECK(holds(resumed.err, "which holds 500 paths"));
  CHECK(Json::parse(resumed.out)["digest"] == Json::parse(folder.read("learnt-format-2.json"))["digest"]);
  CHECK_FALSE(is_accused(folder, folder.read("learnt-format-2.json")));
}

TEST_CASE("checkpoints and shards of 0.1 with an sde give the numbers that they had, and are not extended") {
  const Folder folder;
  copy_stored_files(folder);
  const std::pair<std::string, const char*> lines[] = {
      {"run sde.yaml --checkpoint sde-format-1.checkpoint", "sde-format-1.csv"},
      {"run sde.yaml --checkpoint sde-format-1.checkpoint --paths 900", "sde-format-1.csv"},
      {"merge sde-format-1-2of2.shard sde-format-1-1of2.shard", "sde-format-1.csv"},
      {"run rich.yaml --step-bias --checkpoint rich-format-1.checkpoint", "rich-format-1.csv"},
      {"merge rich-format-1-1of2.shard rich-format-1-2of2.shard", "rich-format-1.csv"},
      {"run levels.yaml --checkpoint levels-format-1.checkpoint", "levels-format-1-sweep.csv"},
  };
  for (const auto& [line, table] : lines) {
    const Exit exit = folder.shell("rm -f out.csv; mcsim " + line + " --json -o out.csv");
    INFO(line << "\n" << exit.err);
    CHECK(folder.read("out.csv") == folder.read(table));
    CHECK(Json::parse(exit.out)["stream"] == 1);
    CHECK(holds(exit.err, "cannot be extended") == line.starts_with("run"));
  }
  CHECK(folder.read("sde-format-1.checkpoint") == read_text("tests/cli/stored/sde-format-1.checkpoint"));

  folder.output("sed -i 's/seed: 5/seed: 5, refine: false/' sde.yaml; mcsim run sde.yaml --shard 2/2 -o second");
  CHECK(folder.shell("mcsim merge sde-format-1-1of2.shard second").status == 2);
}

TEST_CASE("checkpoints of 0.1 with other correlations or quantile functions give their numbers, and are not extended") {
  const Folder folder;
  copy_stored_files(folder);
  for (const std::string name : {"pearson", "ties", "tabled"}) {
    const Exit exit =
        folder.shell("n=" + name + "; mcsim run $n.yaml --paths 900 -o $n.csv --checkpoint $n-format-1.checkpoint");
    INFO(exit.err);
    CHECK(folder.read(name + ".csv") == folder.read(name + "-format-1.csv"));
    CHECK(holds(exit.err, "cannot be extended"));
    CHECK(exit.status == 2);
  }
}

}  // namespace mcsim::test
