"""Find tuning constants in source text, with no parse."""
