from tests.events.conftest import program_of, rows_of

__all__ = ["program_of", "rows_of"]
