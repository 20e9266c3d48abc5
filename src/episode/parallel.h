/*
 * Counts the episodes that are one stage of several events.
 */
#ifndef EVENTMINE_PARALLEL_H
#define EVENTMINE_PARALLEL_H

#include "episode/pass.h"

extern void parallel_count(const Pass *pass);

#endif
