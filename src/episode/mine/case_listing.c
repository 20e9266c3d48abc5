/*
 * How listing by case runs.
 *
 * The scan and the slices are those of mining by case (case_mining.c). A first pass orders the
 * cases to find their faults, and the unit of the Lamport timestamps, which depends on every row. A
 * second pass orders them again, and lists the occurrences in each slice (occurrences.h).
 *
 * Occurrences are numbered by the places of their events in the Lamport order, the latest first.
 * Two that share their latest event are in one case, and so their slice has put them in order
 * already. The engine's sort therefore needs only the latest event, and then the place in the
 * slice's list.
 */
#include "postgres.h"

#include "engine/exec/row_sort.h"
#include "episode/mine/case_listing.h"
#include "episode/order/case_slices.h"
#include "episode/order/lamport_order.h"

#define MEMORY_HINT                                                                                \
	"Each case must fit in memory, with its occurrences. Give within, lower max_span, or raise "   \
	"eventmine.max_memory."

/* The leader's state. */
typedef struct CaseListingCall
{
	ResultSet *result;
	const EpisodeRequest *request;
	NamedEpisode *named;
	bool last_only;
} CaseListingCall;

/* What the leader tells the others. The episode's arrays follow. */
typedef struct ListingPlan
{
	OrderRules rules;
	uint32 size; /* of the episode */
	bool last_only;
} ListingPlan;

typedef struct KeptEvent
{
	int64 seq;
	Moment time;
} KeptEvent;

/*
 * The body of an occurrence's keyed row, whose key is the name of its case. It goes on with packed
 * origins: that of the latest event, and then that of each event.
 */
typedef struct ListedOccurrence
{
	Moment stamp; /* these two are of the latest event */
	int64 seq;    /* 0 if the source has none */
	KeptEvent events[FLEXIBLE_ARRAY_MEMBER];
} ListedOccurrence;

typedef struct CaseLister
{
	const EventFold *events;
	ListingPlan plan;
	Episode episode;
	Effort effort;
	CaseSlices *slices;
	RowSort *sort;
	uint64 count; /* of the occurrences, whether they were kept or not */
} CaseLister;

static const char *
origins_of(const CaseLister *lister, const KeyedRow *row)
{
	return (const char *) (((const ListedOccurrence *) keyed_row_body(row))->events +
						   lister->plan.size);
}

static inline LamportKey
key_of_latest(const CaseLister *lister, const KeyedRow *row)
{
	const ListedOccurrence *listed = keyed_row_body(row);
	LamportKey key = {.stamp = listed->stamp, .seq = listed->seq, .case_id = keyed_row_key(row)};

	(void) value_unpack(origins_of(lister, row), &key.origin);
	return key;
}

static int
compare_occurrences(const KeyedRow *a, const KeyedRow *b, void *lister)
{
	return lamport_compare_keys(key_of_latest(lister, a), key_of_latest(lister, b));
}

static Value
origin_of(const EventRows *rows, uint32 row)
{
	return rows->shape.has_origins ? rows_name(rows, rows->rows[row].origin) : value_of_string("");
}

static void
add_occurrence(CaseLister *lister, const OrderedEvents *slice, const uint32 *members, uint32 latest,
			   uint64 place)
{
	const EventRows *rows = slice->rows;
	uint32 size = lister->plan.size;
	Size bytes = sizeof(ListedOccurrence) + size * sizeof(KeptEvent) +
				 value_packed_size(origin_of(rows, latest));

	for (uint32 i = 0; i < size; i++)
		bytes += value_packed_size(origin_of(rows, members[i]));

	KeyedRow *row = row_sort_add(lister->sort, rows_name(rows, rows->rows[latest].case_id),
								 ROW_ALIGN(bytes), place);
	ListedOccurrence *listed = memset(keyed_row_body(row), 0, ROW_ALIGN(bytes));
	char *next = value_pack((char *) (listed->events + size), origin_of(rows, latest));

	listed->stamp = slice->stamps[latest];
	listed->seq = rows->shape.has_seq ? rows->rows[latest].seq : 0;
	for (uint32 i = 0; i < size; i++)
	{
		listed->events[i] = (KeptEvent){rows->rows[members[i]].seq, rows->rows[members[i]].time};
		next = value_pack(next, origin_of(rows, members[i]));
	}
}

static void
list_in_slice(CaseLister *lister, const OrderedEvents *slice)
{
	const EventRows *rows = slice->rows;
	const uint32 *ranks = lamport_ranks(slice->causality, slice->stamps);

	/* The first pass has counted the steps of ordering, but it made no poset. */
	slice->maker->effort = &lister->effort;

	Occurrences found = occurrences_find(ordering_whole_poset(slice, rows->budget), lister->episode,
										 ranks, lister->plan.last_only, &lister->effort);

	lister->count += found.count;
	if (!lister->plan.last_only)
		result_expect(lister->count * found.size);
	for (uint64 kept = 0; kept < found.kept; kept++)
	{
		const uint32 *members = occurrences_rows(&found, kept);
		uint32 latest = members[0];

		CHECK_FOR_INTERRUPTS();
		for (uint32 i = 1; i < found.size; i++)
			latest = ranks[members[i]] > ranks[latest] ? members[i] : latest;
		add_occurrence(lister, slice, members, latest, kept);
	}
}

static void
return_occurrence(const CaseLister *lister, ResultSet *result, const KeyedRow *row, uint64 number)
{
	const EventFold *events = lister->events;
	const ListedOccurrence *listed = keyed_row_body(row);
	OccurrenceEvent event = {.occurrence = number, .case_id = keyed_row_key(row)};
	const char *next = value_unpack(origins_of(lister, row), &event.origin);

	for (uint32 i = 0; i < lister->plan.size; i++)
	{
		next = value_unpack(next, &event.origin);
		if (!events->shape.has_origins)
			event.origin = (Value){0};
		event.stage += lister->episode.starts_stage[i];
		event.activity = events->fold->names[lister->episode.activities[i]];
		event.seq = listed->events[i].seq;
		event.time = listed->events[i].time;
		return_occurrence_event(result, &event, events->shape.time_kind);
	}
}

/* Returns the most decimals of any row's time. */
static int
check_cases(CaseLister *lister)
{
	int decimals = 0;

	ordering_begin_phase(&lister->effort);
	for (OrderedEvents *slice; (slice = case_slices_next(lister->slices, &lister->effort));)
	{
		int of_slice = lamport_decimals(slice->rows);

		decimals = Max(decimals, of_slice);
		progress_advance(lister->effort.progress, slice->rows->count);
	}
	case_slices_warn(lister->slices);
	effort_pool(&lister->effort);
	return (int) workers_max(lister->effort.workers, decimals);
}

/* Returns false if no event has one of the activities. */
static bool
share_episode(CaseLister *lister, const CaseListingCall *call)
{
	const Fold *fold = lister->events->fold;
	Episode *episode = &lister->episode;
	bool is_known =
		call && episode_find_activities(call->named, fold->names, lister->events->activity_count);

	workers_broadcast(fold->workers, &is_known, sizeof(is_known));
	if (!is_known)
		return false;
	*episode =
		call ? call->named->episode
			 : (Episode){lister->plan.size, budget_array(fold->budget, uint32, lister->plan.size),
						 budget_array(fold->budget, bool, lister->plan.size)};
	workers_broadcast(fold->workers, episode->activities, episode->size * sizeof(uint32));
	workers_broadcast(fold->workers, episode->starts_stage, episode->size * sizeof(bool));
	return true;
}

static void
list_and_return(CaseLister *lister, ResultSet *result)
{
	const Fold *fold = lister->events->fold;

	lister->sort = row_sort_create(
		fold->workers, (RowComparison){true, compare_occurrences, lister}, fold->memory / 4);
	occurrences_begin_phase(&lister->effort);

	Effort uncounted = effort_uncounted(&lister->effort);

	case_slices_restart(lister->slices);
	for (OrderedEvents *slice; (slice = case_slices_next(lister->slices, &uncounted));)
	{
		list_in_slice(lister, slice);
		progress_advance(lister->effort.progress, slice->rows->count);
	}
	effort_pool(&lister->effort);
	workers_sum(fold->workers, &lister->count, 1);
	if (result && !lister->plan.last_only)
		result_expect(lister->count * lister->plan.size);

	uint64 left = row_sort_finish(lister->sort);

	/* With last_only, each slice has given its own last occurrence. */
	for (const KeyedRow *row; (row = row_sort_next(lister->sort));)
	{
		allow_cancel(left--);
		if (!lister->plan.last_only || left == 0)
			return_occurrence(lister, result, row, lister->count - left);
	}
	row_sort_free(lister->sort);
}

static void
list_cases(const EventFold *events, void *state)
{
	const CaseListingCall *call = state;
	const Fold *fold = events->fold;
	CaseLister lister = {.events = events, .effort = effort_create_shared(fold->workers)};
	OrderRules *rules = &lister.plan.rules;

	if (call)
	{
		result_clear(call->result);
		lister.plan = (ListingPlan){request_rules(call->request, events->shape, fold->budget),
									call->named->episode.size, call->last_only};
	}
	workers_broadcast(fold->workers, &lister.plan, sizeof(lister.plan));
	fold->budget->hint = MEMORY_HINT;
	lister.slices = case_slices_open(events, rules);
	rules->stamp_unit = lamport_unit(check_cases(&lister));
	rules->wants_stamps = true;
	if (share_episode(&lister, call))
		list_and_return(&lister, call ? call->result : NULL);
	case_slices_close(lister.slices);
}

WORKER_MAIN(eventmine_episode_occurrences_worker)
{
	event_fold_serve(toc, list_cases);
}

void
case_listing_run(ResultSet *result, const EpisodeRequest *request, NamedEpisode *named,
				 bool last_only, const Roles *roles, Budget *budget)
{
	Assert(roles->case_rule && !case_key_needs_all_rows(roles->case_rule));
	event_fold_run(roles,
				   &(EventJob){.task = list_cases,
							   .state = &(CaseListingCall){result, request, named, last_only},
							   .worker_main = "eventmine_episode_occurrences_worker"},
				   budget);
}
