/*
 * Ranks the rules that could be a log's case id by the order that they reveal.
 */
#ifndef EVENTMINE_SUGGEST_H
#define EVENTMINE_SUGGEST_H

#include "correlate/suggest/ranking.h"

typedef struct SuggestRequest
{
	const Source *source;
	List *attributes; /* that rules may name */
	List *null_values;
	Attribute *activity; /* each NULL to be picked */
	Attribute *ts;
	int max_rules;
} SuggestRequest;

typedef struct Suggestions
{
	List *ranked;
	bool are_streams; /* see ranking_take() */
	uint32 events;
	int untried_keys;
	const Attribute *activity; /* NULL if none could be picked */
	const Attribute *ts;       /* NULL for the order of ties */
	/* A column that looks like times and could not be picked, if no other such was; or NULL. */
	const Attribute *unusable_time;
} Suggestions;

/* No rule that it returns has an event with no ts, which the other functions would refuse. */
extern Suggestions suggest_cases(const SuggestRequest *request, Budget *budget);

#endif
