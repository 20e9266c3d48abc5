-- eventmine finds the process instances in a table of events.
CREATE EXTENSION eventmine;

-- A supply chain's messages. Which of these columns tie them into process instances?
SELECT id, activity, customer_id, message_id, reply_to, quote_id, order_id, invoice_id
FROM events ORDER BY id LIMIT 10;

-- The interesting rules. pi_ratio is the number of instances for each event.
SELECT rule, kind, round(ratio::numeric, 3) AS ratio, instances,
       round(pi_ratio::numeric, 3) AS pi_ratio
FROM eventmine.correlation_rules('events')
ORDER BY pi_ratio;

-- The candidates that were rejected, because their instances are too large or too small.
SELECT rule, kind, instances, round(pi_ratio::numeric, 3) AS pi_ratio
FROM eventmine.correlation_rules('events', only_interesting => false)
WHERE NOT interesting
ORDER BY pi_ratio;

-- A key rule: the events that have the same order_id. The source may be a query.
SELECT *
FROM eventmine.process_instances('SELECT * FROM events WHERE order_id IS NOT NULL', 'order_id')
LIMIT 5;
