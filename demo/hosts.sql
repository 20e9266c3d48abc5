-- The logs of three hosts, in host_events. A checkout on web asks pay to charge, which asks stock to
-- reserve, 40 times, among each host's other work. The clock of pay is 3 seconds behind.

CREATE TABLE host_events AS
WITH chain (step, origin, activity) AS (
    VALUES (0, 'web', 'checkout'), (1, 'pay', 'charge'), (2, 'stock', 'reserve')
), other_work (origin, activities) AS (
    VALUES ('web', '{browse,search,log in}'::text[]),
           ('pay', '{refund,settle,audit}'),
           ('stock', '{count,restock,report}')
), happened AS (
    SELECT origin, activity, n * 20000 + step * 40 AS millisecond,
           CASE WHEN step < 2 THEN n || '/' || step END AS sent,
           CASE WHEN step > 0 THEN n || '/' || step - 1 END AS received
    FROM generate_series(1, 40) AS n, chain
    UNION ALL
    SELECT origin, activities[1 + abs(hashtext(origin || n) % 3)],
           20000 + abs(hashtext(n || origin) % 800000), NULL, NULL
    FROM generate_series(1, 75) AS n, other_work
)
SELECT origin, row_number() OVER (PARTITION BY origin ORDER BY millisecond, activity) AS seq, activity,
       timestamptz '2025-03-03 09:00+00'
           + (millisecond - CASE origin WHEN 'pay' THEN 3000 ELSE 0 END) * interval '1 ms' AS ts,
       sent, received
FROM happened
ORDER BY ts, origin;
