#include "postgres.h"

#include "engine/exec/first_fault.h"

bool
first_fault_gather(Workers *workers, FirstFault *fault, Size bytes)
{
	Contribution *gathered = workers_gather(workers, fault, fault->count > 0 ? bytes : 0);
	uint64 count = fault->count;

	for (int process = 0; process < workers->processes; process++)
	{
		const FirstFault *met = (const FirstFault *) gathered[process].data;

		if (process == workers->own || gathered[process].bytes == 0)
			continue;
		if (count == 0 || met->row < fault->row)
			memcpy(fault, met, bytes);
		count += met->count;
	}
	workers_free_gathered(workers, gathered);
	fault->count = count;
	if (count > 0 && workers->own != LEADER)
		workers_await_failure(workers);
	return count > 0;
}
