#include "postgres.h"

#include "base/text/excerpt.h"
#include "engine/cases/trace_faults.h"
#include "engine/source/attribute.h"

static void
check_times(TraceFaults *faults, const TraceScan *scan, const KeyedRow **events, uint32 count)
{
	/* Nulls come last, so where ts is the first key, a last event with a time vouches for all. */
	if (scan->ts_place == 0 && !row_keys_is_null(scan->keys, events[count - 1], 0))
		return;
	for (uint32 i = 0; i < count; i++)
	{
		allow_cancel(i);
		if (row_keys_is_null(scan->keys, events[i], scan->ts_place))
			(void) first_fault_note(&faults->untimed, events[i]->number);
	}
}

static bool
are_alike(const TraceScan *scan, const KeyedRow *a, const KeyedRow *b)
{
	return trace_scan_activity(scan, a) == trace_scan_activity(scan, b) &&
		   (scan->identity_offset == 0 ||
			*trace_scan_identity(scan, a) == *trace_scan_identity(scan, b)) &&
		   (!scan->has_time_word || scan->time->kind != TIME_INSTANT ||
			trace_scan_time(scan, a) == trace_scan_time(scan, b));
}

/* A case that has no key has no number yet either, since that depends on all the others. */
static void
note_tie(UndecidedTie *tie, const TraceScan *scan, const KeyedRow *a, const KeyedRow *b)
{
	if (!first_fault_note(&tie->fault, b->number))
		return;
	tie->activities[0] = trace_scan_activity(scan, a);
	tie->activities[1] = trace_scan_activity(scan, b);
	if (scan->describe_case)
		snprintf(tie->place, TIE_TEXT_BYTES, " of %s",
				 scan->describe_case(keyed_row_key(b), scan->describer_state));
	else if (scan->case_key->part_count == 0)
		snprintf(tie->place, TIE_TEXT_BYTES, " in rows %llu and %llu of the source",
				 (unsigned long long) a->number + 1, (unsigned long long) b->number + 1);
	else
		snprintf(tie->place, TIE_TEXT_BYTES, " of case %s",
				 excerpt_quoted(value_of_text(case_key_text(scan->case_key, keyed_row_key(b), 0))));
}

static void
check_ties(TraceFaults *faults, const TraceScan *scan, const RowComparison *order,
		   const KeyedRow **events, uint32 count)
{
	/* Each round takes a run of events that all tie. */
	for (uint32 first = 0, next; first < count; first = next)
	{
		uint32 differing = 0;

		for (next = first + 1;
			 next < count && rows_compare_keys(order, events[first], events[next]) == 0; next++)
		{
			allow_cancel(next);
			if (differing == 0 && !are_alike(scan, events[first], events[next]))
				differing = next;
		}
		allow_cancel(first + 1);
		if (differing > 0 && (!scan->request->only_ends_matter || first == 0 || next == count))
			note_tie(&faults->tie, scan, events[differing - 1], events[differing]);
	}
}

bool
trace_faults_check(TraceFaults *faults, const TraceScan *scan, const RowComparison *order,
				   const KeyedRow **events, uint32 count)
{
	if (scan->ts_place != NOT_IN_ORDER)
		check_times(faults, scan, events, count);
	if (!scan->has_order)
		check_ties(faults, scan, order, events, count);
	return faults->untimed.count == 0 && faults->tie.fault.count == 0;
}

void
trace_faults_raise(TraceFaults *faults, const TraceScan *scan, const Fold *fold)
{
	FirstFault *untimed = &faults->untimed;
	UndecidedTie *tie = &faults->tie;

	if (first_fault_gather(fold->workers, untimed, sizeof(*untimed)))
		time_refuse_missing(attribute_name(fold->source, scan->request->ts), untimed->count,
							psprintf("row %llu of the source", (unsigned long long) untimed->row),
							CURE_BY_ORDER_BY);
	if (first_fault_gather(fold->workers, &tie->fault, sizeof(*tie)))
		order_refuse_tie(excerpt_quoted(fold->names[tie->activities[0]]),
						 excerpt_quoted(fold->names[tie->activities[1]]), tie->place,
						 CURE_TIE_BY_ORDER_BY);
}

void
event_refuse_difference(const char *event, bool is_in_time, const char *const values[2],
						const uint64 rows[2])
{
	ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
			errmsg("event %s has two %s, %s and %s", event, is_in_time ? "times" : "activities",
				   values[0], values[1]),
			errdetail("They are in rows %llu and %llu of the source.", (unsigned long long) rows[0],
					  (unsigned long long) rows[1]),
			errhint("Give each event an id of its own. If the source joins the events of several "
					"tables or logs, put the table's or the log's name before the id."));
}
