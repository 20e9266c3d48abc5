/*
 * Picks the activity and the time for suggest_cases, from the values.
 *
 * They are the pair under which some atomic rule shows the most direction. Names only decide
 * between attributes that do about as well.
 */
#ifndef EVENTMINE_ROLES_H
#define EVENTMINE_ROLES_H

#include "correlate/search.h"

/*
 * Sets search->activity if it is NO_COLUMN, unless no attribute could be one. With `picks_time`,
 * sets search->ts and orders the log by it, unless source order does as well.
 */
extern void roles_pick(Search *search, bool picks_time);

#endif
