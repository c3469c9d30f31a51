"""Reviewers' decisions: kept, applied again, and learnt from."""
