-- Leaves :table in shared buffers, with no background work due that would disturb a timing.

VACUUM (FREEZE, ANALYZE) :"table";
CHECKPOINT;

-- A scan would not do: it keeps only a small ring of a large table's pages.
CREATE EXTENSION IF NOT EXISTS pg_prewarm;
SELECT pg_prewarm(:'table');
