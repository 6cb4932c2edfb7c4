// The transport over MPI. MPI's own handler ends the job if a call fails.
#include <mpi.h>

#include <cstdlib>
#include <limits>
#include <list>
#include <stdexcept>
#include <utility>

#include "engine/cluster/transport.hpp"

namespace mcsim::cluster {
namespace {

class MpiTransport final : public Transport {
 public:
  MpiTransport() {
    // A process that finds no peers is about to be refused, so Open MPI need not start a daemon for it.
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    // On a full node each probe would give the core away for a whole time slice, and the caller sleeps by itself.
    setenv("OMPI_MCA_mpi_yield_when_idle", "0", 0);
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    if (provided < MPI_THREAD_SERIALIZED) throw std::runtime_error("this MPI library cannot be used with threads");
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
  }
  MpiTransport(const MpiTransport&) = delete;
  ~MpiTransport() override { MPI_Finalize(); }

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  // NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): is_sending() completes the request
  void send(int to, std::string bytes) override {
    if (bytes.size() > std::numeric_limits<int>::max()) throw std::length_error("a message between ranks exceeds 2 GB");
    Sending& sending = sendings_.emplace_back(Sending{std::move(bytes)});
    MPI_Isend(sending.bytes.data(), static_cast<int>(sending.bytes.size()), MPI_BYTE, to, 0, MPI_COMM_WORLD,
              &sending.request);
  }
  // NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

  bool is_sending() override {
    sendings_.remove_if([](Sending& sending) {
      int is_done = 0;
      MPI_Test(&sending.request, &is_done, MPI_STATUS_IGNORE);
      return is_done != 0;
    });
    return !sendings_.empty();
  }

  std::optional<Parcel> receive() override {
    int found = 0;
    MPI_Status status;
    // A probe that fails may take in what the next one finds.
    for (int probe = 0; probe < 2 && found == 0; ++probe)
      MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, &status);
    if (found == 0) return {};
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    Parcel parcel{status.MPI_SOURCE, std::string(size, '\0')};
    MPI_Recv(parcel.bytes.data(), size, MPI_BYTE, parcel.from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return parcel;
  }

  void abort(int status) override { MPI_Abort(MPI_COMM_WORLD, status); }

 private:
  struct Sending {
    std::string bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  int rank_ = 0, size_ = 0;
  std::list<Sending> sendings_;
};

}  // namespace
}  // namespace mcsim::cluster

mcsim::cluster::Transport* mcsim_start_mpi() { return new mcsim::cluster::MpiTransport; }
