-- Jobs are claimed with file locks, and calls come from the clip rule itself.
DROP TABLE attempts;
DROP TABLE scores;

-- Schema 1 blamed healthy clips for interruptions, so every failure gets another try.
DELETE FROM analyses WHERE error IS NOT NULL;
