-- Makes the tables :quotes and :ticks, of :events rows each. They are the same on every run.

\ir draw.sql

-- 20 kinds of event and 100 partitions, as in the SASE 1.0 example Q2.
CREATE TABLE :quotes AS
SELECT id, id AS ts, 'stock' || 1 + pg_temp.draw(id, 1, 20) AS activity,
       1 + pg_temp.draw(id, 2, 100) AS price, 1 + pg_temp.draw(id, 3, 1000) AS volume
FROM generate_series(1, :events) id;

-- Two prices that rise on 70% of their ticks, as in the SASE 1.0 Kleene tests.
CREATE TABLE :ticks AS
SELECT id, id AS ts, 'stock'::text AS activity, symbol,
       (sum(step) OVER (PARTITION BY symbol ORDER BY id))::int AS price,
       1 + pg_temp.draw(id, 3, 1000) AS volume
FROM (SELECT id, 1 + pg_temp.draw(id, 4, 2) AS symbol,
             (1 + pg_temp.draw(id, 5, 3))
                 * CASE WHEN pg_temp.draw(id, 6, 100) < 70 THEN 1 ELSE -1 END AS step
      FROM generate_series(1, :events) id) moves
ORDER BY id;

VACUUM (FREEZE, ANALYZE) :quotes, :ticks;
