"""The audit trail, the bin, retention and backups."""
