-- Stores the client's file :log as the log demo, with the view events. :options begins with a
-- comma, or is empty.
\set ECHO queries
CREATE EXTENSION eventmine;
\lo_import :log
SELECT * FROM eventmine.import_xes('demo', lo_get(:LASTOID):options);
SELECT eventmine.create_log_view('demo', 'events') \gset
