/*
 * Looks for proof that a net is unbounded, so that it is refused before any row is read. It tries
 * the net's first markings and some long runs, within a fixed amount of work, and so may miss it.
 */
#ifndef EVENTMINE_BOUNDED_CHECK_H
#define EVENTMINE_BOUNDED_CHECK_H

#include "model/net/net.h"

extern void bounded_check(const Net *net, const Buckets *consumers);

#endif
