/*
 * Puts parallel branches that are alike in order, so that a search need not try which of them
 * takes each event. Otherwise n such branches have at least 2^n markings.
 *
 * Twins lead from one split to one join by the same series of steps. A step is all the transitions
 * from one place to the next, so it may be optional or a choice. New places let each step wait for
 * the same step of the twin before. The net keeps its runs: the twins can take turns at each step,
 * whichever of them took it in the old run.
 */
#ifndef EVENTMINE_TWIN_BRANCHES_H
#define EVENTMINE_TWIN_BRANCHES_H

#include "model/net/net.h"

/* For a finished net. It adds only places and their arcs, as far as the net's limits allow. */
extern void twin_branches_order(Net *net);

#endif
