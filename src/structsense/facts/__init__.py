"""What a run has found: grounding a reply in the text, merging, editing, and the result format."""
