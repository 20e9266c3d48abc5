#include "postgres.h"

#include "engine/cases/trace_faults.h"
#include "engine/source/attribute.h"
#include "process/object/link_faults.h"

static Value
activity_of(const Fold *fold, const LinkRun *run)
{
	Value type;
	Value activity;

	link_pair_split(fold->names[run->pairs[0]], &type, &activity);
	return activity;
}

static void
keep_shown(char *kept, char *shown)
{
	strlcpy(kept, shown, SHOWN_BYTES);
	pfree(shown);
}

static void
note_difference(LinkDifference *noted, const LinkScan *scan, const Fold *fold,
				const KeyedRow *rows[2], bool is_in_time)
{
	if (!first_fault_note(&noted->fault, rows[1]->number))
		return;

	text *event = case_key_text(link_scan_heads(scan)->case_key, keyed_row_key(rows[0]), 0);

	keep_shown(noted->event, excerpt_quoted(value_of_text(event)));
	pfree(event);
	noted->is_in_time = is_in_time;
	for (int i = 0; i < 2; i++)
	{
		LinkRun run = link_run_open(rows[i]);

		noted->rows[i] = rows[i]->number + 1;
		keep_shown(noted->values[i], is_in_time ? link_time_text(scan, run.time)
												: excerpt_quoted(activity_of(fold, &run)));
	}
}

bool
link_faults_check(LinkFaults *faults, LinkScan *scan, const Fold *fold, RowGroup runs)
{
	LinkRun first = link_run_open(runs.rows[0]);

	if (first.lacks_event)
		(void) first_fault_note(&faults->unnamed, runs.rows[0]->number);
	for (uint32 i = 1; i < runs.count; i++)
	{
		LinkRun other = link_run_open(runs.rows[i]);
		bool has_same_activity =
			other.pairs[0] == first.pairs[0] ||
			value_compare_null_last(activity_of(fold, &first), activity_of(fold, &other)) == 0;

		allow_cancel(i);
		if (has_same_activity && link_times_are_same(scan, first.time, other.time))
			continue;
		note_difference(&faults->difference, scan, fold,
						(const KeyedRow *[]){runs.rows[0], runs.rows[i]}, has_same_activity);
		break;
	}
	return faults->unnamed.count == 0 && faults->difference.fault.count == 0;
}

static void
refuse_unnamed(const TraceScan *heads, const Fold *fold, uint64 count, uint64 first)
{
	ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
			errmsg_plural("%llu link has no event in \"%s\"", "%llu links have no event in \"%s\"",
						  count, (unsigned long long) count,
						  attribute_name(fold->source, heads->case_key->parts->attribute)),
			errdetail("It is null or blank, first in row %llu of the source. Nothing says which "
					  "such links are of one event.",
					  (unsigned long long) first),
			errhint("Give those rows an id, or leave them out with a WHERE in a source query. Or "
					"pass event_id => NULL if each row is an event of its own."));
}

void
link_faults_raise(LinkFaults *faults, const TraceScan *heads, const Fold *fold)
{
	LinkDifference *first = &faults->difference;

	if (first_fault_gather(fold->workers, &faults->unnamed, sizeof(faults->unnamed)))
		refuse_unnamed(heads, fold, faults->unnamed.count, faults->unnamed.row);
	if (first_fault_gather(fold->workers, &first->fault, sizeof(*first)))
		event_refuse_difference(first->event, first->is_in_time,
								(const char *[]){first->values[0], first->values[1]}, first->rows);
}
