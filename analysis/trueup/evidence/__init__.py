"""Evidence tables, and the blocks that keep them true in an ADR."""
