// The extension mcsim._core. mcsim/_core.pyi has its types.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "api/internals.hpp"
#include "base/text.hpp"
#include "engine/schedule/backends.hpp"
#include "engine/schedule/scheduler.hpp"
#include "python/job.hpp"
#include "python/object_writer.hpp"

namespace mcsim::v1::python {
namespace {

namespace nb = nanobind;
using Path = std::filesystem::path;
using Array = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;

std::vector<double> values_of(const Array& array) { return {array.data(), array.data() + array.size()}; }

std::vector<std::size_t> shape_of(const Array& array) { return {array.shape_ptr(), array.shape_ptr() + array.ndim()}; }

void set_array(Job& job, std::string name, const Array& array) {
  job.add([name = std::move(name), values = values_of(array), shape = shape_of(array)](Scenario& scenario) mutable {
    if (shape.size() == 1) {
      scenario.set_vector(name, std::move(values));
    } else {
      scenario.set_matrix(name, shape.at(0), shape.at(1), std::move(values));
    }
  });
}

void fill_in(Job& job, std::vector<std::string> place, const Array& array) {
  job.add([place = std::move(place), values = values_of(array), shape = shape_of(array)](Scenario& scenario) mutable {
    Internals::fill_in(scenario, place, std::move(values), shape);
  });
}

void start_validate(Job& job, const Options& options, double alpha) {
  job.start(
      [alpha](const Scenario& scenario, const Options& how) {
        return Validated{Internals::validate(scenario, how, alpha), alpha};
      },
      options);
}

/// It copies nothing. The arrays are writable, since nothing else reads that memory.
nb::dict samples_of(const Result& result) {
  nb::dict arrays;
  const nb::capsule owner(new Result(result), [](void* kept) noexcept { delete static_cast<Result*>(kept); });
  const auto view = [&]<class T>(const std::vector<T>& values) {
    return nb::ndarray<nb::numpy, T, nb::ndim<1>>(const_cast<T*>(values.data()), {values.size()}, owner).cast();
  };
  const Samples& samples = result.samples();
  arrays["path"] = view(samples.paths);
  for (std::size_t i = 0; i < samples.names.size(); ++i) arrays[nb::cast(samples.names[i])] = view(samples.columns[i]);
  return arrays;
}

/// A message may quote a file's name, which need not be UTF-8.
template <class... More>
void raise_as(const char* name, const Error& error, More... more) {
  const nb::object type = nb::module_::import_("mcsim._errors").attr(name);
  const nb::object message = nb::bytes(error.what()).attr("decode")("utf-8", "replace");
  const nb::object file =
      error.file().empty() ? nb::none() : nb::steal(PyUnicode_DecodeFSDefault(error.file().c_str()));
  const auto known = [](int number) { return number > 0 ? std::optional(number) : std::nullopt; };
  PyErr_SetObject(type.ptr(), type(message, file, known(error.line()), known(error.column()), more...).ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    raise_as("InputError", error);
  } catch (const PathError& error) {
    raise_as("PathError", error, error.path());
  } catch (const Error& error) {
    raise_as("Error", error);
  }
}

/// Static destructors would pull the engine from under a thread that still runs. Python calls this last of all, so the
/// handler is the first that exit() calls.
void skip_destructors_if_busy() {
  if (!Job::is_any_running() && !has_abandoned_workers()) return;
  on_exit(
      [](int status, void* /*argument*/) {
        std::fflush(nullptr);
        std::_Exit(status);
      },
      nullptr);
}

void bind_options(nb::module_& module) {
  module.def("backend_names", backend_names);
  nb::class_<Options>(module, "Options")
      .def(nb::init<>())
      .def_rw("paths", &Options::paths)
      .def_rw("seed", &Options::seed)
      .def_rw("threads", &Options::threads)
      .def_rw("devices", &Options::devices)
      .def_rw("samples", &Options::samples)
      .def_rw("step_bias", &Options::step_bias)
      .def_rw("checkpoint", &Options::checkpoint)
      .def_rw("checkpoint_seconds", &Options::checkpoint_seconds)
      .def("set_backend", [](Options& options, int index) { options.backend = static_cast<Backend>(index); })
      .def("set_shard", [](Options& options, std::uint64_t number, std::uint64_t count, const Path& file) {
        options.shard = {number, count, file};
      });
}

void bind_job(nb::module_& module) {
  nb::class_<Job>(module, "Job")
      .def_static("of_file", [](const Path& file) { return Job([=] { return Scenario::from_file(file); }); })
      .def_static("of_text", [](const std::string& text,
                                const Path& file) { return Job([=] { return Scenario::from_text(text, file); }); })
      .def("set",
           [](Job& job, const std::string& name, const std::string& expression) {
             job.add([=](Scenario& scenario) { scenario.set(name, expression); });
           })
      .def("set_array", set_array)
      .def("fill_in", fill_in)
      .def("start_run", [](Job& job, const Options& options) { job.start(&Scenario::run, options); })
      .def("start_fit", [](Job& job, const Options& options) { job.start(&Scenario::fit, options); })
      .def("start_importance", [](Job& job, const Options& options) { job.start(Internals::sobol_indices, options); })
      .def("start_validate", start_validate)
      .def("stop", &Job::stop)
      .def("has_ended", &Job::has_ended)
      .def("progress", &Job::progress)
      .def("result", [](const Job& job) { return std::get<Result>(job.delivery()); })
      .def("validation", [](const Job& job) { return std::get<Validated>(job.delivery()); });
}

/// A result that was read from a file shows that file as it is, whatever its format.
nb::object objects_of(const Result& result, const nb::object& record) {
  if (const std::string& text = Internals::stored_text(result); !text.empty()) {
    return nb::module_::import_("json").attr("loads")(text, nb::arg("object_hook") = record);
  }
  ObjectWriter writer(record);
  writer.write_file(Internals::findings(result));
  return writer.take();
}

void bind_validation(nb::module_& module) {
  nb::class_<Validated>(module, "Validation")
      .def("json", [](const Validated& x) { return validation::to_json({x.report}, x.alpha); })
      .def("table", [](const Validated& x) { return to_table(x.report) + validation::to_summary({x.report}, x.alpha); })
      .def("objects", [](const Validated& x, const nb::object& record) {
        ObjectWriter writer(record);
        validation::write_reports(writer, {x.report}, x.alpha);
        return writer.take();
      });
}

void bind_result(nb::module_& module) {
  nb::class_<Result>(module, "Result")
      .def_static("from_file", &Result::from_file)
      .def_static("from_json", &Result::from_json)
      .def_static("merge", &Result::merge)
      .def("has_indices", [](const Result& x) { return std::holds_alternative<SobolIndices>(Internals::findings(x)); })
      .def("status", &Result::status)
      .def("digest", &Result::digest)
      .def("paths", &Result::paths)
      .def("warnings",
           [](const Result& x) {
             std::vector<std::string> warnings = x.warnings();
             for (std::string& warning : warnings) warning = valid_utf8(warning);
             return warnings;
           })
      .def("samples", samples_of)
      .def("objects", objects_of)
      .def("json", &Result::json)
      .def("csv", &Result::csv)
      .def("table", &Result::table)
      .def("html", &Result::html)
      .def("html_fragment", Internals::html_fragment)
      .def("save", &Result::save);
}

}  // namespace
}  // namespace mcsim::v1::python

NB_MODULE(_core, module) {  // NOLINT: the macro's own code
  using namespace mcsim::v1::python;
  nanobind::set_leak_warnings(false);  // a daemon thread may hold a job to the end
  nanobind::register_exception_translator(translate);
  Py_AtExit(skip_destructors_if_busy);
  module.def("version", mcsim::v1::version);
  bind_options(module);
  bind_job(module);
  bind_validation(module);
  bind_result(module);
}
