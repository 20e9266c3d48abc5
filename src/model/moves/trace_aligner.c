#include "postgres.h"

#include "engine/trace/trace_form.h"
#include "model/align/activity_check.h"
#include "model/moves/trace_aligner.h"

typedef struct KnownVariant
{
	const Alignment *closed; /* either is NULL until it is asked for */
	const Alignment *open;
} KnownVariant;

TraceAligner *
trace_aligner_create(CostedNet *net)
{
	TraceAligner *aligner = budget_alloc(net->budget, sizeof(TraceAligner));

	activity_check_costs(net);
	*aligner = (TraceAligner){.net = net, .aligner = aligner_create(net)};
	name_set_init(&aligner->variants, net->budget);
	arena_init(&aligner->alignments, net->budget);
	return aligner;
}

/* Returns each event's activity, as the net numbers it. */
static uint32 *
number_events(TraceAligner *aligner, const TraceView *trace)
{
	CostedNet *net = aligner->net;
	uint32 *events = budget_array(net->budget, uint32, (Size) trace->length + trace->name_count);
	uint32 *numbers = events + trace->length;
	ByteReader names = trace->names;

	for (uint32 i = 0; i < trace->name_count; i++)
	{
		allow_cancel(i);
		numbers[i] = name_set_add(&net->activities, varint_get_name(&names));
	}
	if (!aligner->has_warned)
		aligner->has_warned = activity_check_case(net, numbers, trace->name_count);
	for (uint32 i = 0; i < trace->length; i++)
	{
		allow_cancel(i);
		events[i] = numbers[trace_activity(trace, i)];
	}
	return events;
}

static const Alignment *
remember(TraceAligner *aligner, Alignment found)
{
	Size move_bytes = found.move_count * sizeof(Move);
	Alignment *kept = arena_alloc(&aligner->alignments, MAXALIGN(sizeof(Alignment) + move_bytes));

	*kept = found;
	if (move_bytes > 0)
		kept->moves = memcpy(kept + 1, found.moves, move_bytes);
	return kept;
}

static const Alignment *
align_new_variant(TraceAligner *aligner, const TraceView *trace, bool is_open)
{
	Budget *budget = aligner->net->budget;
	uint32 *events = number_events(aligner, trace);
	uint64 before = budget->used;
	Alignment found =
		aligner_align(aligner->aligner, events, trace->length, is_open, &aligner->progress);

	aligner->searching_bytes += (int64) (budget->used - before);
	budget_free(budget, events);

	const Alignment *kept = remember(aligner, found);

	/* What a hard search leaves behind must not crowd out the answers, which are worth more. */
	if (aligner->searching_bytes > (int64) (budget_remaining(budget) / 8))
	{
		aligner_shrink(aligner->aligner);
		aligner->searching_bytes = 0;
	}
	ereport(DEBUG2, errmsg_internal("aligned a variant"));
	return kept;
}

const Alignment *
trace_aligner_align(TraceAligner *aligner, Value bytes, bool is_open)
{
	TraceView trace = trace_open(bytes);
	uint32 count = name_set_count(&aligner->variants);
	uint32 variant = name_set_add(&aligner->variants, trace_variant_key(bytes, &trace));

	if (variant == count)
	{
		budget_reserve(aligner->net->budget, aligner->known, aligner->known_capacity, count + 1);
		aligner->known[variant] = (KnownVariant){0};
	}

	KnownVariant *known = &aligner->known[variant];
	const Alignment **alignment = is_open ? &known->open : &known->closed;

	if (*alignment == NULL)
		*alignment = align_new_variant(aligner, &trace, is_open);
	return *alignment;
}
