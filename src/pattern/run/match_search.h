/*
 * Runs one call's search for a pattern in a source. match_search.c describes how.
 */
#ifndef EVENTMINE_MATCH_SEARCH_H
#define EVENTMINE_MATCH_SEARCH_H

#include "pattern/run/match_output.h"
#include "pattern/run/matcher.h"

/* The groups, the sort of one large group and the sort of the output each take one such part. */
#define SEARCH_MEMORY_PARTS 8

/* What a matcher needs for the search's rows. The caller adds what takes the matches. */
extern MatchRequest search_match_request(const Search *search, const InputRows *rows,
										 uint64 *position);

/* For a prepared search whose goal is not a count. The receiver gets the matches in order. */
extern void search_list(Search *search, MatchReceiver receiver);

/* For one whose goal is. The result is in the current context. */
extern Numeric search_count(Search *search);

#endif
