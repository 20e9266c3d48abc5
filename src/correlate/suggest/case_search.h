/*
 * The rules that suggest_cases has tried, and what every step of its search needs.
 *
 * Every process has a search of its own, and takes the same steps with it. They divide only the
 * work on the events, as shared tasks, so that all of them come to know every trial.
 */
#ifndef EVENTMINE_CASE_SEARCH_H
#define EVENTMINE_CASE_SEARCH_H

#include "correlate/suggest/order_score.h"

#define NO_COLUMN REQUESTED_ORDER

/* RF-GraP's filter passes no ratio below this, which is correlation_rules' default alpha. */
#define ALPHA 0.01

/* A log with more events is scored on a sample of about so many. */
#define SCORED_EVENTS 32768

/* The sample on which an option is judged, where there are many to choose from. */
#define SCREENED_EVENTS 8192

/*
 * What the evidence counts for if it is for an unlikely kind of answer, such as a number as the
 * activity. Such an answer wins only if it does clearly better than the others.
 */
#define UNLIKELY (1.0 / 3)

/* The scores from which a rule is evidence of a process, and of a clear one. */
#define SOME_PROCESS 0.25
#define CLEAR_PROCESS 1.0

/* What a rule's instances are like. It holds no pointers. */
typedef struct Outcome
{
	Score score; /* for each event of the log */
	double restarting_share;
	bool is_one_at_a_time;
	bool changes_like_total; /* one at a time, with no order but the activity that begins each */
	double bit;              /* what one bit in the sample adds to the score */
	uint32 sampled_events;
	uint32 instances;
	uint32 correlated_events;
	Groups groups;
	uint32 untimed_events; /* of those that are correlated */
	uint32 first_untimed;
	uint64 fingerprint; /* equal for rules with the same instances */
} Outcome;

typedef struct Trial
{
	Rule rule;
	int a; /* the columns of its first atomic rule */
	int b;
	uint32 values; /* that those two share */
	int atoms;
	Outcome outcome;
} Trial;

typedef struct ColumnFacts
{
	bool may_name; /* in a rule */
	bool is_given_activity;
	bool is_given_ts;
	bool is_named_like_activity;
	bool is_named_like_time;
} ColumnFacts;

typedef struct CaseSearch
{
	const EncodedLog *log;
	Workers *workers;
	Budget *budget;
	ColumnFacts *facts; /* by column */
	int activity;
	int ts;            /* a picked one, or NO_COLUMN for the order that was requested */
	int unusable_time; /* a column that looks like times, but cannot be picked as ts */
	int untried_keys;  /* by the last case_search_atomic_rules() */
	List *trials;      /* scored */
	Labeller labeller;
	Scorer scorer;
} CaseSearch;

/* Returns unscored trials: the most promising key rules, and then reference rules. */
extern List *case_search_atomic_rules(CaseSearch *search, int most_keys, int most_references);

/*
 * Returns what an atomic rule's score counts for. Times and fractions measure something and name
 * nothing, so they are unlikely as an id. Slices of time and running totals count for nothing, once
 * the rule's outcome has shown them to be such.
 */
extern double case_search_credit(const CaseSearch *search, const Trial *trial);

static inline bool
case_search_is_measure(const CaseSearch *search, const Trial *trial)
{
	return case_search_credit(search, trial) < 1;
}

/* A sample of a rule's instances, by the search's activity and time. */
typedef struct Observation
{
	Sample sample;
	Timeline timeline;
	Activities activities;
} Observation;

/* Takes over the sample. */
extern Observation case_search_observe(CaseSearch *search, Sample sample);
extern void observation_free(Budget *budget, Observation *observation);

/* Takes over the sample, which must be sample_take() of these instances and SCORED_EVENTS. */
extern Outcome case_search_judge(CaseSearch *search, const Labelling *instances, Sample sample);

/* Collective. Fills in the outcomes. */
extern void case_search_try(CaseSearch *search, const List *trials);

/* Returns one of the trials that has this one's fingerprint, or NULL. */
extern const Trial *case_search_find_twin(const List *trials, const Trial *trial);

/* For list_sort(): the highest score first, and then the simplest rule. */
extern int case_search_compare_trials(const ListCell *x, const ListCell *y);

/* Says whether a score rises by more than this share of itself, and is then above 0. */
static inline bool
is_gain(double before, double after, double share)
{
	return after > Max(before, 0) * (1 + share);
}

#endif
