/*
 * The SQL functions of episodes.
 */
#include "postgres.h"

#include "engine/call/arguments.h"
#include "episode/episode_arguments.h"
#include "episode/mine/case_listing.h"
#include "episode/mine/case_mining.h"
#include "episode/mine/results.h"
#include "episode/mine/shared_mining.h"
#include "episode/order/lamport_order.h"
#include "episode/order/row_reader.h"
#include "episode/stream/stream.h"
#include "episode/stream/stream_cache.h"
#include "episode/stream/stream_read.h"

/* The roles begin at the argument `number`. */
static Roles
roles_for(const EpisodeRequest *request, FunctionCallInfo fcinfo, int number, bool needs_activity)
{
	Roles roles = episode_argument_roles(fcinfo, 0, number, needs_activity);

	roles.time_user = request_time_user(request);
	return roles;
}

static OrderedEvents *
read_in_order(const EpisodeRequest *request, const Roles *roles, Budget *budget)
{
	return request_order(request, rows_read(roles, true, budget));
}

/* `arrange` is lamport_sort() or lamport_ranks(). */
static uint32 *
by_lamport_order(const OrderedEvents *ordered,
				 uint32 *(*arrange)(const Causality *, const Moment *) )
{
	Moment *stamps =
		lamport_stamps(ordered->causality, lamport_unit(lamport_decimals(ordered->rows)), NULL);
	uint32 *arranged = arrange(ordered->causality, stamps);

	budget_free(ordered->rows->budget, stamps);
	return arranged;
}

static void
mine_whole_log(ResultSet *result, const EpisodeRequest *request, const Roles *roles, Budget *budget)
{
	OrderedEvents *ordered = read_in_order(request, roles, budget);
	const uint32 *order = request_has_window(request) ? by_lamport_order(ordered, lamport_sort)
													  : ordered->causality->order;
	uint32 count = ordered->rows->count;
	uint32 start =
		window_find(ordered->maker, order, count, request->window, request->wanted).start;
	Poset *poset = poset_make(ordered->maker, order + start, count - start, budget);

	/* The workers need that room for a copy of the poset. */
	ordering_free_rows(ordered);
	return_episodes(result, shared_mining_run(poset, request->wanted, ordered->effort),
					ordered->rows->activity_names, request);
}

SQL_FUNCTION(eventmine_episodes);
Datum
eventmine_episodes(PG_FUNCTION_ARGS)
{
	ResultSet *result = result_begin(fcinfo);
	Budget *budget = budget_create();
	EpisodeRequest request = episode_argument_mining(fcinfo);
	Roles roles = roles_for(&request, fcinfo, 10, true);

	/* A window chooses its events from all the cases together. */
	if (roles.case_rule && !request_has_window(&request))
	{
		MinedCases mined = case_mining_run(&request, &roles, budget);

		return_episodes(result, mined.tree, mined.activity_names, &request);
	}
	else
		mine_whole_log(result, &request, &roles, budget);
	budget_destroy(budget);
	return (Datum) 0;
}

static void
list_in_whole_log(ResultSet *result, const OrderedEvents *ordered, NamedEpisode *named,
				  bool last_only)
{
	const EventRows *rows = ordered->rows;

	rows->budget->hint = "Give within or a case_id, lower max_span, or raise eventmine.max_memory.";
	if (!episode_find_activities(named, rows->activity_names, rows->activity_count))
		return;

	const uint32 *ranks = by_lamport_order(ordered, lamport_ranks);
	Occurrences found = occurrences_find(ordering_whole_poset(ordered, rows->budget),
										 named->episode, ranks, last_only, ordered->effort);

	return_occurrences(result, rows, &named->episode, &found);
}

SQL_FUNCTION(eventmine_episode_occurrences);
Datum
eventmine_episode_occurrences(PG_FUNCTION_ARGS)
{
	ResultSet *result = result_begin(fcinfo);
	Budget *budget = budget_create();
	NamedEpisode named = episode_argument_stages(fcinfo, 1, budget);
	EpisodeRequest request = {.max_skew = argument_optional_text(fcinfo, 4)};
	bool last_only = DatumGetBool(argument_required(fcinfo, 5, "last_only"));

	episode_argument_bounds(fcinfo, 2, &request);

	Roles roles = roles_for(&request, fcinfo, 6, true);

	if (roles.case_rule && !case_key_needs_all_rows(roles.case_rule))
		case_listing_run(result, &request, &named, last_only, &roles, budget);
	else
		list_in_whole_log(result, read_in_order(&request, &roles, budget), &named, last_only);
	budget_destroy(budget);
	return (Datum) 0;
}

static OrderedEvents *
read_for_order_alone(FunctionCallInfo fcinfo, Budget *budget)
{
	EpisodeRequest request = {.max_skew = argument_optional_text(fcinfo, 1)};
	Roles roles = roles_for(&request, fcinfo, 2, false);
	OrderedEvents *ordered = read_in_order(&request, &roles, budget);

	budget->hint = "Give a case_id, read fewer events, or raise eventmine.max_memory.";
	return ordered;
}

SQL_FUNCTION(eventmine_happen_before);
Datum
eventmine_happen_before(PG_FUNCTION_ARGS)
{
	ResultSet *result = result_begin(fcinfo);
	Budget *budget = budget_create();
	OrderedEvents *ordered = read_for_order_alone(fcinfo, budget);

	return_clocks(result, ordered->rows, ordering_whole_poset(ordered, budget), ordered->effort);
	budget_destroy(budget);
	return (Datum) 0;
}

SQL_FUNCTION(eventmine_concurrent_events);
Datum
eventmine_concurrent_events(PG_FUNCTION_ARGS)
{
	ResultSet *result = result_begin(fcinfo);
	Budget *budget = budget_create();
	OrderedEvents *ordered = read_for_order_alone(fcinfo, budget);

	return_concurrent(result, ordered->rows, ordering_whole_poset(ordered, budget),
					  ordered->effort);
	budget_destroy(budget);
	return (Datum) 0;
}

SQL_FUNCTION(eventmine_create_episode_stream);
Datum
eventmine_create_episode_stream(PG_FUNCTION_ARGS)
{
	Budget *budget = budget_create();
	Stream stream = {.name = argument_text(fcinfo, 0, "stream"),
					 .request = episode_argument_mining(fcinfo)};

	if (stream.request.window.last_events == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a stream needs last_events"),
				errhint("Say how many of the latest events to keep and mine, such as "
						"last_events => 10000."));
	stream.max_wait =
		PG_ARGISNULL(10) ? (int64) stream.request.window.last_events : PG_GETARG_INT64(10);
	if (stream.max_wait < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("max_wait must be 0 or more, not %lld", (long long) stream.max_wait));
	request_check_lengths(&stream.request, budget);
	stream_create(&stream);
	stream_cache_forget(stream.name);
	budget_destroy(budget);
	PG_RETURN_VOID();
}

SQL_FUNCTION(eventmine_append_events);
Datum
eventmine_append_events(PG_FUNCTION_ARGS)
{
	ResultSet *result = result_begin(fcinfo);
	Budget *budget = budget_create();
	const char *name = argument_text(fcinfo, 0, "stream");
	Roles roles = episode_argument_roles(fcinfo, 1, 2, true);

	roles.source->may_lack_paths = true;
	roles.time_user = "a stream";

	StreamCounts counts = stream_append(name, &roles, budget);

	result_begin_row(result);
	result_bigint(result, counts.accepted);
	result_bigint(result, counts.waiting);
	result_bigint(result, counts.unmatched);
	result_bigint(result, counts.late);
	result_end_row(result);
	budget_destroy(budget);
	return (Datum) 0;
}

SQL_FUNCTION(eventmine_stream_episodes);
Datum
eventmine_stream_episodes(PG_FUNCTION_ARGS)
{
	ResultSet *result = result_begin(fcinfo);
	Budget *budget = budget_create();
	Stream stream = stream_find(argument_text(fcinfo, 0, "stream"));

	stream_read(result, &stream, budget);
	budget_destroy(budget);
	return (Datum) 0;
}

SQL_FUNCTION(eventmine_drop_episode_stream);
Datum
eventmine_drop_episode_stream(PG_FUNCTION_ARGS)
{
	const char *name = argument_text(fcinfo, 0, "stream");

	stream_drop(name);
	stream_cache_forget(name);
	PG_RETURN_VOID();
}
