#include "postgres.h"

#include "engine/cases/partial_rows.h"
#include "engine/cases/trace_summary.h"

#define READ_BYTES ((Size) 16 * 1024)

/*
 * It begins a row's body, and the activities or the waits follow. A case's row then has its span
 * and its first event.
 */
typedef struct PartialRow
{
	PartialKind kind;
	uint32 count; /* of the activities or the waits */
	union
	{
		uint32 cases;
		uint32 edge[2];
	};
} PartialRow;

const CaseKey partial_rows_case_key = {.part_count = 1};

/* Returns the room for `more_bytes`. No two rows need to meet, so each has a key of its own. */
static char *
add_row(Fold *fold, PartialRow head, const void *items, Size item_bytes, Size more_bytes)
{
	Value key = {.data = (const char *) &fold->run_rows, .length = sizeof(fold->run_rows)};
	Size bytes = sizeof(head) + ROW_ALIGN(item_bytes);
	char *body = keyed_row_body(fold_add(fold, key, bytes + more_bytes));

	StaticAssertStmt(sizeof(head) % sizeof(uint64) == 0, "what follows must be aligned");
	fold->run_rows++;
	memset(body + bytes - sizeof(uint64), 0, sizeof(uint64));
	memcpy(body, &head, sizeof(head));
	memcpy(body + sizeof(head), items, item_bytes);
	return body + bytes;
}

static char *
add_activities(Fold *fold, PartialKind kind, const Variant *variant, Size more_bytes)
{
	return add_row(fold, (PartialRow){kind, variant->length, .cases = variant->cases},
				   variant->activities, variant->length * sizeof(uint32), more_bytes);
}

void
partial_rows_add_variant(Fold *fold, const Variant *variant)
{
	(void) add_activities(fold, PARTIAL_VARIANT, variant, 0);
}

void
partial_rows_add_waits(Fold *fold, const Waits *waits)
{
	(void) add_row(fold,
				   (PartialRow){PARTIAL_WAITS, waits->count, .edge = {waits->from, waits->to}},
				   waits->microseconds, waits->count * sizeof(int64), 0);
}

void
partial_rows_add_case(Fold *fold, const TraceCase *one)
{
	char *rest = add_activities(fold, PARTIAL_CASE, &one->variant,
								sizeof(TimeSpan) + one->first_event->size);

	memcpy(rest, &one->span, sizeof(TimeSpan));
	memcpy(rest + sizeof(TimeSpan), one->first_event, one->first_event->size);
}

static void
feed_row(const PartialRow *row, const TraceSink *sink, uint64 *cases, uint64 *events)
{
	if (row->kind == PARTIAL_WAITS)
	{
		if (sink->add_waits)
			sink->add_waits(
				&(Waits){row->edge[0], row->edge[1], (const int64 *) (row + 1), row->count},
				sink->state);
		return;
	}

	Variant variant = {(const uint32 *) (row + 1), row->count, row->cases};
	const TimeSpan *span =
		(const TimeSpan *) ((const char *) (row + 1) + ROW_ALIGN(row->count * sizeof(uint32)));

	*cases += variant.cases;
	*events += (uint64) variant.cases * variant.length;
	if (row->kind == PARTIAL_CASE)
		sink->add_case(&(TraceCase){(const KeyedRow *) (span + 1), variant, .span = *span},
					   sink->state);
	else
		sink->add_variant(&variant, sink->state);
}

void
partial_rows_feed(const Fold *fold, const TraceSink *sink, uint64 *cases, uint64 *events)
{
	ClaimedBatch batch;

	workers_phase(fold->workers, "merging the shards' summaries", "cases");
	while (batch_queue_claim(fold->queue, WHOLE_BATCH, 0, &batch))
		for (const RowBlock *rows; (rows = batch_queue_read(fold->queue, READ_BYTES));)
		{
			uint64 before = *cases;

			for_each_row(row, rows)
				feed_row(keyed_row_body(row), sink, cases, events);
			progress_advance(fold->workers->progress, *cases - before);
		}
	batch_queue_close(fold->queue);
}
