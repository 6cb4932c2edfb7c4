// What this processor has, and how much of it the process may use.
#include "engine/cpu/processor.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "base/cgroups.hpp"

#ifdef __linux__
#include <sched.h>
#endif
#if defined(MCSIM_X86) && __has_include(<sys/platform/x86.h>)
#if defined(__clang__) && !defined(_Bool)
#define _Bool bool  // NOLINT: the next header uses this word of C, which Clang's strict C++ lacks.
#endif
#include <sys/platform/x86.h>
#endif

namespace mcsim::cpu {
namespace {

/// What follows `marker` in the first line of the file that starts with `key`.
std::string field_of(const char* file, std::string_view key, std::string_view marker) {
  std::ifstream in(file);
  for (std::string line; std::getline(in, line);) {
    const std::size_t at = line.find(marker);
    if (line.starts_with(key) && at != std::string::npos) return line.substr(at + marker.size());
  }
  return {};
}

/// Without these instructions, libm computes each fma() in software. It goes by glibc's view of the processor.
bool lacks_fma() {
#if defined(CPU_FEATURE_ACTIVE)
  return !CPU_FEATURE_ACTIVE(FMA) && !CPU_FEATURE_ACTIVE(FMA4);
#elif defined(MCSIM_X86)
  return !__builtin_cpu_supports("fma") && !__builtin_cpu_supports("fma4");
#else
  return false;
#endif
}

}  // namespace

std::string_view name_of(Simd simd) {
  return simd == Simd::Avx512 ? "avx512" : simd == Simd::Avx2 ? "avx2" : "portable";
}

Simd widest_simd() {
#ifdef MCSIM_X86
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2")) {
    const bool wide =
        __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    return wide ? Simd::Avx512 : Simd::Avx2;
  }
#endif
  return Simd::Portable;
}

Simd chosen_simd() {
  const char* const cap = std::getenv("MCSIM_SIMD");
  if (cap == nullptr || *cap == '\0') return widest_simd();
  for (const Simd simd : {Simd::Portable, Simd::Avx2, Simd::Avx512}) {
    if (name_of(simd) == cap) return std::min(simd, widest_simd());
  }
  throw InputError({}, fmt::format("MCSIM_SIMD is '{}'", cap), "set it to portable, avx2 or avx512, or unset it");
}

const Kernels& kernels_of(Simd simd) {
  if (simd > widest_simd()) throw BackendError(fmt::format("this processor has no {}", name_of(simd)));
#ifdef MCSIM_X86
  if (simd != Simd::Portable) return simd == Simd::Avx512 ? avx512_kernels : avx2_kernels;
#endif
  return portable_kernels;
}

int usable_cores() {
  double cores = std::thread::hardware_concurrency();
#ifdef __linux__
  if (cpu_set_t set; sched_getaffinity(0, sizeof set, &set) == 0) cores = CPU_COUNT(&set);
#endif
  return std::max(1, static_cast<int>(std::min(cores, std::ceil(cgroup_limits().cores))));
}

double usable_memory_bytes() {
  const double physical = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  return std::min(physical, cgroup_limits().memory_bytes);
}

std::optional<std::string> notice_of_slow_processor() {
  if (!lacks_fma()) return {};
  return "this processor has no fused multiply-add (FMA), so its cores give the same numbers many times slower; "
         "in a virtual machine, choose a processor type that has it";
}

std::string processor_name() {
  const std::string name = field_of("/proc/cpuinfo", "model name", ": ");
  return name.empty() ? "CPU" : name;
}

double multiply_adds_per_second(Simd simd) {
  using Clock = std::chrono::steady_clock;
  const Kernels& kernels = kernels_of(simd);
  double best = 0;
  for (const auto end = Clock::now() + std::chrono::milliseconds(5); Clock::now() < end || best == 0;) {
    const auto start = Clock::now();
    const double count = kernels.multiply_adds(20'000);
    best = std::max(best, count / std::chrono::duration<double>(Clock::now() - start).count());
  }
  return best;
}

}  // namespace mcsim::cpu
