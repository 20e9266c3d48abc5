/*
 * Ranks the rules that could be a log's case id by the order that they reveal.
 */
#ifndef EVENTMINE_SUGGEST_H
#define EVENTMINE_SUGGEST_H

#include "cases/rule.h"
#include "core/budget.h"

/* Below this a score is no evidence of a process. */
#define CONFIDENT_SCORE 0.25

typedef struct SuggestRequest
{
	const Source *source;
	List *attributes; /* that rules may name */
	List *null_values;
	Attribute *activity; /* each NULL to be picked */
	Attribute *ts;
	int max_rules;
} SuggestRequest;

typedef struct Suggestion
{
	const Rule *rule;
	List *same_as; /* of Rule * */
	double score;
	uint32 instances;
	uint32 correlated_events;
} Suggestion;

typedef struct Suggestions
{
	List *ranked;
	uint32 events;
	uint32 timed_events;
	int untried_keys;
	const Attribute *activity; /* NULL if none could be picked */
	const Attribute *ts;       /* NULL for source order */
} Suggestions;

extern Suggestions suggest_cases(const SuggestRequest *request, Budget *budget);

#endif
