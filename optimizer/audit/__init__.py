"""Findings on existing rules, and the changes that fix them."""

from optimizer.audit.inspection import Audit, audit_of, high_findings
from optimizer.audit.issues import Issue, IssueKind, Remedy, Severity

__all__ = ["Audit", "Issue", "IssueKind", "Remedy", "Severity", "audit_of", "high_findings"]
