// Sums over the draws of the total effects, as genes by contrasts. Total effects do not change when
// factors are relabelled, so chains add up.
#pragma once

#include "core/types.h"

namespace omicsplan {

struct TotalEffects {
  TotalEffects(Index genes, Index contrasts)
      : positive(MatrixF::Zero(genes, contrasts)),
        negative(positive),
        acting(positive),
        direct(positive),
        sums(MatrixD::Zero(genes, contrasts)),
        squares(sums),
        half_squares(sums),
        batch_squares(sums) {}

  void add(const TotalEffects& other) {
    positive += other.positive;
    negative += other.negative;
    acting += other.acting;
    direct += other.direct;
    sums += other.sums;
    squares += other.squares;
    half_squares += other.half_squares;
    batch_squares += other.batch_squares;
    batches += other.batches;
  }

  MatrixF positive, negative;  // counts of draws beyond both zero and the mean of U
  MatrixF acting;              // counts of draws other than the mean of U
  MatrixF direct;
  MatrixD sums, squares;
  // Over runs of draws, a run's sum squared over its length: the halves of a chain for split R-hat,
  // and short batches for the effective sample size.
  MatrixD half_squares, batch_squares;
  Index batches = 0;
};

}  // namespace omicsplan
