-- Episodes are what keeps happening. Three hosts log to one table, and one has a clock that lags.
-- Sorted by timestamp, the charge seems to come before its checkout:
SELECT episode, support
FROM eventmine.episodes('SELECT activity, ts FROM host_events', min_support => 5, max_span => 3)
WHERE size = 3;

-- With each host's own order and the ids of their messages, the true chain is found every time:
SELECT episode, support, confidence
FROM eventmine.episodes('host_events', min_support => 20, max_span => 3)
WHERE size = 3;
