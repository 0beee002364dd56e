"""The two findings of the papers, which have a rule each, and all that the shipped models call."""

from lungline.core.clinical.findings import Finding

MODELLED = (Finding.B_LINES, Finding.CONSOLIDATION)
SHIPPED = (*MODELLED, Finding.EFFUSION)
