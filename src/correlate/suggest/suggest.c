/*
 * Suggests a case id, by ranking rules by how much order they reveal in the activities. A true case
 * id puts each case's activities in the order of the process, so that they tell more of each other
 * than the same activities shuffled. order_score.h defines that score.
 *
 * The source is read once, on workers, into columns of ids that every process can read
 * (encoded_log.h). All of them then run search_log(), and share out the rules of each step:
 *
 * 1. roles_pick() chooses the activity and the time, unless the caller gave them.
 * 2. try_rules() scores the most promising key and reference rules. grow_ands() splits their
 *    instances by further columns, and grow_ors() joins rules that share events. A longer rule is
 *    kept only if it raises the score. discounts.h then puts the rules in order.
 * 3. require_usable_time() checks that the other functions would accept the time under the best
 *    rule. If they would not, steps 1 and 2 run again with another time.
 * 4. ranking_take() lists the best rules. Rules with the same instances make one suggestion.
 *
 * A trial is a rule with its outcome. Its instances are found in the whole log (labelling.h), so
 * its counts are exact, but it is scored on a sample of them (sample.h). Samples and shuffles are
 * seeded by the events, so the result is the same on every run and with any workers.
 *
 * The columns may be in temporary files. A process holds four bytes for each distinct value, and
 * the instances of up to three rules. A trial keeps only a fingerprint of its instances, which are
 * found again when they are needed.
 */
#include "postgres.h"

#include "correlate/suggest/discounts.h"
#include "correlate/suggest/grow_and.h"
#include "correlate/suggest/grow_or.h"
#include "correlate/suggest/roles.h"
#include "correlate/suggest/suggest.h"
#include "engine/source/attribute.h"
#include "engine/source/time_reader.h"

/*
 * The most key rules to try is the greater of TRIED_KEYS and TRIED_KEYS_TIMES_EVENTS divided by the
 * number of events.
 */
#define TRIED_KEYS 128
#define TRIED_KEYS_TIMES_EVENTS 128000000

#define TRIED_REFERENCES 64

/* A worker has no request, and is told what it needs by the leader. */
typedef struct SuggestCall
{
	const SuggestRequest *request;
	Suggestions found;
} SuggestCall;

typedef struct Wishes
{
	int max_rules;
	bool has_ts;
} Wishes;

static bool
is_column(const Attribute *attribute, const Attribute *role)
{
	return role && role->path == NIL && attribute->column == role->column;
}

/* A role that is to be picked may be any plain column, whatever rules may name. */
static List *
attributes_to_read(const SuggestRequest *request)
{
	const Source *source = request->source;
	List *read = request->activity ? list_make1(request->activity) : NIL;
	ListCell *cell;

	foreach(cell, request->attributes)
		if (!is_column(lfirst(cell), request->ts))
			read = lappend(read, lfirst(cell));
	if (request->activity && request->ts)
		return read;
	foreach(cell, attributes_all(source))
		if (!source->columns[((Attribute *) lfirst(cell))->column].is_json &&
			!is_column(lfirst(cell), request->ts))
			read = lappend(read, lfirst(cell));
	return read;
}

static ColumnFacts
facts_of(const SuggestRequest *request, const Attribute *attribute)
{
	ColumnFacts facts = {.is_given_activity = request->activity &&
											  attribute_compare(attribute, request->activity) == 0,
						 .is_given_ts =
							 request->ts && attribute_compare(attribute, request->ts) == 0};
	ListCell *named;

	CHECK_FOR_INTERRUPTS();
	foreach(named, request->attributes)
		facts.may_name |= !facts.is_given_ts && attribute_is_within(attribute, lfirst(named));
	roles_read_name(attribute_name(request->source, attribute), &facts);
	return facts;
}

static CaseSearch
begin_search(const EncodedLog *log, const SuggestRequest *request, Wishes *wishes)
{
	Workers *workers = log->workers;
	CaseSearch search = {.log = log,
						 .workers = workers,
						 .budget = workers->budget,
						 .facts = budget_array(workers->budget, ColumnFacts, log->column_count),
						 .activity = NO_COLUMN,
						 .ts = NO_COLUMN,
						 .unusable_time = NO_COLUMN,
						 .labeller = labeller_create(log)};

	if (request)
		*wishes = (Wishes){request->max_rules, request->ts != NULL};
	for (int column = 0; request && column < log->column_count; column++)
		search.facts[column] = facts_of(request, log->columns[column].attribute);
	workers_broadcast(workers, wishes, sizeof(Wishes));
	workers_broadcast(workers, search.facts, log->column_count * sizeof(ColumnFacts));
	for (int column = 0; column < log->column_count; column++)
		if (search.facts[column].is_given_activity)
			search.activity = column;
	return search;
}

static void
try_rules(CaseSearch *search)
{
	int most_keys = (int) Max(TRIED_KEYS, TRIED_KEYS_TIMES_EVENTS / search->log->events);

	Assert(search->activity != NO_COLUMN);
	workers_phase(search->workers, "scoring the rules", "rules");
	search->trials = case_search_atomic_rules(search, most_keys, TRIED_REFERENCES);
	if (search->trials == NIL)
		return;
	case_search_try(search, search->trials);
	discount_chance_overlaps(search);
	grow_ands(search);
	grow_ors(search);
	discount_and_sort(search);
}

static Outcome
best_outcome(const CaseSearch *search)
{
	return search->trials ? ((Trial *) linitial(search->trials))->outcome : (Outcome){0};
}

static const Attribute *
attribute_of(const CaseSearch *search, int column)
{
	return column == NO_COLUMN ? NULL : search->log->columns[column].attribute;
}

/*
 * Searches again without the time that has gaps. If no other order shows even half as much of the
 * process, that is an error, since a suggestion that rested on it would mislead.
 */
static void
try_another_time(CaseSearch *search, const SuggestRequest *request)
{
	double by_time = best_outcome(search).score.bits;
	uint32 untimed = search->log->events - search->log->columns[search->ts].keyed_events;

	search->unusable_time = search->ts;
	search->ts = NO_COLUMN;
	roles_pick(search, TIME_MUST_BE_FILLED);
	try_rules(search);
	if (request && by_time >= SOME_PROCESS && best_outcome(search).score.bits < by_time / 2)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg_plural(
					"%u event has no time in \"%s\"", "%u events have no time in \"%s\"", untimed,
					untimed,
					attribute_name(request->source, attribute_of(search, search->unusable_time))),
				errdetail("It is null there, or no ISO 8601 time. That attribute orders the other "
						  "events into a process, and nothing else does."),
				errhint("Give those rows a time, or leave them or their cases out with a WHERE in "
						"a source query."));
}

static void
refuse_untimed(const SuggestRequest *request, uint32 events, uint32 first, const char *other_cure)
{
	time_refuse_missing(attribute_name(request->source, request->ts), events,
						psprintf("row %u of the source", first + 1), other_cure);
}

/*
 * The rules have been scored by the events that have a time. But the other functions would refuse
 * that ts if the best rule has an event with none, or if it holds other text, which null_values may
 * have hidden from this search.
 */
static void
require_usable_time(CaseSearch *search, const SuggestRequest *request)
{
	const EncodedLog *log = search->log;
	Outcome best = best_outcome(search);

	if (request && request->ts && best.untimed_events > 0)
		refuse_untimed(request, best.untimed_events, best.first_untimed,
					   "pass ts => NULL, and later an order_by");
	if (search->ts == NO_COLUMN)
		return;

	const LogColumn *ts = &log->columns[search->ts];

	if (best.untimed_events > 0 || ts->has_null_values ||
		ts->keyed_events < log->profile.cells[search->ts])
		try_another_time(search, request);
}

static void
search_log(const EncodedLog *log, void *state)
{
	SuggestCall *call = state;
	const SuggestRequest *request = call->request;
	Suggestions *found = &call->found;
	Wishes wishes;

	*found = (Suggestions){.events = log->events};
	if (request && log->timed_events == 0 && log->events > 0)
		refuse_untimed(request, log->events, 0, "name another attribute as ts");
	if (log->timed_events == 0)
		return;

	CaseSearch search = begin_search(log, request, &wishes);

	roles_pick(&search, wishes.has_ts ? TIME_IS_GIVEN : TIME_MAY_HAVE_NULLS);
	if (search.activity == NO_COLUMN)
		return;
	try_rules(&search);
	require_usable_time(&search, request);
	found->untried_keys = search.untried_keys;
	found->activity = attribute_of(&search, search.activity);
	found->ts = request && request->ts ? request->ts : attribute_of(&search, search.ts);
	if (search.ts == NO_COLUMN || log->columns[search.ts].kind != VALUES_TIMES)
		found->unusable_time = attribute_of(&search, search.unusable_time);
	found->ranked = ranking_take(&search, wishes.max_rules, &found->are_streams);
}

static const EncodedLogTask task = {"eventmine_suggest_worker", search_log};

WORKER_MAIN(eventmine_suggest_worker)
{
	encoded_log_serve(toc, &task, &(SuggestCall){0});
}

Suggestions
suggest_cases(const SuggestRequest *request, Budget *budget)
{
	SuggestCall call = {.request = request};

	encoded_log_run(&(EncodedLogRequest){.source = request->source,
										 .attributes = attributes_to_read(request),
										 .null_values = request->null_values,
										 .ts = request->ts,
										 .wants_sort_keys = request->ts == NULL},
					&task, &call, budget);
	return call.found;
}
