-- Makes :table, of :events rows of 20 activities on one origin. It is the same on every run.

\ir draw.sql

CREATE TABLE :"table" AS
SELECT 's'::text AS origin, id AS seq,
       'e' || pg_temp.draw(id, 7, 20) AS activity
FROM generate_series(1, :events) id;
