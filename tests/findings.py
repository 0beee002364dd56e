"""The two findings of the papers, whose models and reference cohorts most tests use."""

from lungline.core.clinical.findings import Finding

MODELLED = (Finding.B_LINES, Finding.CONSOLIDATION)
