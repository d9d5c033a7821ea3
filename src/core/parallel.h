// The one parallel loop, with cancellation and progress.
//
// Results never depend on the number of threads: work is cut into the same tasks whatever the
// count, and each task writes only its own output.
#pragma once

#include <atomic>
#include <exception>
#include <functional>

#include "core/types.h"

namespace omicsplan {

struct Cancelled : std::exception {
  const char* what() const noexcept override { return "The computation was interrupted."; }
};

// One computation. Another thread may read its progress or cancel it while it runs.
class Job {
 public:
  // Runs `work` on the calling thread; the parallel loops inside it use up to `threads` threads.
  void run(int threads, const std::function<void()>& work);

  std::atomic<bool> cancelled{false};
  std::atomic<double> progress{0.0};
};

// Runs task(0), ..., task(count - 1). A loop inside a task of another loop runs serially.
void parallel_for(Index count, const std::function<void(Index)>& task);

// The same over [0, count) cut into ranges: task(begin, size).
void parallel_ranges(Index count, Index range, const std::function<void(Index, Index)>& task);

// Throws Cancelled if the job was cancelled. Every loop above calls it before each task.
void check_cancelled();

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
