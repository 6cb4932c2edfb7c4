// Each command takes the arguments after its name, and returns the exit status. main() reports what it throws.
#pragma once

#include <string>
#include <vector>

namespace mcsim::cli {

inline constexpr int kExitDone = 0;
inline constexpr int kExitCheckFailed = 1;
inline constexpr int kExitBadInput = 2;
inline constexpr int kExitRunFailed = 3;
inline constexpr int kExitInterrupted = 130;

int run_command(const std::vector<std::string>& arguments);
int check_command(const std::vector<std::string>& arguments);
int validate_command(const std::vector<std::string>& arguments);
int replay_command(const std::vector<std::string>& arguments);
int fit_command(const std::vector<std::string>& arguments);
int importance_command(const std::vector<std::string>& arguments);
int merge_command(const std::vector<std::string>& arguments);
int report_command(const std::vector<std::string>& arguments);
int devices_command(const std::vector<std::string>& arguments);
int models_command(const std::vector<std::string>& arguments);
int import_command(const std::vector<std::string>& arguments);
int init_command(const std::vector<std::string>& arguments);

}  // namespace mcsim::cli
