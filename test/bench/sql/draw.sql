-- A number from 0 up to `below` that looks random, and is the same on every run.
CREATE FUNCTION pg_temp.draw(id bigint, seed int, below int) RETURNS int
RETURN (hashint8extended(id, seed) >> 1 & 4294967295) % below;
