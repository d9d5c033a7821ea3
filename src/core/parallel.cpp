#include "core/parallel.h"

#include <algorithm>

#include "core/threads.h"

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

namespace omicsplan {
namespace {

// What the running thread is working for.
struct Scope {
  Job* job;
  bool parallel;
  bool reporting;
};

thread_local Scope current = {nullptr, false, false};

// Enters a scope for the life of the object. Subnormal numbers, which the far entries of an
// inverse decay into, are a hundred times slower on x86, so there they count as zero.
class Entered {
 public:
  explicit Entered(Scope scope) : outer_(current) {
    current = scope;
#ifdef __SSE2__
    constexpr unsigned flush_subnormals = 0x8040;
    _mm_setcsr(float_mode_ | flush_subnormals);
#endif
  }
  ~Entered() {
    current = outer_;
#ifdef __SSE2__
    _mm_setcsr(float_mode_);
#endif
  }
  Entered(const Entered&) = delete;
  Entered& operator=(const Entered&) = delete;

 private:
  Scope outer_;
#ifdef __SSE2__
  unsigned float_mode_ = _mm_getcsr();
#endif
};

}  // namespace

void Job::run(int threads, const std::function<void()>& work) {
  const auto scoped = [&] {
    const Entered entered({this, threads > 1, false});
    work();
  };
  // One thread never touches TBB, whose workers do not survive a fork.
  if (threads > 1) {
    with_threads(threads, scoped);
  } else {
    scoped();
  }
}

void check_cancelled() {
  if (current.job != nullptr && current.job->cancelled.load(std::memory_order_relaxed)) {
    throw Cancelled();
  }
}

void parallel_for(Index count, const std::function<void(Index)>& task) {
  if (!current.parallel || count < 2) {
    for (Index i = 0; i < count; ++i) {
      check_cancelled();
      task(i);
    }
    return;
  }
  const Scope inner = {current.job, false, true};
  run_tasks(count, [&](Index i) {
    const Entered entered(inner);
    check_cancelled();
    task(i);
  });
}

void parallel_ranges(Index count, Index range, const std::function<void(Index, Index)>& task) {
  parallel_for(divide_up(count, range),
               [&](Index i) { task(i * range, std::min(range, count - i * range)); });
}

Reservation::Reservation(Index bytes) : job_(current.job) { resize(bytes); }

Reservation::~Reservation() {
  if (job_ != nullptr) job_->reserved -= bytes_;
}

void Reservation::resize(Index bytes) {
  if (job_ == nullptr) return;
  const Index added = bytes - bytes_;
  const auto total = static_cast<double>(job_->reserved += added);
  if (added > 0 && total > job_->budget) {
    job_->reserved -= added;
    throw OverBudget(total);
  }
  bytes_ = bytes;
}

Progress::Progress(double total) : total_(total) {
  if (current.reporting) return;
  job_ = current.job;
  current.reporting = job_ != nullptr;
}

Progress::~Progress() {
  if (job_ != nullptr) current.reporting = false;
}

void Progress::advance(Index steps) {
  if (job_ != nullptr) job_->progress = std::min(1.0, static_cast<double>(done_ += steps) / total_);
}

}  // namespace omicsplan
