"""Boot times and the budgets that they need."""
