/*
 * The search for the tree with the best f_score.
 */
#ifndef EVENTMINE_TREE_SEARCH_H
#define EVENTMINE_TREE_SEARCH_H

#include "model/discover/inductive_miner.h"

/* The log is that of the miner's traces. The result lasts as long as their budget. */
extern Tree *tree_search(InductiveMiner miner, Sublog *log);

#endif
