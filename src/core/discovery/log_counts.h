// What counting does to log2(count + 0.5), which is what limma-voom tests.
#pragma once

namespace omicsplan {

struct LogCount {
  double mean;
  double variance;
  double slope;  // of the mean in the log of the rate; near 0 where counts are mostly 0
};

// For a Poisson count whose rate has this log2, and is spread over samples with this standard
// deviation on that scale.
LogCount log_count(double log_rate, double spread = 0);

// The log2 rate that gives this mean.
double log_rate_for(double mean, double spread);

}  // namespace omicsplan
