// The one parallel loop, with cancellation, progress and a budget of memory.
//
// Results never depend on the number of threads: work is cut into the same tasks whatever the
// count, and each task writes only its own output.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <limits>

#include "core/types.h"

namespace omicsplan {

struct Cancelled : std::exception {
  const char* what() const noexcept override { return "The computation was interrupted."; }
};

struct OverBudget : std::exception {
  explicit OverBudget(double bytes) : bytes(bytes) {}
  const char* what() const noexcept override { return "The computation needs more memory."; }

  double bytes;
};

// One computation. Another thread may read its progress or cancel it while it runs.
class Job {
 public:
  // Runs `work` on the calling thread; the parallel loops inside it use up to `threads` threads.
  void run(int threads, const std::function<void()>& work);

  std::atomic<bool> cancelled{false};
  std::atomic<double> progress{0.0};
  double budget = std::numeric_limits<double>::infinity();  // in bytes
  std::atomic<std::int64_t> reserved{0};
};

// Runs task(0), ..., task(count - 1). A loop inside a task of another loop runs serially.
void parallel_for(Index count, const std::function<void(Index)>& task);

// The same over [0, count) cut into ranges: task(begin, size).
void parallel_ranges(Index count, Index range, const std::function<void(Index, Index)>& task);

// Throws Cancelled if the job was cancelled. Every loop above calls it before each task.
void check_cancelled();

// Counts memory against the job's budget for as long as it lives, which must be within the job.
// Make one before an allocation whose size depends on the data, since the system may kill a process
// rather than refuse it. Throws OverBudget.
class Reservation {
 public:
  explicit Reservation(Index bytes = 0);
  ~Reservation();
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;

  void resize(Index bytes);

 private:
  Job* job_;
  Index bytes_ = 0;
};

// Counts steps towards a total. Only the outermost one alive moves the job's progress, so an
// algorithm can report without knowing whether it is the whole job or a small part of it.
class Progress {
 public:
  explicit Progress(double total);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void advance(Index steps = 1);

 private:
  Job* job_ = nullptr;
  double total_;
  std::atomic<Index> done_{0};
};

}  // namespace omicsplan
