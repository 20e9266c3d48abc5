/*
 * Lists one episode's occurrences case by case, on workers, and past eventmine.max_memory in
 * temporary files.
 */
#ifndef EVENTMINE_CASE_LISTING_H
#define EVENTMINE_CASE_LISTING_H

#include "episode/mine/results.h"
#include "episode/order/event_scan.h"

/* The case_id must be made of keys, since the cases' names break ties in the Lamport order. */
extern void case_listing_run(ResultSet *result, const EpisodeRequest *request, NamedEpisode *named,
							 bool last_only, const Roles *roles, Budget *budget);

#endif
