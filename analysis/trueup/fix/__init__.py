"""Work out the edits of a patch."""
