-- Makes :table, of :events rows of 20 activities on one origin. It is the same on every run.

CREATE TABLE :"table" AS
SELECT 's'::text AS origin, id AS seq,
       'e' || (hashint8extended(id, 7) >> 1 & 4294967295) % 20 AS activity
FROM generate_series(1, :events) id;
