-- In the first release, to choose a shipped model was to go back to the default. It still is.
DELETE FROM settings WHERE key LIKE 'model.%' AND value LIKE 'shipped/%';
