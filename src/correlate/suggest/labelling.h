/*
 * A rule's instances, as a list of the events that are in one, with a label for each. Instances are
 * numbered from 0 by their first events, so rules with the same instances have the same labelling.
 *
 * engine/cases/instances.h finds the same instances, and a change to the meaning of a rule must be
 * made in both. That suits one rule in little memory, but passes over all the events and all the
 * ids. This takes time in proportion to the rule's cells, which suits a search through many sparse
 * rules.
 */
#ifndef EVENTMINE_LABELLING_H
#define EVENTMINE_LABELLING_H

#include "correlate/log/encoded_log.h"
#include "engine/cases/rule.h"

typedef struct Labelling
{
	uint32 count;
	uint32 *events; /* ascending */
	uint32 *labels;
	uint32 instances;
	Size capacity;
} Labelling;

#define MOST_SPARES 3

typedef struct Labeller
{
	const EncodedLog *log;
	Budget *budget;
	uint32 *number_of_id; /* plus `numbered`; anything up to that is from an earlier call */
	uint32 numbered;
	Labelling spares[MOST_SPARES];
	int spare_count;
} Labeller;

extern Labeller labeller_create(const EncodedLog *log);

/*
 * Replaces ids with numbers from 0, in the order in which they first come. NO_VALUE stays. Returns
 * how many numbers it has used.
 */
extern uint32 labeller_renumber(Labeller *labeller, uint32 *ids, Size count);

/* The rule's attributes must be the log's. */
extern Labelling labelling_of_rule(Labeller *labeller, const Rule *rule);
extern Labelling labelling_of_either(Labeller *labeller, const Labelling *a, const Labelling *b);
extern void labelling_free(Labeller *labeller, Labelling *labelling);

extern bool labelling_is_equal(const Labelling *a, const Labelling *b);
extern uint64 labelling_hash(const Labelling *labelling);

#endif
