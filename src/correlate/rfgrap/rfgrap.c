/*
 * Finds the rules that correlate a source's events, by RF-GraP: filter, partition and verify. The
 * engine's driver (driver.h) decides which processes take part, and calls the steps in this file.
 *
 * 1. Read. Each process encodes its rows as columns of ids, with a dictionary of its own.
 *
 * 2. Filter. The processes agree on the attributes, and find the set of attributes that holds each
 *    value (filter.h). Values that several processes may have are compared by one (exchange.h).
 *    The leader adds up the counts, and keeps the rules whose ratio reaches alpha.
 *
 * 3. Partition. The leader divides the attributes and their rules into a group for each process
 *    (groups.h). If it had to read the source alone, its workers start just before this.
 *
 * 4. Verify. Each process fetches the cells of its group's attributes (shuffle.h), and counts the
 *    instances of its rules (verify.h).
 *
 * Memory: each process has an equal share of eventmine.max_memory. If one outgrows it while
 * reading, all of them go on in temporary files (spill.h). What must then fit is four and a half
 * bytes for each value that attributes share, and only as many processes verify as have room for
 * that.
 *
 * Shards send summaries in place of rows. Their values come first, and are filtered here. Each
 * shard then verifies the reference rules, and sends what joins its instances to those of the
 * others (shard_verdicts.h). Where that would not fit or would cost more, the steps above are run
 * again, on summaries with the cells of just those attributes that the reference rules name.
 */
#include "postgres.h"

#include "libpq/pqformat.h"

#include "correlate/rfgrap/groups.h"
#include "correlate/rfgrap/rfgrap.h"
#include "correlate/rfgrap/segments.h"
#include "correlate/rfgrap/shard_verdicts.h"
#include "correlate/rfgrap/shuffle.h"
#include "correlate/rfgrap/spill.h"
#include "engine/exec/shard_reader.h"
#include "engine/source/attribute.h"
#include "engine/source/json_probe.h"

/* Verifying this many cells takes as long as filtering a page. */
#define CELLS_PER_PAGE 4096

/* One process's view of a run. */
typedef struct RfgrapRun
{
	EncoderSpec spec;
	RfGrapGoal goal;
	Encoder *encoder;
	Spill *spill;
	Share share;

	/* In the leader alone. */
	SourcePlan *plan;
	List *shards;
	bool keeps_dictionary;
	double alpha;
	Profile profile;
	Candidates candidates;
} RfgrapRun;

typedef struct SharedRules
{
	int attribute_count;
	uint32 id_count;
	int group_count;
	Size count;
	Candidate rules[FLEXIBLE_ARRAY_MEMBER];
} SharedRules;

static void
write_state(const void *state, StringInfo out)
{
	const RfgrapRun *run = state;

	pq_sendbyte(out, run->goal);
	encoder_spec_write(&run->spec, out);
}

static void
read_state(const Driver *driver, void *state, StringInfo in)
{
	RfgrapRun *run = state;

	run->goal = pq_getmsgbyte(in);
	run->spec = encoder_spec_read(in);
}

static void
read_and_filter(const Driver *driver, void *state)
{
	RfgrapRun *run = state;
	Workers *workers = driver->workers;
	TupleDesc fields = driver->plan->fields;

	/* One process in memory is about as quick as several that share their cells through files. */
	if (workers->lacks_shared_memory)
		workers_give_up("the cells do not fit in a shared memory segment");
	if (driver->has_late_workers)
		return;
	run->encoder = encoder_create(&run->spec, fields, workers->budget, workers->progress);
	run->spill = spill_watch(driver, run->encoder->set, run->goal);
	if (run->shards == NIL || !shards_read(run->shards, driver->source, &run->spec, fields,
										   run->goal == GOAL_VERIFIED_RULES, run->encoder))
	{
		ScanHandlers handlers = encoder_scan_handlers(run->encoder);

		driver_scan(driver, &handlers);
	}
	run->share = filter_take_census(workers, run->encoder, spill_has_begun(run->spill));
	run->share.keeps_dictionary = run->keeps_dictionary;
	run->profile = spill_profile(run->spill, &run->share);
	if (run->goal >= GOAL_CANDIDATES && workers->own == LEADER)
		run->candidates = filter_candidates(&run->profile, run->alpha, workers->budget);
}

/* A source that only one process can read may still have its rules verified by several. */
static int
workers_for_verifying(const Driver *driver, void *state)
{
	const RfgrapRun *run = state;
	uint64 cells = 0;
	Size reference_rules = 0;

	if (run->goal != GOAL_VERIFIED_RULES || run->share.is_spilled)
		return 0;
	for (Size i = 0; i < run->candidates.count; i++)
	{
		const Candidate *rule = &run->candidates.rules[i];

		if (rule->a == rule->b)
			continue;
		cells += (uint64) run->profile.cells[rule->a] + run->profile.cells[rule->b];
		reference_rules++;
	}

	Size wanted = Min(workers_wanted(cells / CELLS_PER_PAGE), driver->most_late_workers);

	return reference_rules == 0 ? 0 : (int) Min(wanted, reference_rules - 1);
}

static void
partition(Workers *workers, RfgrapRun *run)
{
	Candidates *candidates = &run->candidates;

	groups_assign(&run->profile, candidates,
				  run->share.is_spilled ? spill_most_groups(run->spill) : workers->processes,
				  workers->budget);

	SharedRules *shared = workers_create_segment(workers, SEGMENT_RULES,
												 offsetof(SharedRules, rules) +
													 candidates->count * sizeof(Candidate));

	shared->attribute_count = run->profile.attribute_count;
	shared->id_count = run->share.id_count;
	shared->group_count = candidates->group_count;
	shared->count = candidates->count;
	for (Size i = 0; i < shared->count; i++)
		shared->rules[i] = candidates->rules[i];
}

static void
partition_and_verify(const Driver *driver, void *state)
{
	RfgrapRun *run = state;
	Workers *workers = driver->workers;

	if (run->goal != GOAL_VERIFIED_RULES)
		return;
	if (workers->own == LEADER)
		partition(workers, run);
	workers_sync(workers);
	workers_phase(workers, "verifying the rules", "rules");

	SharedRules *shared = workers_segment(workers, SEGMENT_RULES, LEADER);
	GroupCells cells = {.id_count = shared->id_count};

	if (run->share.is_spilled)
		cells = spill_cells(run->spill, shared->rules, shared->count);
	else
		cells.columns = shuffle_cells(workers, &run->share, shared->attribute_count, shared->rules,
									  shared->count);

	Size verified = verify_group(&cells, shared->rules, shared->count, workers->own,
								 workers->budget, workers->progress);

	if (verified > 0)
		ereport(DEBUG1, errmsg("process %d verified group %d of %d, with %zu rules", MyProcPid,
							   workers->own + 1, shared->group_count, verified));
	if (cells.tapes)
		tape_set_free(cells.tapes);
	workers_sync(workers);
	for (Size i = 0; workers->own == LEADER && i < shared->count; i++)
		run->candidates.rules[i] = shared->rules[i];
}

static const DriverSteps steps = {.write_state = write_state,
								  .read_state = read_state,
								  .read = read_and_filter,
								  .after_reading_alone = workers_for_verifying,
								  .finish = partition_and_verify};

WORKER_MAIN(eventmine_rfgrap_worker)
{
	driver_serve(toc, &steps, &(RfgrapRun){0});
}

static RfgrapRun
begin_run(const RfGrapRequest *request, List *attributes)
{
	List *columns = attributes_whole_columns(attributes);

	return (RfgrapRun){.plan = source_plan_in_any_order(request->source, columns, NULL),
					   .spec =
						   encoder_spec(request->source, columns, attributes, request->null_values,
										request->goal != GOAL_DISTINCT_VALUES),
					   .goal = request->goal,
					   .alpha = request->alpha};
}

static void
run_steps(RfgrapRun *run, const Source *source, Budget *budget, Progress *progress)
{
	driver_run(&(DriverRequest){.source = source,
								.plan = run->plan,
								.steps = &steps,
								.state = run,
								.worker_main = "eventmine_rfgrap_worker",
								.reads_alone = run->shards != NIL},
			   budget, progress);
}

static Bitmapset *
attributes_of_reference_rules(const Candidates *candidates)
{
	Bitmapset *needed = NULL;

	for (Size i = 0; i < candidates->count; i++)
	{
		const Candidate *rule = &candidates->rules[i];

		if (rule->a != rule->b)
			needed = bms_add_member(bms_add_member(needed, rule->a), rule->b);
	}
	return needed;
}

/*
 * A rule's ratio depends only on its two attributes. So the second run, on fewer attributes, must
 * have found the same reference rules in the same order.
 */
static void
adopt_verdicts(Candidates *all, const Candidates *verified)
{
	const Candidate *end = verified->rules + verified->count;
	const Candidate *next = verified->rules;

	for (Candidate *rule = all->rules; rule < all->rules + all->count; rule++)
	{
		if (rule->a == rule->b)
			continue;
		while (next < end && next->a == next->b)
			next++;
		if (next == end || next->values != rule->values || next->out_of != rule->out_of)
			shard_verdicts_refuse_other_rows();
		rule->instances = next->instances;
		rule->correlated_events = next->correlated_events;
		rule->non_null_events = next++->non_null_events;
	}
}

/* `memory` is what the call had before the run. */
static void
verify_on_shards(RfgrapRun *run, const RfGrapRequest *request, Size memory, Progress *progress)
{
	ColumnSet *set = run->encoder->set;
	Bitmapset *needed = attributes_of_reference_rules(&run->candidates);
	List *attributes = NIL;

	for (int i = bms_next_member(needed, -1); i >= 0; i = bms_next_member(needed, i))
		attributes = lappend(attributes, &set->columns[i]->attribute);
	if (attributes == NIL)
		return;

	RfgrapRun second = begin_run(request, attributes);
	FilteredShards filtered = {.source = request->source,
							   .shards = run->shards,
							   .set = set,
							   .profile = &run->profile,
							   .memory = memory,
							   .needed = needed,
							   .spec = &second.spec,
							   .fields = second.plan->fields};

	if (!run->share.is_spilled && list_length(second.spec.columns) <= MAX_SUMMARY_COLUMNS &&
		shard_verdicts_collect(&filtered, &run->candidates))
		return;
	column_set_restart(set);
	second.shards = run->shards;
	run_steps(&second, request->source, set->budget, progress);
	adopt_verdicts(&run->candidates, &second.candidates);
}

static void
run_on_shards(RfgrapRun *run, const RfGrapRequest *request, Budget *budget, Progress *progress)
{
	Size memory = budget_remaining(budget);

	run->goal = Min(request->goal, GOAL_CANDIDATES);
	run->keeps_dictionary = request->goal == GOAL_VERIFIED_RULES;
	run_steps(run, request->source, budget, progress);
	if (request->goal != GOAL_VERIFIED_RULES)
		return;
	for (Size i = 0; i < run->candidates.count; i++)
		if (run->candidates.rules[i].a == run->candidates.rules[i].b)
			verify_key_rule(&run->candidates.rules[i]);
	verify_on_shards(run, request, memory, progress);
}

RfGrapResult
rfgrap_run(const RfGrapRequest *request, Budget *budget)
{
	const Source *source = request->source;
	Progress *progress = progress_create();

	json_probe(source, request->attributes, NULL, progress);

	RfgrapRun run = begin_run(request, request->attributes);

	run.shards = shards_find(source, run.spec.columns);
	if (run.shards != NIL)
		run_on_shards(&run, request, budget, progress);
	else
		run_steps(&run, source, budget, progress);
	json_paths_report_left_out(&run.encoder->paths, source);

	RfGrapResult result = {.attributes =
							   budget_array(budget, Attribute *, run.profile.attribute_count),
						   .profile = run.profile,
						   .candidates = run.candidates};

	for (int i = 0; i < run.profile.attribute_count; i++)
		result.attributes[i] = &run.encoder->set->columns[i]->attribute;
	return result;
}
