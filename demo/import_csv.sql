-- Imports the client's file :log as the table events. :options begins with a comma, or is empty.
\set ECHO queries
CREATE EXTENSION eventmine;
\lo_import :log
SELECT eventmine.import_csv('events', lo_get(:LASTOID):options) AS rows;
