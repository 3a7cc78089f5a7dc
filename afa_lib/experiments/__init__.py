"""Protocols, parallel resumable runs, statistics and the verdicts on the papers' claims."""
