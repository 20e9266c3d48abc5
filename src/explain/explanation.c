/*
 * How explain_outcome runs. Each process reads a share of the rows and keeps them to the end. The
 * processes exchange only sorted keys, common values and counts. They all take the same steps on
 * the same exact totals, so the result depends on neither their number nor the order of the rows.
 *
 * 1. Read. The cases are kept by column (case_table.h).
 *
 * 2. Rank. Each outcome gets a score from its rank, and a value in fixed point (outcomes.h).
 *
 * 3. Bin. Each attribute becomes features of at most 64 bins, at a byte for each case, with the
 * tests that may be tried on them (table_features.h). The keys of step 1 are freed.
 *
 * 4. Search. One pass over two features tallies every pair of their tests (cross_tables.h). A group
 *    is a candidate if its scores stand out from all the cases, and from those of each part of its
 *    condition, by a bound on chance (chance.h) that allows for every condition that could have
 * been tried (group.h).
 *
 * 5. Select. The candidates are taken by their quality, less those that repeat a better one
 *    (findings.h).
 *
 * The peak of memory is in steps 2 and 3, while the leader holds one sorted column of all the
 * cases. Nothing goes to temporary files.
 */
#include "postgres.h"

#include "libpq/pqformat.h"

#include "engine/source/attribute.h"
#include "engine/source/json_probe.h"
#include "engine/source/source_copy.h"
#include "explain/condition.h"
#include "explain/explanation.h"
#include "explain/search.h"
#include "explain/table_features.h"

/* An attribute all but is the outcome if its bins account for so much of the variance. */
#define GIVEAWAY_SHARE 0.85

/* Beside a plain scan, a page takes about so many times the work. */
#define PAGE_WEIGHT 4

typedef struct ExplainState
{
	ExplainRequest request;
	CaseTable *table;
	Outcomes outcomes;
	FeatureSet *features;
	GroupCandidates candidates;
	Explanation explanation;
} ExplainState;

static void
write_request(const void *state, StringInfo out)
{
	const ExplainRequest *request = &((const ExplainState *) state)->request;

	source_copy_write_attribute(out, request->outcome);
	source_copy_write_attributes(out, request->attributes);
	pq_sendint32(out, request->max_conditions);
	pq_sendint32(out, request->max_rules);
}

static void
read_request(const Driver *driver, void *state, StringInfo in)
{
	ExplainRequest *request = &((ExplainState *) state)->request;

	request->source = driver->source;
	request->outcome = source_copy_read_attribute(in);
	request->attributes = source_copy_read_attributes(in);
	request->max_conditions = (int) pq_getmsgint(in, 4);
	request->max_rules = (int) pq_getmsgint(in, 4);
}

static void
read_cases(const Driver *driver, void *data)
{
	ExplainState *state = data;

	driver->workers->budget->hint =
		"Raise eventmine.max_memory, name fewer attributes, or explain a sample of the cases, as "
		"with the source SELECT * FROM cases TABLESAMPLE BERNOULLI (10) REPEATABLE (1).";
	state->table = case_table_read(driver, state->request.outcome, state->request.attributes);
}

/* A process can search only the cases that it has read. */
static int
want_no_late_workers(const Driver *driver, void *state)
{
	return 0;
}

static void
find_groups(const Driver *driver, void *data)
{
	ExplainState *state = data;
	Workers *workers = driver->workers;
	Explanation *explanation = &state->explanation;

	workers_phase(workers, "choosing tests", "attributes");
	state->outcomes = outcomes_create(workers, state->table->outcomes, state->table->count);
	state->features = table_features(state->table, &state->outcomes);
	workers_phase(workers, "combining tests", "tables");
	state->candidates = search_groups(state->features, state->request.max_conditions);
	workers_phase(workers, "choosing groups", "groups");
	explanation->baseline = outcomes_mean(workers, &state->outcomes, NULL);
	explanation->findings = budget_array(workers->budget, Finding, state->request.max_rules);
	explanation->count =
		findings_choose(&state->candidates, explanation->findings, state->request.max_rules);
}

static const DriverSteps steps = {write_request, read_request, read_cases, want_no_late_workers,
								  find_groups};

WORKER_MAIN(eventmine_explain_worker)
{
	driver_serve(toc, &steps, &(ExplainState){0});
}

/* By the scores or by the outcomes themselves, less what any so many bins would account for. */
static bool
gives_outcome_away(const Outcomes *outcomes, const Feature *feature)
{
	ScoreSum all = tally_scores(outcomes->total);
	double of_scores = 0;
	double of_outcomes = 0;
	int bins = 0;

	for (int bin = 0; bin < feature->bins; bin++)
	{
		ScoreSum own = tally_scores(feature->tallies[bin]);

		if (own.cases == 0)
			continue;
		bins++;
		of_scores += own.cases * pow(own.scores / own.cases - all.scores / all.cases, 2);
		of_outcomes +=
			own.cases * pow(tally_mean(feature->tallies[bin]) - tally_mean(outcomes->total), 2);
	}

	double share =
		fmax(of_scores / outcomes->score_variance, of_outcomes / outcomes->variance) / all.cases;

	return (1 - share) * (all.cases - 1) < (1 - GIVEAWAY_SHARE) * (all.cases - bins);
}

static bool
stands_out_alone(const GroupCandidates *candidates, const Feature *feature)
{
	for (const Subgroup *group = candidates->groups; group < candidates->groups + candidates->count;
		 group++)
		if (group->tests.count == 1 && group->tests.tests[0]->feature == feature)
			return true;
	return false;
}

static void
note_giveaways(const ExplainState *state)
{
	const Operand *last = NULL;
	List *names = NIL;

	for (int i = 0; i < state->features->count; i++)
	{
		const Feature *feature = state->features->features[i];

		CHECK_FOR_INTERRUPTS();
		if (feature->operand == last || !gives_outcome_away(&state->outcomes, feature) ||
			!stands_out_alone(&state->candidates, feature))
			continue;
		last = feature->operand;
		names = lappend(names, attribute_name(state->request.source, &last->attribute));
	}
	if (names != NIL)
		ereport(NOTICE,
				errmsg_plural("this attribute all but is the outcome: %s",
							  "these attributes all but are the outcome: %s", list_length(names),
							  names_for_message(names)),
				errhint("What is known only once the outcome is cannot explain it. Leave it out of "
						"attributes, or cut a trace with prefix() or crop()."));
}

static void
note_opaque_columns(const CaseTable *table)
{
	List *names = NIL;

	for (int i = 0; i < table->types->natts; i++)
		if (table->fields[i].kind == FIELD_OPAQUE)
			names = lappend(names, table->source->columns[table->fields[i].column].name);
	if (names != NIL)
		ereport(NOTICE,
				errmsg("these attributes were tested only for null: %s", names_for_message(names)),
				errhint("A condition cannot name their types' values. Cast them to text, or take "
						"them apart, in a source query."));
}

static void
note_outweighed(const ExplainState *state)
{
	const CaseTest *test = state->candidates.outweighed;
	double best = -INFINITY;

	for (Size i = 0; i < state->candidates.count; i++)
		if (state->candidates.groups[i].tests.count == 1)
			best = Max(best, state->candidates.groups[i].evidence);
	if (test && state->candidates.outweighed_evidence > best)
		ereport(NOTICE,
				errmsg("a group was left out because its mean and its usual outcome differ from "
					   "the rest in opposite directions"),
				errdetail("Its condition is %s.",
						  condition_text(state->request.source, state->request.attributes,
										 &(Conjunction){1, {test}})),
				errhint("A few extreme outcomes can decide a mean. Cap them with least(), or "
						"explain whether the outcome is above some limit."));
}

static void
note_nothing_found(const ExplainState *state)
{
	uint32 cases = tally_cases(state->outcomes.total);
	const char *detail =
		cases == 0                            ? "No row has an outcome."
		: state->outcomes.score_variance == 0 ? "Every case has the same outcome."
		: state->features->count == 0
			? "No attribute divides the cases."
			: psprintf("Among %u cases, chance could explain each difference that was seen.",
					   cases);

	if (state->candidates.outweighed == NULL)
		ereport(NOTICE, errmsg("no group of cases differs from the rest by more than chance"),
				errdetail("%s", detail));
	else
		ereport(NOTICE, errmsg("no group of cases was found whose mean differs from the rest"));
}

Explanation
explain_outcome(const ExplainRequest *request, Budget *budget)
{
	Progress *progress = progress_create();
	ExplainState state = {.request = *request};
	List *fields = case_table_fields(request->outcome, request->attributes);
	SourcePlan *plan = source_plan_in_any_order(request->source, fields, NULL);

	case_table_check_outcome(request->source, plan, request->outcome, request->attributes);
	json_probe(request->source, lappend(list_copy(request->attributes), request->outcome), NULL,
			   progress);
	driver_run(&(DriverRequest){.source = request->source,
								.plan = plan,
								.steps = &steps,
								.state = &state,
								.worker_main = "eventmine_explain_worker",
								.page_weight = PAGE_WEIGHT},
			   budget, progress);
	json_paths_report_left_out(&state.table->encoder->paths, request->source);
	note_opaque_columns(state.table);
	note_giveaways(&state);
	note_outweighed(&state);
	if (state.explanation.count == 0)
		note_nothing_found(&state);
	return state.explanation;
}
