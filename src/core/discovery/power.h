// The power of a moderated test of each gene, at Benjamini and Hochberg's false discovery rate.
#pragma once

#include "core/discovery/variances.h"

namespace omicsplan {

// Changed genes as a study will measure them. The weights add up to the share of genes that change.
struct Changes {
  VectorD effect, variance, trend, weight;
  double prior_freedom;
};

struct GeneTest {
  double information;  // the trait's sum of squares, once all other terms are taken out
  double freedom;      // of the residuals
  double columns;      // of the trait
  double genes;
  double fdr;
};

struct Calls {
  double share;  // of all genes, the false calls too
  VectorD power;
};

Calls expected_calls(const Changes& changes, const GeneTest& test);

// How a study differs from the data that the genes' bins describe. Variances are on the log2 scale.
struct Conditions {
  double log_fold;        // each way, in the second group
  double changed;         // the share of genes
  double second_share;    // of the samples that are in that group
  double luck;            // multiplies the variance between subjects
  double cell_variances;  // is added to it, for fewer cells; negative for more
  // For counts: the log2 of the depth over the bins' own, and how that was spread over samples.
  bool is_counted;
  double log_depth, depth_spread;
};

// Each bin gives two changes in a row, a fall and a rise.
Changes stated_changes(const GeneBins& bins, double prior_freedom, const Conditions& conditions);

}  // namespace omicsplan
