"""Patients, readers, accounts and learners."""
