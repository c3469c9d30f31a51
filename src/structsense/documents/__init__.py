"""Readers, chunking and locating evidence."""
