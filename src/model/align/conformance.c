#include "postgres.h"

#include "access/toast_compression.h"
#include "access/toast_internals.h"
#include "utils/memutils.h"

#include "engine/cases/case_rows.h"
#include "engine/cases/variants.h"
#include "model/align/activity_check.h"
#include "model/align/conformance.h"
#include "model/align/moves_json.h"

/*
 * The moves are copied into the result for each case. For a variant with so many
 * cases, compressing them once takes less time than it saves.
 */
#define CASES_WORTH_COMPRESSING 16

/* The names are compared only after the fold, since an error in the source should show first. */
void
conformance_begin(Conformance *conformance)
{
	const Traces *traces = conformance->traces;

	conformance->numbers =
		costed_net_number(conformance->net, traces->activity_names, traces->activity_count);
	if (conformance->must_check_names && *conformance->must_check_names)
	{
		activity_check(conformance->net, conformance->numbers, traces->activity_count);
		*conformance->must_check_names = false;
	}
	workers_phase(traces->workers, "aligning", "variants");
}

Alignment
conformance_align(Conformance *conformance, Variant variant)
{
	const Traces *traces = conformance->traces;

	budget_reserve(traces->budget, conformance->trace, conformance->trace_capacity, variant.length);
	for (uint32 i = 0; i < variant.length; i++)
		conformance->trace[i] = conformance->numbers[variant.activities[i]];

	Alignment alignment = aligner_align(conformance->aligner, conformance->trace, variant.length,
										false, traces->progress);

	progress_advance(traces->progress, 1);
	return alignment;
}

static int
compare_deviations(const void *first, const void *second, void *unused)
{
	const Deviation *a = first;
	const Deviation *b = second;

	if (a->total_cost != b->total_cost)
		return a->total_cost > b->total_cost ? -1 : 1;
	if (a->events != b->events)
		return a->events > b->events ? -1 : 1;
	if (a->move.kind != b->move.kind)
		return a->move.kind == MOVE_MISSING ? -1 : 1;
	return value_compare_null_last(a->activity, b->activity);
}

/* Both arrays have a place for each activity and kind of deviation. */
static void
count_deviations(Conformance *conformance, RowGroups *variants, Size slots, uint64 *events,
				 uint64 *cases)
{
	uint32 *last_variant = budget_array0(conformance->traces->budget, uint32, slots);
	Variant variant;

	for (uint32 number = 1; variants_next(variants, &variant); number++)
	{
		Alignment alignment = conformance_align(conformance, variant);

		for (uint32 i = 0; i < alignment.move_count; i++)
		{
			Move move = alignment.moves[i];
			Size slot = 2 * (Size) move.activity + (move.kind == MOVE_MISSING);

			allow_cancel(i);
			if (conformance->steps && move.kind == MOVE_MATCH)
				conformance->steps[move.transition].matched += variant.cases;
			if (conformance->steps && move.kind == MOVE_MISSING)
				conformance->steps[move.transition].missing += variant.cases;
			if (move.kind == MOVE_MATCH)
				continue;
			events[slot] += variant.cases;
			cases[slot] += last_variant[slot] == number ? 0 : variant.cases;
			last_variant[slot] = number;
		}
	}
	budget_free(conformance->traces->budget, last_variant);
}

static Deviation
deviation_of(const CostedNet *net, Size slot, uint64 events, uint64 cases)
{
	uint32 activity = (uint32) (slot / 2);
	bool is_missing = slot % 2 == 1;
	double cost = is_missing ? missing_cost(net, activity) : unexpected_cost(net, activity);

	return (Deviation){
		.move = {activity, is_missing ? MOVE_MISSING : MOVE_UNEXPECTED, NO_TRANSITION},
		.activity = name_set_name(&net->activities, activity),
		.cases = cases,
		.events = events,
		.total_cost = (double) events * cost / net->scale};
}

Deviation *
conformance_deviations(Conformance *conformance, uint32 *count)
{
	Traces *traces = conformance->traces;
	RowGroups *variants = variants_find(traces);

	conformance_begin(conformance);

	Size slots = 2 * (Size) name_set_count(&conformance->net->activities);
	uint64 *events = budget_array0(traces->budget, uint64, 2 * slots);
	uint64 *cases = events + slots;
	Deviation *deviations = budget_array(traces->budget, Deviation, slots);

	count_deviations(conformance, variants, slots, events, cases);
	row_groups_close(variants);
	workers_sum(traces->workers, events, 2 * slots);
	if (conformance->steps)
		workers_sum(traces->workers, (uint64 *) conformance->steps,
					2 * (Size) conformance->net->net->transition_count);
	*count = 0;
	for (Size slot = 0; slot < slots; slot++)
		if (events[slot] > 0)
			deviations[(*count)++] =
				deviation_of(conformance->net, slot, events[slot], cases[slot]);
	qsort_interruptible(deviations, *count, sizeof(Deviation), compare_deviations, NULL);
	return deviations;
}

static void
add_case_by_variant(const TraceCase *one, void *batches)
{
	case_row_write(batches_add(batches, variant_as_key(&one->variant), case_row_body_bytes(one),
							   one->first_event->number),
				   one);
}

/* Returns an AlignedCase, in the current context. */
static Value
describe_alignment(const MovesJson *json, Alignment alignment, uint32 cases)
{
	const void *moves = moves_json(json, &alignment);
	Datum compressed = cases >= CASES_WORTH_COMPRESSING
						   ? toast_compress_datum(PointerGetDatum(moves), InvalidCompressionMethod)
						   : 0;

	if (compressed != 0)
		moves = DatumGetPointer(compressed);

	Size bytes = offsetof(AlignedCase, moves) + VARSIZE(moves);
	AlignedCase *aligned = palloc(bytes);

	aligned->cost = alignment_cost(&alignment, json->net);
	aligned->fitness = alignment_fitness(&alignment);
	memcpy(aligned->moves, moves, VARSIZE(moves));
	return (Value){.data = (const char *) aligned, .length = (uint32) bytes};
}

/* A sorted row's key is an AlignedCase, or else this, which is shorter than any. */
typedef struct CommonPlace
{
	uint32 process;
	uint32 offset;
} CommonPlace;

/* While there is room, the cases of a variant share one copy of its alignment. */
static Value
make_common(AlignedCases *cases, const Traces *traces, Value aligned, CommonPlace *place)
{
	Size room = Min(workers_shareable(traces->workers, traces->memory / 32), PG_UINT32_MAX);
	Size bytes = ROW_ALIGN(aligned.length);

	if (cases->common.bytes + bytes > room)
		return aligned;
	*place = (CommonPlace){traces->workers->own, (uint32) cases->common.bytes};
	memcpy(row_block_append(&cases->common, traces->budget, bytes), aligned.data, aligned.length);
	return (Value){.data = (const char *) place, .length = sizeof(*place)};
}

const AlignedCase *
aligned_case_of(const AlignedCases *cases, const KeyedRow *row)
{
	Value key = keyed_row_key(row);
	const CommonPlace *place = (const CommonPlace *) key.data;

	if (key.length == sizeof(CommonPlace))
		key.data = cases->all_common[place->process].data + place->offset;
	return (const AlignedCase *) key.data;
}

static void
align_cases(Conformance *conformance, RowGroups *variants, AlignedCases *cases)
{
	MovesJson json = moves_json_begin(conformance->net);
	MemoryContext per_variant = AllocSetContextCreate(conformance->traces->budget->context,
													  "eventmine variant", ALLOCSET_DEFAULT_SIZES);

	for (RowGroup group; row_groups_next(variants, &group);)
	{
		const KeyedRow *row = row_groups_next_row(variants);
		Alignment alignment = conformance_align(conformance, variant_of_key(keyed_row_key(row), 1));
		MemoryContext caller = MemoryContextSwitchTo(per_variant);
		Value aligned = describe_alignment(&json, alignment, group.count);
		CommonPlace place;

		MemoryContextSwitchTo(caller);
		if (group.count > 1)
			aligned = make_common(cases, conformance->traces, aligned, &place);
		for (; row; row = row_groups_next_row(variants))
		{
			Size bytes = keyed_row_body_bytes(row);

			memcpy(keyed_row_body(row_sort_add(cases->sorted, aligned, bytes, row->number)),
				   keyed_row_body(row), bytes);
		}
		MemoryContextReset(per_variant);
	}
}

AlignedCases
conformance_cases(Conformance *conformance, void (*expect)(uint64 cases))
{
	Traces *traces = conformance->traces;
	Batches *by_variant = batches_create(traces->workers, batches_size(traces->memory / 6));

	traces_fold(traces, &(TraceSink){.add_case = add_case_by_variant, .state = by_variant});
	if (traces->workers->own == LEADER)
		expect(traces->count);
	conformance_begin(conformance);

	RowGroups *variants =
		row_groups_open(batch_queue_open(traces->workers, by_variant, false, (RowFixer){0}),
						traces->budget, traces->memory / 8, true);
	AlignedCases cases = {
		.sorted = row_sort_create(traces->workers, traces->case_order, traces->memory / 4)};

	align_cases(conformance, variants, &cases);
	row_groups_close(variants);
	(void) row_sort_finish(cases.sorted);
	cases.all_common = workers_gather(traces->workers, cases.common.data, cases.common.bytes);
	return cases;
}

void
aligned_cases_free(AlignedCases *cases, Workers *workers)
{
	row_sort_free(cases->sorted);
	workers_free_gathered(workers, cases->all_common);
	row_block_free(&cases->common, workers->budget);
}
