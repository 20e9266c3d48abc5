-- The log marketing is 500 runs of a data pipeline. Which data does it write and never read?
SELECT data_source, pg_size_pretty(volume) AS volume, written_by
FROM eventmine.dark_data_sources WHERE log = 'marketing'
ORDER BY dark_data_sources.volume DESC;

-- Why does Transform lead to installing more resources? It does so only after it has failed,
SELECT outcome, next_step, frequency, round(share::numeric, 2) AS share
FROM eventmine.outcomes_before_step
WHERE log = 'marketing' AND step = 'Transform' AND phase = 'Completed'
ORDER BY outcome, frequency DESC;

-- and only on the workers that have 16 GB of memory or less.
SELECT technology, pg_size_pretty(volume) AS ram,
       coalesce(sum(frequency) FILTER (WHERE next_step LIKE 'Install%'), 0) AS installs
FROM eventmine.technologies_before_step
JOIN eventmine.technology_hardware USING (log, technology, technology_id)
WHERE log = 'marketing' AND step = 'Transform' AND kind = 'RAM'
GROUP BY technology, volume ORDER BY volume;
