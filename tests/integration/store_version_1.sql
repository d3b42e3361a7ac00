-- Rows as the first release stored them. Never edit this file: every later release must still open it.
CREATE TABLE schema_migrations (version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now());
INSERT INTO schema_migrations VALUES (1);
INSERT INTO positions VALUES ('a', '2023-10-01 00:00Z', '2023-10-01 00:01Z', 31.5, 123.25, 3.5, NULL);
INSERT INTO last_positions SELECT * FROM positions;
INSERT INTO classifications VALUES (
    'a', 'SIMULATED 1', 30, 'trawl', 0.75, NULL, false, false, '2023-09-26 00:10Z', '2023-10-01 00:01Z', 720,
    'v1', '2023-10-01 00:02Z', now(), '{"trawl": 0.75, "gillnet": 0.25}', '{tows at 3 kn}'
);
INSERT INTO events
SELECT kind, kind, 'a', 'trawl', '2023-10-01 00:00Z', '2023-10-01 02:00Z', -30.01, 123.04, -30.1, 123.1, 2, 11000
FROM unnest(ARRAY['fishing', 'gap', 'closure']) AS kind;
INSERT INTO effort VALUES ('2023-10-01 00:00Z', -30.05, 123.05, 'trawl', 2);
