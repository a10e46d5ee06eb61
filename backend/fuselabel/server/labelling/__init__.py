"""The annotator's loop: take a frame, keep drafts, submit."""
