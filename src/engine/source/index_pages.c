#include "postgres.h"

#include "access/amapi.h"
#include "access/tableam.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/tidbitmap.h"
#include "optimizer/plancat.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

#include "base/compat.h"
#include "engine/source/index_pages.h"

/* Pages are read whole only if the index wants at least one of so many of their rows. */
#define SPARSEST 4

/*
 * The condition of a partial index may be missing from the plan, or guard an expression that fails
 * on other rows.
 */
static bool
can_name_pages(Relation index)
{
	return index->rd_indam->amgetbitmap != NULL && RelationGetIndexPredicate(index) == NIL;
}

/* Returns NULL if the scan's index cannot be asked. */
static TIDBitmap *
find_rows(ScanState *scan)
{
	if (IsA(scan, BitmapHeapScanState))
	{
		PlanState *index = outerPlanState(scan);

		return IsA(index, BitmapIndexScanState) &&
					   can_name_pages(((BitmapIndexScanState *) index)->biss_RelationDesc)
				   ? (TIDBitmap *) MultiExecProcNode(index)
				   : NULL;
	}
	if (!can_name_pages(castNode(IndexScanState, scan)->iss_RelationDesc))
		return NULL;

	const IndexScan *plan = castNode(IndexScan, scan->ps.plan);
	BitmapIndexScan *bitmap = makeNode(BitmapIndexScan);

	bitmap->scan.scanrelid = plan->scan.scanrelid;
	bitmap->indexid = plan->indexid;
	bitmap->indexqual = plan->indexqual;

	PlanState *index = ExecInitNode((Plan *) bitmap, scan->ps.state, 0);
	TIDBitmap *rows = (TIDBitmap *) MultiExecProcNode(index);

	ExecEndNode(index);
	return rows;
}

static double
rows_per_page(Relation table)
{
	BlockNumber pages;
	double rows;
	double all_visible;

	estimate_rel_size(table, NULL, &pages, &rows, &all_visible);
	return rows / Max(pages, 1);
}

static void
add_page(IndexPages *pages, int *capacity, BlockNumber page)
{
	PageSpan *last = &pages->spans[Max(pages->span_count - 1, 0)];

	if (pages->span_count > 0 && last->first + last->count == page)
	{
		last->count++;
		return;
	}
	if (pages->span_count == *capacity)
		pages->spans = repalloc_huge(pages->spans, (*capacity *= 2) * sizeof(PageSpan));
	pages->spans[pages->span_count++] = (PageSpan){page, 1};
}

bool
index_pages_find(ScanState *scan, IndexPages *pages)
{
	TIDBitmap *rows = find_rows(scan);

	if (rows == NULL)
		return false;

	/* The index may name pages that were added, for rows that we do not see, during this call. */
	BlockNumber end = RelationGetNumberOfBlocks(scan->ss_currentRelation);
	double full = rows_per_page(scan->ss_currentRelation);
	CompatBitmapIterator *iterator = compat_bitmap_begin(rows);
	double wanted = 0;
	double read = 0;
	int capacity = 1;
	BlockNumber page;
	int count;

	*pages = (IndexPages){.spans = palloc(sizeof(PageSpan))};
	while (compat_bitmap_next(iterator, &page, &count) && page < end)
	{
		CHECK_FOR_INTERRUPTS();
		add_page(pages, &capacity, page);

		/* On a lossy page of the bitmap, the index's own plan would test every row too. */
		wanted += count < 0 ? full : count;
		read += full;
	}
	compat_bitmap_end(iterator);
	tbm_free(rows);
	return wanted * SPARSEST >= read;
}

/* The index's conditions come first, as they did, so the filter sees no row that it did not. */
Plan *
index_pages_scan(const Plan *by_index)
{
	SeqScan *pages = makeNode(SeqScan);
	const List *conditions = IsA(by_index, IndexScan)
								 ? ((const IndexScan *) by_index)->indexqualorig
								 : ((const BitmapHeapScan *) by_index)->bitmapqualorig;

	pages->scan = *(const Scan *) by_index;
	pages->scan.plan.type = T_SeqScan;
	pages->scan.plan.lefttree = NULL;
	pages->scan.plan.qual = list_concat_copy(conditions, by_index->qual);
	return (Plan *) pages;
}
