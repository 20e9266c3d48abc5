/*
 * Looks for the groups that stand out: among single tests, then among pairs, and then by adding a
 * test at a time to the groups with the most evidence.
 */
#ifndef EVENTMINE_SEARCH_H
#define EVENTMINE_SEARCH_H

#include "explain/candidates.h"

/* Collective. The groups come sorted. One of over two tests may still have a needless test. */
extern GroupCandidates search_groups(const FeatureSet *set, int max_conditions);

#endif
